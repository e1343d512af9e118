import io

import numpy as np
import pytest
from PIL import Image

from pipeline import BuildError, InputError
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.heights import height_over_ground
from pipeline.stages.roads.way.request import Pose
from tests.stages.roads.way.making import (
    bends_of,
    deck_over,
    hills,
    resampled,
    runs_of,
    search_config,
    straight,
    terrain_of,
)

FLAT = terrain_of(lambda x, z: 5.0)
FACE = terrain_of(lambda x, z: z)
SOUTH, NORTH = Pose((200, 380), key="start"), Pose((200, 20))


def way(terrain, *overrides, start=SOUTH, goal=NORTH, **options):
    """A way, once it has passed what every way must."""
    search = search_config(*overrides)
    line = find_way(terrain, start, goal, search, **options)
    assert line.points[[0, -1]] == pytest.approx(np.array([start.at, goal.at]), abs=1e-5)
    assert np.abs(bends_of(line)).max() <= 12
    heights = deck_over(terrain, line, *overrides, first=start.height, last=goal.height, max_height=search.max_height)
    assert height_over_ground(terrain, line, heights)[0] <= search.max_height
    points, along = resampled(line, 1.5)
    apart = np.hypot(*(points[:, None] - points).transpose(2, 0, 1))
    assert apart[np.subtract.outer(along, along) > 12].min(initial=9) > 4
    return line


def distance(line, point):
    return np.hypot(*(resampled(line)[0] - point).T).min()


def test_on_flat_ground_the_way_is_one_straight():
    line = way(FLAT, goal=Pose((71, 33)))
    assert runs_of(line).sum() == pytest.approx(np.hypot(129, 347), abs=0.3)
    assert np.abs(bends_of(line)).sum() < 12


@pytest.mark.parametrize("yaw", [0.0, 1.0, 2.5, 3.14159, 5.0])
def test_it_leaves_and_arrives_exactly_on_the_headings(yaw):
    heading = (np.sin(yaw), np.cos(yaw))
    line = way(FLAT, start=Pose((200, 320), (1.0, 0.0), 6.0), goal=Pose((200, 80), heading))
    steps = np.diff(line.points, axis=0) / runs_of(line)[:, None]
    assert steps[[0, -1]] == pytest.approx(np.array([(1, 0), heading]), abs=1e-6)


@pytest.mark.parametrize("uphill", [False, True])
def test_a_steep_face_is_taken_at_the_grade_by_hairpins(uphill):
    line = way(FACE, start=NORTH, goal=SOUTH) if uphill else way(FACE)
    assert 0.97 <= runs_of(line).sum() / (360 / 0.25) <= 1.15
    assert 3 <= len(line.landings) <= 8
    for first, last in line.landings:
        before, stub, across, back, after = np.diff(line.points[first - 1 : last + 2], axis=0)
        assert np.hypot(*np.array([stub, across, back]).T) == pytest.approx([2.5, 4.6, 2.5])
        assert [stub @ across, before @ across, after @ across, *(stub + back)] == pytest.approx([0] * 5, abs=1e-6)


def test_a_gentler_grade_makes_a_longer_way():
    assert runs_of(way(FACE, "grade=0.15")).sum() == pytest.approx(360 / 0.15, rel=0.12)


def test_dear_hairpins_are_fewer():
    assert len(way(FACE, "route.hairpin_price=500").landings) < len(way(FACE).landings)


def over_hills(seed, tall):
    terrain = terrain_of(hills(seed, tall), cell=[1.0, 4.0, 20.0][seed % 3])
    return way(terrain, start=Pose((30, 370)), goal=Pose((370, 30)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_rugged_hills_are_crossed_at_any_cell_size(seed):
    assert runs_of(over_hills(seed, 25)).sum() < 2 * np.hypot(340, 340)


@pytest.mark.parametrize("seed", range(8))
def test_rolling_hills_are_crossed_without_wobble(seed):
    bends = bends_of(over_hills(seed, 10))
    sides = np.sign(bends[np.abs(bends) > 0.1])
    assert np.count_nonzero(np.diff(sides)) <= 4


def test_it_goes_round_a_hill_that_it_need_not_climb():
    hill = terrain_of(lambda x, z: 20 * np.exp(-((x - 205) ** 2 + (z - 200) ** 2) / 75**2))

    def highest(*overrides):
        return ground_at(hill, *way(hill, *overrides).points.T).max()

    assert highest() < 12 < 17 < highest("route.climb_price=0")


def test_the_same_search_gives_the_same_line():
    terrain = terrain_of(hills(3))
    assert np.array_equal(way(terrain).points, way(terrain).points)


@pytest.mark.parametrize(
    "waypoints", [[(50, 300), (350, 200), (60, 100)], [(200, 100), (200, 300)], [(100, 200), (100, 200), (200, 20)]]
)
def test_waypoints_are_passed_in_order(waypoints):
    points, _ = resampled(way(FLAT, waypoints=waypoints))
    away = np.hypot(*(points[:, None] - waypoints).T)
    assert away.min(axis=1).max() < 1.2
    assert (np.diff(away.argmin(axis=1)) >= 0).all()


def test_it_keeps_the_whole_deck_out_of_areas():
    assert distance(way(FLAT, "route.keep_out=[{center:[200,200],radius:80}]"), (200, 200)) >= 82
    points, _ = resampled(way(FLAT, keep_out=[Area((180, 200), size=(1, 380), yaw=np.pi / 2)]))
    assert points[np.abs(points[:, 1] - 200) < 1, 0].min() >= 372


def test_it_stays_clear_of_another_deck_that_it_starts_from():
    other = straight((60, 300), (340, 300), 20)
    line = way(FLAT, start=Pose((200, 300), (0.0, 1.0), 5.5), clear_of=[other])
    points, along = resampled(line)
    beside = (np.abs(points[:, 1] - 300) < 4) & (along > 5)
    assert beside.any()
    assert np.abs(points[beside, 0] - 200).min() > 141


@pytest.mark.parametrize("barrier", ["sea", "void", "mask"])
def test_it_goes_round_ground_that_it_may_not_cross(barrier):
    def moat(x, z):
        return (np.abs(z - 200) < 7) & (x < 330)

    low = {"sea": -3.0, "void": np.nan, "mask": 5.0}[barrier]
    masks = {"keep_out": moat} if barrier == "mask" else {}
    terrain = terrain_of(lambda x, z: np.where(moat(x, z), low, 5.0), sea_level=0.0, **masks)
    points, _ = resampled(way(terrain))
    assert not moat(*points.T).any()
    assert (ground_at(terrain, *points.T) > 0).all()


def test_a_line_of_no_width_at_sea_level_is_no_water():
    joined = terrain_of(lambda x, z: np.where((z == 200) & (x > 20), 0.0, 1.0), cell=20, sea_level=0.0)
    assert runs_of(way(joined)).sum() < 400


def test_a_street_may_begin_over_the_ground_where_a_bank_is_behind_it():
    bank = terrain_of(lambda x, z: 3.0 * (z > 102))
    way(bank, goal=Pose((200, 100), (0.0, -1.0)))


def test_ends_in_the_corners_of_the_map_are_reached():
    assert runs_of(way(FLAT, start=Pose((0, 0)), goal=Pose((400, 400)))).sum() < 570


def test_a_refusal_names_a_limit_that_does_get_through_and_draws_how_far_it_got():
    step = terrain_of(lambda x, z: 15.0 * (z > 200))
    with pytest.raises(BuildError, match=r"as far as x=\d+, z=\d+\. It gets through with route.max_height=24") as no:
        way(step, "route.effort=0.2")
    assert min(Image.open(io.BytesIO(no.value.files["no_way.png"])).size) > 400
    way(step, "route.max_height=24")


def test_two_landmasses_are_refused_as_such():
    strait = terrain_of(lambda x, z: np.where(np.abs(z - 200) < 9, -3.0, 5.0), sea_level=0.0)
    with pytest.raises(BuildError, match=r"water.* parts start \[200,380\] from town.at \[200,20\]"):
        way(strait, "route.effort=0.1")


def test_a_waypoint_off_the_map_or_kept_out_is_named():
    with pytest.raises(InputError, match=r"\[900,50\] is not on dry ground.*route\.waypoints"):
        way(FLAT, waypoints=[(900, 50)])
    with pytest.raises(BuildError, match=r"\[90,50\] is in or right beside a keep-out"):
        way(FLAT, waypoints=[(90, 50)], keep_out=[Area((90, 60), radius=20)])


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("grade=0.4", "rules.max_ramp"),
        ("grade=0.0005", "500 km"),
        ("route.keep_out=[{center:[9,9]}]", "radius or a size"),
    ],
)
def test_what_cannot_be_meant_is_refused_at_once(override, words):
    with pytest.raises(InputError, match=words):
        way(FACE, override)
