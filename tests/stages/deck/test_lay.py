import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from pipeline.stages.checks.underfoot import Paths, check_walk
from pipeline.stages.deck.boxes import axes_of, corners_of, make_boxes, move_boxes, rotation_of, slabs_between
from pipeline.stages.deck.solids import Solids
from pipeline.stages.model.road import Opening
from tests.stages.deck.sketch import DECK, Sketch, bounds, ground, solid_at, tagged


def test_a_slab_has_its_top_on_the_line_that_it_was_given():
    slab = make_boxes(*slabs_between([0, 0, 0], [3, 1, 4], 4.0, 0.4), tag="floor", material="concrete")
    top = corners_of(slab)[0, [2, 3, 6, 7]]
    assert top == pytest.approx(np.array([[-1.6, 0, 1.2], [1.4, 1, 5.2], [1.6, 0, -1.2], [4.6, 1, 2.8]]))


def test_yaw_turns_as_in_godot():
    assert axes_of(rotation_of(math.pi / 2)) == pytest.approx(np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]]))
    tilted = make_boxes([1, 2, 3], [1, 2, 3], rotation_of(0.4, 0.3), tag="wall", material="bone")
    x, y, z = corners_of(tilted)[0].T
    assert corners_of(move_boxes(tilted, [10, 0, 0], math.pi / 2))[0] == pytest.approx(np.c_[10 + z, y, -x])


def test_pieces_run_on_to_close_the_outside_of_a_bend():
    floors = tagged(Sketch().go(10).go(10, turn=12).boxes(close_end=False), "floor")
    assert floors["size"].values[:2] == pytest.approx(np.array([[4, 0.4, 10 + 2 * math.tan(math.radians(6))]] * 2))


def test_the_outside_parapet_runs_on_and_the_inside_one_stops_short():
    walls = tagged(Sketch().go(10).go(10, turn=12).boxes(close_end=False), "wall")
    inside, _, outside, _ = walls["size"].values[:4, 2]
    mitre = math.tan(math.radians(6))
    assert (inside, outside) == pytest.approx((10 - 1.7 * mitre, 10 + 2 * mitre))


@pytest.mark.parametrize("side", [1, -1])
def test_a_landing_is_one_slab_whose_walls_open_flush_with_the_parapets(side):
    boxes = Sketch().go(10).hairpin(side).go(10).boxes(close_end=False)
    (slab,) = bounds(boxes.isel(box=np.isclose(boxes["size"].values, [8.6, 0.4, 4.5]).all(axis=1)))
    assert slab[:, 1:] == pytest.approx(np.array([[9.6, 60], [10, 64.5]]))
    for z in (59.9, 60.1):
        walled = [solid_at(boxes, [100 + side * x, 11, z]) for x in (-1.71, -1.69, 1.69, 1.71, 2.89, 2.91, 6.29, 6.31)]
        assert walled == [True, False, False, True] * 2
    assert solid_at(boxes, [100 + side * 2.3, 11, 60.1])
    assert solid_at(boxes, [100 + side * 2.3, 11, 64.4])


def test_a_deck_wider_than_a_landings_stub_passes():
    sketch = Sketch(deck=replace(DECK, width=6.0)).go(10)
    sketch.landings.append([1, 4])
    assert not sketch.go(2.5).go(6.6, turn=90).go(2.5, turn=90).go(6).broken()


def test_the_yard_is_walled_but_for_its_gate():
    boxes = Sketch().go(10).boxes()
    assert [solid_at(boxes, [x, 11, 49.9]) for x in (98.29, 98.31, 101.69, 101.71)] == [True, False, False, True]
    assert all(solid_at(boxes, point) for point in ([94.1, 11, 44], [105.9, 11, 44], [100, 11, 38.1]))


def test_parapets_stand_only_where_one_could_fall():
    heights = np.zeros((201, 201))
    heights[100:103, 102] = -0.3
    boxes = Sketch(0.3, ground(heights)).go(4, times=25).boxes()
    assert [solid_at(boxes, [101.85, 1, z]) for z in (80, 101, 130)] == [False, True, False]


def test_water_beside_a_low_deck_gets_a_parapet():
    heights = np.zeros((201, 201))
    heights[100:103, 102:] = -0.15
    assert not solid_at(Sketch(0.2, ground(heights)).go(4, times=25).boxes(), [101.85, 1, 101])
    assert solid_at(Sketch(0.2, ground(heights, sea_level=-0.1)).go(4, times=25).boxes(), [101.85, 1, 101])


def test_a_short_stretch_between_parapets_is_walled_too():
    heights = np.zeros((201, 201))
    heights[[80, 100]] = -1
    assert solid_at(Sketch(0.3, ground(heights)).go(4, times=25).boxes(), [101.85, 1, 90])


def test_a_high_jump_raises_the_parapets():
    sketch = Sketch(deck=replace(DECK, jump=2.0)).go(10)
    assert bounds(tagged(sketch.boxes(), "wall"))[:, 1, 1] == pytest.approx(12.3)
    assert not sketch.broken()


def test_an_opening_cuts_one_parapet_across_a_joint():
    boxes = Sketch().go(10, times=2).boxes(openings=[Opening([102.0, 10.0, 60.5], 3.0)])
    assert [solid_at(boxes, [101.85, 11, z]) for z in (58.9, 59.1, 61.9, 62.1)] == [True, False, False, True]
    assert solid_at(boxes, [98.15, 11, 60.5])


def test_a_high_end_is_closed_with_room_to_stand_on_the_last_joint():
    boxes = Sketch().go(10).boxes()
    assert solid_at(boxes, [100, 11, 61.4])
    assert not solid_at(boxes, [100, 11, 61.0])
    assert not solid_at(Sketch(0.3).go(10).boxes(), [100, 1, 61.4])


def test_piers_reach_from_the_slab_into_the_ground_under_joints_that_stand_high_enough():
    piers = bounds(tagged(Sketch(3.0).go(10, -0.1, times=2).boxes(), "under"))
    piers = piers[piers[:, 1, 2] > 50]
    assert piers[:, :, 2].mean(axis=1) == pytest.approx([50, 60])
    assert piers[:, :, 1] == pytest.approx(np.array([[-0.5, 2.8], [-0.5, 1.8]]))


def test_piers_do_not_crowd_under_short_pieces():
    piers = tagged(Sketch().go(1.2, times=6).boxes(), "under")["center"].values[:, 2]
    assert piers[piers >= 50] == pytest.approx([50, 52.4, 54.8, 57.2])


def test_no_pier_stands_through_a_lower_deck():
    spiral = Sketch(20.0).go(5, -0.1, times=6).go(2, -0.1, turn=10, times=45)
    assert not spiral.broken()
    assert spiral.findings()["headroom"].worst == pytest.approx(7.2 - 0.4, abs=0.15)
    assert 20 < tagged(spiral.boxes(), "under").sizes["box"] < len(spiral.points)


def test_the_sharpest_bend_on_the_steepest_ramp_leaves_no_lip():
    sketch = Sketch(40.0).go(4, -0.11).go(4, -0.22).go(4, -0.34, turn=12).go(3, -0.34, turn=12, times=4)
    assert not sketch.broken()
    boxes = sketch.boxes()
    untreaded = boxes.isel(box=(boxes["size"].values[:, 2] > 1.3) | (boxes["tag"].values != "floor"))
    assert "lip" in sketch.broken(untreaded)


def test_treads_keep_well_under_the_lip_limit_at_every_bend():
    for turn in np.arange(6.0, 12.0, 0.25):
        assert Sketch().go(4, 0.339).go(4, 0.339, turn=turn).findings()["lip"].worst < 0.07


@pytest.mark.parametrize("slope", [-0.3, 0.3])
def test_no_leaning_parapet_stands_out_past_the_next_inside_a_bend(slope):
    sketch = Sketch(40.0).go(4, -0.1).go(4, -0.2).go(4, slope).go(3, slope, turn=12, times=3)
    walls = tagged(sketch.boxes(close_end=False), "wall")
    leaning = corners_of(walls)[np.abs(walls["rotation"].values[:, 0]) > 0.1][:, [2, 3, 6, 7]].reshape(-1, 3)
    assert shapely.LineString(sketch.points[:, ::2]).distance(shapely.MultiPoint(leaning[:, ::2])) > 1.7 - 1e-3
    assert not sketch.broken()


def test_where_posts_meet_in_a_tight_bend_a_corner_stands_just_proud_of_every_end():
    sketch = Sketch(40.0).go(4, -0.1).go(4, -0.2).go(1.2, -0.3, turn=6, times=5).go(4, -0.3)
    walls = tagged(sketch.boxes(close_end=False), "wall")
    upright = np.isclose(walls["size"].values[:, 1], 1.8)
    is_rib = upright & np.isclose(walls["size"].values[:, 2], 0.3)
    outlines = shapely.convex_hull(shapely.multipoints(corners_of(walls)[..., ::2]))
    ribs, posts = outlines[is_rib], shapely.union_all(outlines[upright & ~is_rib])
    assert len(ribs) == (upright & ~is_rib).sum() + 1
    line = shapely.LineString(sketch.points[:, ::2])
    tips = shapely.get_point(shapely.shortest_line(ribs, line), 0)
    assert shapely.distance(tips, posts) == pytest.approx(0.012, abs=0.003)
    assert not sketch.broken()


@pytest.mark.parametrize("turn", [8, -12])
def test_treads_bring_a_bends_steps_down_to_what_a_capsule_can_climb_on_the_ramp(turn):
    sketch = Sketch(40.0).go(4, -0.11).go(4, -0.22).go(4, -0.34).go(2, -0.34, turn=turn, times=4)
    solids = Solids.of(sketch.boxes())
    inside = Paths.along([sketch.points], 1.3 * np.sign(turn), 1.5).lanes.reshape(3, -1, 2, 3)[1]
    walk = Paths(sketch.points[:-1], sketch.points[1:], 1.5, inside)
    (lip,) = [found for found in check_walk(solids, walk, sketch.rules) if found.rule.name == "lip"]
    assert math.acos(1 - lip.worst / 0.4) + math.atan(0.34) < math.radians(42)


@pytest.mark.parametrize("seed", range(60))
def test_any_line_within_the_rules_gives_boxes_that_pass_every_check(seed):
    random = np.random.default_rng(seed)
    sketch, slope = Sketch(150.0, ground(cell=4.0)).go(8), 0.0
    for _ in range(3):
        for _ in range(6):
            slope = np.clip(slope + random.choice([-0.12, -0.12, -0.05, 0.2]), -0.34, 0.0)
            sketch.go(random.uniform(1, 4), slope, turn=random.choice([-12, 12, random.uniform(-12, 12)]))
        # The legs are long and steep, so that where they cross there is headroom.
        sketch.go(3, max(slope - 0.12, -0.34)).go(15, max(slope - 0.24, -0.34)).hairpin(random.choice([1, -1]))
        sketch.go(3, -0.12)
        sketch.go(3, -0.24).go(30, slope := -0.34)
    assert not sketch.broken()


def test_inside_a_tight_steep_bend_no_leaning_wall_is_left_between_the_posts():
    sketch = Sketch(30.0).go(3, -0.11).go(3, -0.22).go(6, -0.33).go(1.2, -0.33, turn=8, times=8).go(6, -0.33)
    walls = tagged(sketch.boxes(), "wall")
    leaning = walls["center"].values[axes_of(walls["rotation"].values)[:, 1, 1] < 0.999]
    middles = (sketch.points[4:-3] + sketch.points[5:-2]) / 2
    beside = np.linalg.norm((leaning[:, None] - middles)[..., ::2], axis=2).min(axis=1) < 2.0
    assert beside.sum() == len(middles)  # the outer ones alone
    assert not sketch.broken()
