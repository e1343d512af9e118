"""Whole builds with route=search. `check_rules` judges each on its boxes."""

import json

import numpy as np
import pytest

from pipeline import BuildError


def ratio(world):
    way = world["relax_heights"]
    street = way.attrs["street"]
    plan, ground = way["points"].values[: street + 1, ::2], way["ground"].values
    bound = max(np.hypot(*(plan[-1] - plan[0])), abs(ground[0] - ground[street]) / 0.25)
    return np.hypot(*np.diff(plan, axis=0).T).sum() / bound


@pytest.fixture
def cone(tmp_path):
    z, x = np.mgrid[:201, :201]
    np.save(tmp_path / "cone.npy", np.maximum(0, 80 - 1.26 * np.hypot(x - 100, z - 100)))
    return "terrain=file", f"terrain.path={tmp_path / 'cone.npy'}", "terrain.cell=2", "targets=[check_rules]"


def test_a_sharp_cone_builds_with_no_other_key(bake, cone):
    world = bake(*cone)
    points = world["relax_heights"]["points"].values
    assert points[0, 1] == pytest.approx(world["site"].attrs["yard"]["level"])
    assert world.figures["drop_m"] > 75


def test_a_way_up_it_with_no_street_ends_on_the_ground(bake, cone):
    way = bake(*cone, "start=[20,20]", "town.at=[200,200]", "town.buildings=[]")["relax_heights"]
    assert way["points"].values[-1] == pytest.approx([200, 80.25, 200], abs=0.25)


def test_a_refused_build_leaves_its_picture(bake, cone, tmp_path):
    with pytest.raises(BuildError, match=r"route\.max_height"):
        bake(*cone, "route.max_height=2", "route.effort=0.1", f"out={tmp_path / 'out'}")
    assert (tmp_path / "out/.failed/no_way.png").is_file()


def test_the_island_builds_at_half_the_height(bake):
    world = bake("route=search", "route.max_height=8.8", "targets=[check_rules]")
    assert world.figures["max_height_m"] <= 8.8
    assert world.figures["hairpins"] >= 1


@pytest.mark.slow
def test_real_terrains_get_short_low_ways(bake, shared):
    ratios = []
    for case in json.loads((shared / "terrain/cases.json").read_bytes()):
        file = "terrain=file", f"terrain.path={shared / 'terrain' / case['file']}", *case["overrides"]
        world = bake(*file, f"start={case['start']}", f"town.at={case['town']}", "targets=[check_rules]", write=False)
        assert world.figures["max_height_m"] <= 12, case["file"]
        assert world.figures["mean_height_m"] <= 4, case["file"]
        ratios.append(ratio(world))
    assert np.median(ratios) <= 1.15
    assert max(ratios) <= 1.5
