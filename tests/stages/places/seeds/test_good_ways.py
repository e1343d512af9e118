"""What a way is like when no key but the town and the grade is given."""

import json
import re

import numpy as np
import pytest

from pipeline import BuildError
from pipeline.stages.geometry.polyline import Polyline

pytestmark = pytest.mark.slow
WAY = "targets=[relax_heights]"


def line_of(world):
    return Polyline(world["relax_heights"]["points"].values)


def over_lower_bound(world, grade):
    down = Polyline(line_of(world).points[: world["relax_heights"].attrs["street"] + 1])
    east, fall, south = down.points[0] - down.points[-1]
    return down.length / max(np.hypot(east, south), fall / grade)


def on_file(folder, height, cell):
    np.save(folder / "ground.npy", height.astype(np.float32))
    return "terrain=file", f"terrain.path={folder / 'ground.npy'}", f"terrain.cell={cell}"


@pytest.fixture
def cone(tmp_path):
    z, x = np.mgrid[:101, :101] * 5.0
    ground = on_file(tmp_path, 5 + np.maximum(60 - 0.5 * np.hypot(x - 200, z - 200), 0), 5)
    return *ground, "start=[200,200]", "town.at=[400,400]", "town.buildings=[]", WAY


def test_default_ways_are_short(bake):
    tried = [("A", 0.2), ("B", 0.15), ("C", 0.25), ("D", 0.25), ("D", 0.3)]
    ratios = [over_lower_bound(bake(f"town={town}", f"grade={grade}", WAY), grade) for town, grade in tried]
    assert np.median(ratios) <= 1.25
    assert max(ratios) <= 1.5


def test_the_default_keeps_a_good_contour_and_says_when_it_searches(bake):
    assert bake(WAY)["relax_heights"].identical(bake("route=contour", WAY)["relax_heights"])
    assert any("With route=contour it would be" in note for note in bake("grade=0.2", WAY).notes)


@pytest.mark.parametrize(
    ("keys", "limit"), [(["grade=0.1"], 0.136), (["grade=0.3"], 0.34), (["grade=0.1", "rules.max_ramp=0.3"], 0.3)]
)
def test_the_steepest_ramp_follows_the_grade_unless_it_is_given(bake, cone, keys, limit):
    assert 0.75 * limit < np.abs(line_of(bake(*cone, *keys)).grades).max() <= limit


def test_real_terrains_build_at_a_tenth(bake, shared):
    for case in json.loads((shared / "terrain/cases.json").read_bytes()):
        file = "terrain=file", f"terrain.path={shared / 'terrain' / case['file']}", *case["overrides"]
        world = bake(*file, f"start={case['start']}", f"town.at={case['town']}", "grade=0.1", WAY, write=False)
        assert np.abs(line_of(world).grades).max() <= 0.136, case["file"]


@pytest.mark.parametrize(("keys", "limit"), [(["seed=1", "grade=0.15"], 12), (["route.max_height=8"], 8)])
def test_a_contoured_way_is_lowered_to_the_height_limit(bake, keys, limit):
    world = bake("route=contour", *keys, "targets=[check_rules]")
    heights = [rule["worst"] for rule in world["check_rules"].attrs["rules"] if rule["rule"] == "height"]
    assert len(heights) == 2
    assert max(heights) <= limit
    assert world["route"].attrs["foot"] > 0 or limit < 12
    assert any("the rest of the contour can carry no deck" in note for note in world.notes)


def test_a_height_limit_that_no_way_keeps_is_refused_under_the_contour_router_too(bake):
    with pytest.raises(BuildError, match=r"route\.max_height=3"):
        bake("route=contour", "route.max_height=3", "route.effort=0.1", WAY)


def test_the_grade_that_is_advised_is_gentle_and_builds(bake, cone):
    with pytest.raises(BuildError) as refusal:
        bake(*cone, "grade=0.002", "route.effort=0.2")
    advised = float(re.search(r"gets through with grade=(0\.\d+)", str(refusal.value))[1])
    assert advised <= 0.1
    assert bake(*cone, f"grade={advised}").figures["drop_m"] > 55


def test_a_deck_too_wide_for_the_slope_is_told_so(bake, tmp_path):
    z, x = np.mgrid[:101, :101] * 4.0
    steep = on_file(tmp_path, 5 + np.clip(250 - z, 0, 100) + 0 * x, 4)
    with pytest.raises(BuildError, match=r"deck\.width=16.*gets through with deck\.width=4"):
        bake(
            *steep, "start=[200,80]", "town.at=[200,350]", "town.buildings=[]", "deck.width=16", "route.effort=0.2", WAY
        )


def test_the_default_town_lies_in_the_canyon_and_not_beside_the_start_on_its_rim(bake, tmp_path):
    z, x = np.mgrid[:121, :121] * 10.0
    floor = 0.25 * np.abs((x + 50) % 200 - 100) * np.clip((z - 500) / 300, 0, 1)
    canyon = *on_file(tmp_path, 200 - 0.005 * z - 0.5 * np.clip(z - 500, 0, 300) + floor, 10), "town.buildings=[]", WAY
    assert bake(*canyon, "survey.least_drop=0").figures["drop_m"] < 10
    assert bake(*canyon).figures["drop_m"] > 100
