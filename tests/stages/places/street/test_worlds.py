"""The town in whole builds."""

import json

import numpy as np
import pytest
import shapely

from pipeline.stages.geometry.areas import Area
from tests.stages.places.street.towns import hill, terrain_of, town_on
from tests.worlds import heightfield


def ran(world):
    return {stage["name"] for stage in world.stages if stage["status"] == "ran"}


@pytest.mark.parametrize("site", ["A", "B", "C", "D", "auto"])
def test_only_town_b_builds_in_the_ridges_mouth(bake, site):
    terrain = heightfield(bake("targets=[terrain]"))
    town = town_on(terrain, f"town={site}")
    middles = np.array([building["at"] for building in town.buildings])[:, ::2]
    assert len(middles) == 9
    assert shapely.intersects_xy(Area.of(terrain.landmarks.mouth).shape, middles).any() == (site == "B")
    assert not shapely.intersects_xy(Area.of(terrain.landmarks.city_ground).shape, middles).any()
    assert [place.name for place in town.plan.places] == ["street", "ridge_mouth"]


def test_names_and_signs_are_taken_as_typed_and_rerun_nothing_of_the_way(bake, tmp_path):
    np.save(tmp_path / "hill.npy", terrain_of(hill).height)
    base = ("terrain=file", f"terrain.path={tmp_path / 'hill.npy'}", "terrain.cell=2", "targets=[markers]")
    bake(*base)
    world = bake(*base, "town.name=1984", "town.buildings.0.sign=Bob's 東京")
    assert "plan_town" in ran(world)
    assert not ran(world) & {"site", "route", "relax_heights"}
    markers = json.loads((world.out / "markers.json").read_text(encoding="utf-8"))
    assert (markers["town"]["name"], markers["buildings"][0]["sign"]) == ("1984", "Bob's 東京")


@pytest.mark.slow
@pytest.mark.parametrize("index", range(9))
def test_each_real_terrain_has_room_for_the_town_at_its_point_and_at_the_best_site(bake, shared, index):
    case = json.loads((shared / "terrain" / "cases.json").read_text())[index]
    path = f"terrain.path={shared / 'terrain' / case['file']}"
    terrain = heightfield(bake("terrain=file", path, *case["overrides"], "targets=[terrain]", write=False))
    for points in ((f"start={case['start']}", f"town.at={case['town']}"), ()):
        town = town_on(terrain, *points)
        sides = [town.along_and_left(building["at"])[1] > 0 for building in town.buildings]
        assert len(sides) == 9
        assert 0 < sum(sides) < 9


@pytest.mark.parametrize("character", ["character.radius=0.8", "character.jump=3"])
def test_no_parapet_of_a_steep_street_leans_into_the_way_to_a_door(bake, tmp_path, character):
    np.save(tmp_path / "ramp.npy", terrain_of(lambda x, z: 200 - 0.31 * z + 0.1 * x, side=400).height)
    ramp = ("terrain=file", f"terrain.path={tmp_path / 'ramp.npy'}", "terrain.cell=2", "street.headings=1")
    town = ("start=[200,40]", "town.at=[200,140]", "town.buildings=[{form:house}]", "street.apron=12")
    world = bake(*ramp, *town, character, "targets=[check_rules]")
    margins = [found["margin"] for found in world["check_rules"].attrs["rules"] if found["on"] == "aprons"]
    assert margins
    assert min(margins) >= 0
