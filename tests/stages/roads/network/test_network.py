"""How roads join, cross and share."""

import numpy as np
import pytest
import shapely

from pipeline.stages.roads.network.keys import RoadKeys
from tests.stages.roads.network.making import hills, laid, land

CROSS = {"w": (100, 500), "e": (900, 500), "n": (500, 100), "s": (500, 900)}


def test_a_road_to_a_road_makes_one_junction():
    places = {name: CROSS[name] for name in "wen"}
    built = laid(hills(0), places, {"main": ("w", "e", "road"), "ore": ("n", "main", "track")})
    (junction,) = built.level.junctions
    assert junction.id == f"junction_{junction.at[0]:.0f}_{junction.at[2]:.0f}"
    assert sorted((road.road_class, road.serves) for road in built.arms(junction.id)) == [
        ("road", ("main",)),
        ("road", ("main",)),
        ("track", ("ore",)),
    ]


def test_a_climbing_road_can_still_be_joined():
    places = {name: CROSS[name] for name in "wen"}
    built = laid(land(lambda x, z: 0.085 * x), places, {"main": ("w", "e", "road"), "side": ("n", "main", "road")})
    assert built.route("side").length < 470


@pytest.mark.parametrize("classes", [("road", "road"), ("road", "path"), ("path", "track")])
def test_roads_cross_at_junctions(classes):
    built = laid(hills(2), CROSS, {"one": ("w", "e", classes[0]), "two": ("n", "s", classes[1])})
    assert sum(len(built.arms(junction.id)) - 2 for junction in built.level.junctions) == 2
    assert max(built.route(name).length for name in ("one", "two")) < 1100
    assert all(road.serves for road in built.level.roads)


def test_a_path_bridges_a_road_that_it_cannot_join():
    """The road is too steep for a junction, and its ends are far off."""
    places = {"w": (50, 500), "e": (950, 500), "n": (500, 380), "s": (500, 620)}
    roads = {"one": ("w", "e", "road"), "two": ("n", "s", "path")}
    built = laid(land(lambda x, z: 0.09 * x), places, roads, rest_every=5000.0)
    (bridge,) = next(road for road in built.level.roads if road.id == "two").spans
    crossing = built.line("one").intersection(built.line("two")).coords[0]
    under, over = (built.route(name).at(built.route(name).station_of(crossing))[1] for name in roads)
    assert not built.level.junctions and over - under >= 5
    assert bridge.first < built.route("two").piece_at(built.route("two").station_of(crossing)) < bridge.last
    assert built.route("two").length < 300


def test_a_road_crosses_a_path_without_running_on_it():
    built = laid(
        land(),
        CROSS | {"c": (200, 900)},
        {"one": ("w", "e", "path"), "spur": ("c", "one", "road"), "two": ("n", "s", "road")},
    )
    assert {road.road_class for road in built.level.roads if "two" in road.serves} == {"road"}


def test_roads_that_go_the_same_way_share_a_trunk():
    built = laid(land(), {"a": (100, 500), "b": (900, 440), "c": (900, 560)}, {"one": ("a", "b"), "two": ("a", "c")})
    assert [road.serves for road in built.arms("a")] == [("one", "two")]
    assert built.length < 1150


def test_a_second_road_between_two_places_is_served_by_the_first():
    built = laid(hills(3), {name: CROSS[name] for name in "we"}, {"one": ("w", "e"), "two": ("e", "w", "path")})
    assert [(road.road_class, road.serves) for road in built.level.roads] == [("road", ("one", "two"))]


def test_two_roads_can_share_a_via_point():
    roads = {"one": ("w", "e", "road", [(500, 500)]), "two": ("n", "s", "track", [(500, 500)])}
    built = laid(hills(3), CROSS, roads)
    assert max(built.line(name).distance(shapely.Point(500, 500)) for name in roads) < 1


def test_a_road_leaves_room_for_anothers_via_point():
    roads = {"one": ("w", "e", "road"), "two": ("n", "s", "path", [(600, 504)])}
    assert laid(land(), CROSS, roads, variety=0.0).line("two").distance(shapely.Point(600, 504)) < 1


def test_a_ring_of_places_gets_a_loop():
    ring = {f"p{i}": 500 + 380 * np.array([np.sin(i * np.pi / 4), np.cos(i * np.pi / 4)]) for i in range(8)}
    assert len(laid(land(), ring).level.roads) == 8
    assert len(laid(land(), ring, loop_detour=0.0).level.roads) == 7


def test_places_in_a_row_are_joined_in_a_row():
    built = laid(land(), {f"p{i}": (100 + 150 * i, 500) for i in range(6)})
    assert sorted(built.links) == [f"p{i}-p{i + 1}" for i in range(5)]


def test_a_road_that_joins_places_can_be_changed_by_its_id():
    built = laid(land(), {name: CROSS[name] for name in "we"}, {"e-w": RoadKeys(class_="track", via=[(500, 300)])})
    assert built.level.roads[0].road_class == "track"
    assert built.line("e-w").distance(shapely.Point(500, 300)) < 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_levels_keep_every_rule(seed):
    chance = np.random.default_rng(seed)
    cells = chance.permutation(16)[: chance.integers(4, 10)]
    places = {
        f"p{i}": 140 + 240 * np.array(divmod(cell, 4)) + chance.uniform(-70, 70, 2) for i, cell in enumerate(cells)
    }
    roads = {"one": ("p0", "p1", "road"), "two": ("p2", "p3", "path"), "three": ("p2", "one", "track")}
    built = laid(hills(seed, tall=60), places, roads, seed=seed)
    assert np.mean(np.concatenate([np.abs(survey.moved) for survey in built.surveys])) < 1.5
    at = np.reshape([junction.at for junction in built.level.junctions], (-1, 3))[:, ::2]
    assert (np.hypot(*(at[:, None] - at).T) + 99 * np.eye(len(at))).min(initial=99) > 29
