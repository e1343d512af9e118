"""Rivers among places and roads."""

import json
import math

import numpy as np
import pytest
import shapely

from pipeline.stages.checks.rivers import check_river
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import water_at, water_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Part, Path, Scene
from tests.stages.water.lands import land, valley
from tests.worlds import heightfield, markers_of


@pytest.fixture(scope="module")
def on_valley(tmp_path_factory):
    path = tmp_path_factory.mktemp("valley") / "valley.npy"
    np.save(path, land(valley, cell=20.0).height)
    return ["terrain=file", f"terrain.path={path}", "terrain.cell=20", "rivers.count=1", "rivers.meander=0"]


@pytest.mark.slow
def test_a_road_bridges_the_river_and_a_place_on_it_is_kept_dry(bake, on_valley):
    places = "places={north:{at:[200,180]},south:{at:[420,420]},ford:{at:[120,300]}}"
    world = bake(*on_valley, places, "roads={main:{from:north,to:south}}", "targets=[markers,terrain,ground]")
    markers, ground = markers_of(world), heightfield(world, "ground")
    assert np.array_equal(world["terrain"]["height"], land(valley, cell=20.0).height)

    x, _, z = next(place["at"] for place in markers["places"] if place["name"] == "ford")
    turns = np.linspace(0, 2 * np.pi, 60)
    assert 10 < math.dist((x, z), (120, 300)) < 25
    assert not water_at(ground, x + 12 * np.cos(turns), z + 12 * np.sin(turns)).any()

    (river,) = json.loads(json.dumps(markers["rivers"]))
    middle, crossings = shapely.LineString(np.array(river["points"])[:, ::2]), 0
    for road in markers["roads"]:
        line = Polyline(np.array(road["points"]))
        for at in shapely.get_coordinates(middle.intersection(shapely.LineString(line.plan))):
            piece, crossings = line.piece_at(line.station_of(at)), crossings + 1
            assert any(each["kind"] == "bridge" and each["first"] < piece < each["last"] for each in road["spans"])
            assert abs(line.headings[piece][1]) > math.cos(math.radians(20))
    assert crossings


@pytest.mark.slow
def test_the_seeds_deck_crosses_high_over_a_river(bake, on_valley):
    world = bake(*on_valley, "start=[400,150]", "town.at=[400,400]", "town.buildings=[]", "targets=[markers,ground]")
    markers, ground = markers_of(world), heightfield(world, "ground")
    way = Polyline(np.array(markers["way"]["points"]))
    x, y, z = way.at(way.even_stations(0.5)).T
    assert (wet := water_at(ground, x, z)).any()
    assert (y - water_level_at(ground, x, z))[wet].min() > 1.5
    assert (ground_at(ground, x, z) < water_level_at(ground, x, z) - 0.3).any()


RIVER = np.linspace([0, 9.5, 50], [100, 9.0, 50], 51)
BED = np.where(np.abs(np.arange(101) - 50) < 3, 8.0, 10.0)[:, None] * np.ones(101)


def broken(points=RIVER, bed=BED, height=11.0, spans=({"kind": "bridge", "first": 20, "last": 30},)):
    road = Path("main", np.linspace([50, height, 0], [50, height, 100], 51), 6.0, {"class": "road", "spans": spans})
    scene = Scene((Part("Roads/main", "roads", paths=(road,)),))
    return [
        each.rule.name for each in check_river(points, np.full(51, 5.0), Heightfield(bed, 1.0), scene) if each.broken
    ]


def test_each_rule_of_a_river_fails_where_it_is_broken():
    assert broken() == []
    assert broken(points=RIVER[::-1]) == ["river uphill"]
    assert broken(bed=np.where(np.arange(101) == 70, 10.0, BED)) == ["river dammed"]
    assert broken(spans=()) == ["river bridged"]
    assert broken(height=9.5) == ["over the river"]
