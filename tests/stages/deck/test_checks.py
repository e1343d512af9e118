"""Each rule is broken on purpose, in the line or in the boxes, and must be caught at the right place."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pipeline import BuildError
from pipeline.stages.checks.clearance import LEAST, MOST, gaps_under
from pipeline.stages.deck.boxes import join_boxes, make_boxes, rotation_of
from pipeline.stages.deck.solids import Solids
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.finding import refuse_broken
from pipeline.stages.model.road import Opening
from tests.stages.deck.sketch import DECK, RULES, Sketch, ground


def with_box(sketch, center, size, tag="wall", rotation=(0, 0, 0, 1)):
    return join_boxes([sketch.boxes(), make_boxes(center, size, rotation, tag=tag, material="concrete")])


def nearest(boxes, point):
    return int(np.linalg.norm(boxes["center"].values - point, axis=1).argmin())


def only(broken, name):
    assert list(broken) == [name]
    return broken[name]


def test_a_sound_deck_reports_its_margins():
    found = Sketch().go(10, -0.1).go(10, -0.2, turn=9).hairpin().go(10, -0.1).findings(max_height=12.0)
    worst = {name: round(finding.worst, 3) for name, finding in found.items()}
    assert worst.items() >= {"ramp": 0.2, "crest": 0.1, "bend": 9, "height": 10, "clearance": 6, "gap": 0}.items()
    assert found["crest"].margin == pytest.approx(0.02)
    assert not any(finding.broken for finding in found.values())


def test_an_inside_parapet_as_long_as_its_piece_is_caught_across_the_deck():
    sketch = Sketch().go(10).go(10, turn=68)
    assert only(sketch.broken(), "bend").worst == pytest.approx(68)
    run_on = 2 * math.tan(math.radians(34))
    wall = sketch.broken(with_box(sketch, [101.85, 10.7, 55 + run_on / 2], [0.3, 1.4, 10 + run_on]))["wall across"]
    assert wall.worst == pytest.approx(1.4)


def test_a_sharp_bend_at_the_gate_is_caught():
    assert Sketch().go(10, turn=13).broken()["bend"].at == [100, 10, 50]


def test_a_crest_is_caught():
    crest = only(Sketch().go(10, -0.1).go(10, -0.3).broken(), "crest")
    assert (crest.worst, *crest.at) == pytest.approx((0.2, 100, 9, 60))


def test_a_crest_at_the_gate_is_caught():
    assert only(Sketch().go(10, -0.2).broken(), "crest").at == [100, 10, 50]


def test_a_street_too_high_to_step_onto_is_caught():
    street = Sketch(0.4).go(4, times=10)
    assert street.findings(street=2)["street edge"].worst == pytest.approx(0.4)
    boxes, heights = street.boxes(), np.zeros((201, 201))
    heights[70:74, 102:] = -0.32
    street.terrain = ground(heights)
    edge = only(street.broken(boxes, street=2), "street edge")
    assert (edge.worst, edge.at[0]) == pytest.approx((0.72, 102))
    assert not street.broken(street=2)


@pytest.mark.parametrize("wall", [[101.85, 10.6, 55], [102.3, 10.6, 64.35], [106.45, 10.6, 62], [100, 10.6, 38.15]])
def test_a_missing_parapet_is_caught(wall):
    sketch = Sketch().go(10).hairpin().go(6)
    boxes = sketch.boxes()
    assert only(sketch.broken(boxes.drop_isel(box=nearest(boxes, wall))), "open edge").worst == pytest.approx(10)


def test_a_leaning_parapet_counts_where_its_foot_is():
    sketch = Sketch(30.0).go(3, -0.12).go(3, -0.24).go(10, -0.34)
    at = sketch.points[-2:].mean(axis=0) + np.array([2, 0, 0])
    apron = make_boxes(at + np.array([1, -0.2, 0]), [2, 0.4, 2.2], tag="floor", material="concrete", part="town")
    opened = sketch.boxes(openings=[Opening(at, 2.2)])
    assert "open edge" in sketch.broken(opened)
    assert not sketch.broken(join_boxes([opened, apron]))


def test_a_parapet_that_can_be_jumped_is_caught():
    sketch = Sketch().go(10)
    boxes = sketch.boxes()
    sketch.deck = replace(DECK, jump=1.5)
    broken = sketch.broken(boxes)
    assert broken.keys() == {"parapet", "open edge"}
    assert broken["parapet"].worst == pytest.approx(1.4)


def test_a_steep_ramp_is_caught():
    assert only(Sketch().go(3, -0.12).go(3, -0.24).go(3, -0.35).broken(), "ramp").worst == pytest.approx(0.35)


def test_the_characters_slope_limit_bounds_the_ramp():
    assert only(Sketch(rules=replace(RULES, slope_limit=5.0)).go(10, -0.1).broken(), "ramp").limit < 0.09


def test_climbing_is_caught_on_the_flank_alone():
    sketch = Sketch().go(10, -0.1).go(10, 0.05).go(10)
    assert not sketch.broken(no_climb=np.array([True, False, False]))
    assert only(sketch.broken(no_climb=np.array([True, True, False])), "no climbing").worst == pytest.approx(0.5)


def test_a_tilted_landing_is_caught():
    sketch = Sketch().go(10).hairpin().go(6)
    boxes = sketch.boxes()
    boxes["rotation"].values[nearest(boxes, [102.3, 9.8, 62.25])] = rotation_of(0.0, 0.003)
    assert only(sketch.broken(boxes), "level landing").worst == pytest.approx(0.003, rel=0.01)


def test_a_deck_that_strays_from_its_markers_is_caught():
    sketch = Sketch().go(10)
    boxes = sketch.boxes()
    boxes["center"].values[:, 1] += 0.05
    assert only(sketch.broken(boxes), "markers").worst == pytest.approx(0.05)


def test_a_gap_is_caught():
    sketch = Sketch().go(10, times=3)
    boxes = sketch.boxes()
    boxes["size"].values[1, 2] -= 0.06
    assert sketch.broken(boxes)["gap"].worst == pytest.approx(0.03)


def test_a_bend_left_open_on_its_outside_is_caught():
    sketch = Sketch().go(10).go(10, turn=12).go(10)
    boxes = sketch.boxes()
    boxes["size"].values[:2, 2] -= 4 * math.tan(math.radians(6))
    assert sketch.broken(boxes)["gap"].worst > 0.1


@pytest.mark.parametrize(("height", "broken"), [(0.07, []), (0.09, ["lip"])])
def test_a_lip_is_caught(height, broken):
    sketch = Sketch().go(10)
    assert list(sketch.broken(with_box(sketch, [101.2, 10, 55], [0.5, 2 * height, 0.1], "floor"))) == broken


def test_a_thin_post_between_the_lanes_is_caught():
    sketch = Sketch().go(10)
    post = only(sketch.broken(with_box(sketch, [100.6, 10.5, 57], [0.02, 1, 0.02])), "wall across")
    assert post.at == pytest.approx([100, 10, 57])


@pytest.mark.parametrize(
    ("underside", "height", "broken"), [(2.25, 1.8, []), (2.15, 1.8, ["headroom"]), (2.25, 2.0, ["headroom"])]
)
def test_low_headroom_is_caught(underside, height, broken):
    sketch = Sketch(rules=replace(RULES, character_height=height)).go(10)
    assert list(sketch.broken(with_box(sketch, [100, 10.2 + underside, 55], [9, 0.4, 1], "floor"))) == broken


def test_a_way_that_passes_too_low_over_itself_is_caught():
    spiral = Sketch().go(10, times=3).go(2, -0.03, turn=10, times=40)
    assert "headroom" in spiral.broken()


@pytest.mark.parametrize(("col", "worst"), [(102, -0.05), (103, 0.475)])
def test_one_sample_through_the_deck_or_near_its_margin_is_measured_on_the_triangles(col, worst):
    heights = np.zeros((201, 201))
    heights[55, col] = 1.05
    clearance = Sketch(1.0, ground(heights)).go(10).findings()["clearance"]
    assert (clearance.worst, clearance.at[2], clearance.broken) == (pytest.approx(worst, abs=1e-6), 55, worst < 0)


def test_a_low_bridge_is_caught():
    river = np.zeros((201, 201), dtype=bool)
    river[55] = True
    terrain = ground(river=river)
    assert only(Sketch(0.7, terrain).go(10).broken(), "river").at[2] == 55
    assert not Sketch(0.8, terrain).go(10).broken()


def test_the_height_limit_is_caught_between_joints():
    heights = np.zeros((201, 201))
    heights[55] = -2.5
    assert only(Sketch(10, ground(heights)).go(10).broken(max_height=12.0), "height").worst == pytest.approx(12.5)


def test_a_void_under_the_way_is_caught():
    heights = np.zeros((201, 201))
    heights[55] = np.nan
    assert only(Sketch(10, ground(heights)).go(10).broken(), "ground").worst == pytest.approx(2)


def test_a_failure_names_the_rule_the_place_and_the_key():
    findings = Sketch().go(10, -0.1).go(10, -0.3).findings().values()
    with pytest.raises(BuildError, match=r'Rule "crest" \(way, at x=100.0 z=60.0.* 0.2 .*0.12.*rules.crest'):
        refuse_broken(list(findings))


@pytest.mark.parametrize("cell", [0.5, 1.0, 7.0])
def test_exact_clearance_bounds_a_fine_sampling_closely(cell):
    random = np.random.default_rng(0)
    terrain = ground(random.normal(0, 0.3 * cell, (90, 80)), cell)
    boxes = make_boxes(
        random.uniform(12, 25, (20, 3)),
        random.uniform(1, 9, (20, 3)),
        rotation_of(random.uniform(0, 7, 20), random.uniform(-0.3, 0.3, 20)),
        tag="floor",
        material="concrete",
    )
    middle, side, ahead = Solids.of(boxes).tops(np.arange(20))
    a, b = (axis.reshape(-1, 1, 1) for axis in np.meshgrid(*[np.linspace(-1, 1, 150)] * 2))
    x, y, z = (middle + a * side + b * ahead).T
    sampled, exact = y - ground_at(terrain, x, z), gaps_under(terrain, middle, side, ahead)
    for excess in (sampled.min(axis=1) - exact[:, LEAST, 0], exact[:, MOST, 0] - sampled.max(axis=1)):
        assert ((excess > -1e-9) & (excess < 0.04)).all()
