"""One road between two places."""

import numpy as np
import pytest
import shapely

from pipeline import BuildError
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.water import Lake, River
from pipeline.stages.roads.network.keys import RoadKeys
from tests.stages.roads.network.making import CLASSES, hills, laid, land

ENDS = {"a": (100, 500), "b": (900, 500)}
MAIN = {"main": ("a", "b", "road")}


def test_a_road_over_a_plain_is_straight_and_on_the_ground():
    built = laid(land(), ENDS, MAIN, variety=0.0)
    (road,) = built.level.roads
    assert (road.id, road.start, road.end, road.serves, road.width) == ("main", "a", "b", ("main",), 6.0)
    assert built.length == pytest.approx(800, abs=2)
    assert np.abs(road.points[:, 1]).max() < 0.01
    assert Polyline(road.points).runs.max() <= 2.05


@pytest.mark.parametrize("name", ["road", "track", "lane", "path"])
def test_a_slope_is_climbed_by_eased_hairpins(name):
    kind = CLASSES[name]
    terrain = land(lambda x, z: np.where(abs(x - 500) < 130, 0.4 * np.clip(z, 380, 620), np.nan))
    built = laid(terrain, {"a": (500, 350), "b": (500, 650)}, {"up": ("a", "b", name)})
    line = built.route("up")
    assert line.length < 1.5 * 96 / kind.max_grade
    assert np.mean(np.abs(built.surveys[0].moved)) < 1.5
    headings, reach = np.unwrap(np.arctan2(*line.headings.T)), 1.5 * max(kind.radius, 3.5)
    turned = np.diff(
        [np.interp(line.stations[1:] + side * reach, line.stations[1:], headings) for side in (-1, 1)], axis=0
    )
    hairpins = np.abs(turned[0]) > 2.2
    assert hairpins.any() or kind.carries == "walkers"
    assert np.abs(line.grades[hairpins]).max(initial=0) <= 0.8 * kind.max_grade


@pytest.mark.parametrize("hole", ["void", "mask", "area", "sea"])
def test_a_road_goes_round_what_it_may_not_cross(hole):
    x, z = np.meshgrid(*[np.arange(0, 1001, 5.0)] * 2)
    inside = (abs(x - 500) <= 150) & (abs(z - 500) <= 120)
    heights = np.where(inside, {"void": np.nan, "sea": -1.0}.get(hole, 2.0), 2.0)
    terrain = land(lambda *_: heights, sea_level=0.0, keep_out=inside if hole == "mask" else None)
    box = shapely.box(350, 380, 650, 620)
    built = laid(terrain, ENDS, MAIN, [box] if hole == "area" else [])
    assert built.line("main").distance(box) > 3
    assert built.length < 930


def test_a_road_goes_round_a_place_that_it_does_not_serve():
    built = laid(land(), ENDS | {"c": (500, 500)}, MAIN, variety=0.0)
    assert built.line("main").distance(shapely.Point(500, 500)) > 15


def test_a_strait_is_bridged():
    built = laid(land(lambda x, z: np.clip(abs(x - 500) - 30, -10, 10) / 4, sea_level=0.0), ENDS, MAIN)
    (road,) = built.level.roads
    (span,) = road.spans
    deck = road.points[span.first : span.last + 1]
    assert 455 < deck[0, 0] < 470 and 530 < deck[-1, 0] < 545
    assert deck[abs(deck[:, 0] - 500) < 30, 1].min() > 1.19


def test_a_gorge_is_bridged_rather_than_filled():
    built = laid(land(lambda x, z: np.clip(abs(x - 500) - 20, -20, 0)), ENDS, MAIN)
    (span,) = built.level.roads[0].spans
    assert 25 < Polyline(built.level.roads[0].points[span.first : span.last + 1]).length < 55


@pytest.mark.parametrize("name", ["road", "path"])
def test_a_river_is_bridged_near_square(name):
    along = np.linspace(0, 1000, 201)
    points, ones = np.c_[along, np.full(201, -1.0), along], np.ones(201)
    terrain = land(rivers=(River("beck", points, 8 * ones, ones, 3 * ones, "edge"),))
    (road,) = laid(terrain, {"a": (200, 300), "b": (850, 650)}, {"main": ("a", "b", name)}).level.roads
    (span,) = road.spans
    step = (road.points[span.last] - road.points[span.first])[::2]
    assert abs(step @ [1, 1]) / np.hypot(*step) / np.sqrt(2) < np.sin(np.radians(30))


def test_a_road_keeps_out_of_a_lake():
    bowl = land(
        lambda x, z: np.clip(np.hypot(x - 500, z - 500) - 140, -40, 20) / 10, lakes=(Lake((500, 500), 160, 0.0),)
    )
    assert laid(bowl, ENDS, MAIN).line("main").distance(shapely.Point(500, 500)) > 143


@pytest.mark.parametrize("seed", range(4))
def test_via_points_are_passed_in_order_within_a_metre(seed):
    via = [(250, 200), (520, 780), (560, 800), (700, 300)]
    built = laid(hills(seed), ENDS, {"main": ("a", "b", "road", via)})
    assert shapely.distance(built.line("main"), shapely.points(via)).max() < 1
    assert (np.diff(built.route("main").station_of(via)) > 0).all()
    assert len(built.level.roads) == 1


def test_close_via_points_trace_a_line():
    via = [(200 + 30 * i, 500 + 60 * np.sin(i / 2.5)) for i in range(20)]
    line = laid(hills(1), ENDS, {"main": ("a", "b", "road", via)}).line("main")
    assert shapely.distance(line, shapely.points(via)).max() < 1
    assert line.length < 1.05 * shapely.LineString([ENDS["a"], *via, ENDS["b"]]).length


def test_a_road_that_must_cross_itself_does_so_at_a_junction():
    via = [(700, 500), (700, 250), (400, 250), (400, 800)]
    built = laid(land(), {"a": (100, 500), "b": (900, 900)}, {"main": ("a", "b", "road", via)})
    assert [len(built.arms(junction.id)) for junction in built.level.junctions] == [4]


def test_each_seed_of_a_road_gives_another_line():
    terrain = hills(1)
    lines = [laid(terrain, ENDS, {"main": RoadKeys("a", "b", seed=seed)}).line("main") for seed in (None, 1, 2, 3, 4)]
    apart = [one.hausdorff_distance(other) for i, one in enumerate(lines) for other in lines[:i]]
    assert min(apart[0], apart[1], apart[3], apart[6]) > 40
    assert np.median(apart) > 60
    assert max(line.length for line in lines) < 1.6 * lines[0].length


def test_a_path_keeps_to_the_smooth_ground_where_coarse_triangles_part_from_it():
    terrain = land(lambda x, z: 14.0 * (x / 100 % 2 == z / 100 % 2), cell=100.0)
    built = laid(terrain, {"a": (150, 550), "b": (450, 550)}, {"main": ("a", "b", "path")})
    at, moved = built.surveys[0].at, built.surveys[0].moved
    assert np.abs(at[:, 1] - moved - ground_at(terrain, at[:, 0], at[:, 2])).max() > 2
    assert np.abs(moved).mean() < 0.5


def test_cut_and_fill_hold_against_fine_triangles_too():
    terrain = hills(4, tall=90)
    at = laid(terrain, ENDS, MAIN).surveys[0].at
    over = at[:, 1] - ground_at(terrain, at[:, 0], at[:, 2])
    assert over.min() >= -8 and over.max() <= 6


def test_a_spot_on_a_cliff_is_left_along_the_contour():
    cliff = land(lambda x, z: 1.6 * (z + 0.27 * x))
    assert laid(cliff, {"a": (300, 554), "b": (500, 500)}, {"main": ("a", "b", "path")}).length < 250


@pytest.mark.slow
def test_hairpins_stand_on_viaducts_where_fill_cannot_carry_them():
    face = land(lambda x, z: 1.3 * np.clip(z, 470, 530), cell=2.0)
    areas = [shapely.box(-10, 460, 440, 540), shapely.box(560, 460, 1010, 540)]
    (road,) = laid(face, {"a": (500, 440), "b": (500, 560)}, {"up": ("a", "b", "path")}, areas).level.roads
    turned = [
        np.ptp(np.unwrap(np.arctan2(*Polyline(road.part(s.first, s.last).points).headings.T))) for s in road.spans
    ]
    assert max(turned) > 1
    assert Polyline(road.points).length < 2.2 * 78 / 0.25


def escarpment(x, z):
    """A face 30 m high and 60 m long, between voids: only a narrow road can zigzag up it."""
    return np.where((abs(z - 500) < 60) & (abs(x - 500) > 22), np.nan, np.clip(z - 470, 0, 60) / 2)


ACROSS = {"a": (500, 300), "b": (500, 700)}


@pytest.mark.slow
def test_a_road_that_does_not_fit_is_refused_with_a_class_that_does():
    with pytest.raises(
        BuildError, match=r"roads.main cannot be laid from a to b.*near \[\d+,\d+\].*roads.main.class=\w+, which fits"
    ):
        laid(land(escarpment, cell=2.0), ACROSS, MAIN, search={"effort": 0.3, "longest_bridge": 0.0})


@pytest.mark.slow
def test_places_are_joined_by_a_lower_class_where_no_road_fits():
    terrain = land(escarpment, cell=2.0)
    built = laid(terrain, ACROSS, search={"effort": 0.3})
    (road,) = built.level.roads
    assert road.road_class in ("track", "path") and f"so a {road.road_class} joins them" in built.level.notes[0]
    assert np.isfinite(ground_at(terrain, *road.points[:, ::2].T)).all()


def test_a_place_in_a_pit_is_refused_with_a_class_that_cuts_deeper():
    pit = land(lambda x, z: np.where(np.hypot(x - 100, z - 500) < 2, -4.0, 0.0), cell=2.0)
    with pytest.raises(BuildError, match=r"no gate for a path.*roads.main.class=(track|road), which fits"):
        laid(pit, ENDS, {"main": ("a", "b", "path")})


def test_an_island_is_refused_by_name():
    with pytest.raises(BuildError, match=r"from a to b.*cuts a off from b.*places.a.at or places.b.at.*longest_bridge"):
        laid(land(lambda x, z: np.clip(abs(x - 500) - 200, -10, 10) / 4, sea_level=0.0), ENDS)
