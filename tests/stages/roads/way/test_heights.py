import numpy as np
import pytest
from scipy.optimize import linprog

from pipeline.stages.deck.shape import piece_rectangles
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.roads.way.clearance import outline
from pipeline.stages.roads.way.heights import NoDeck, height_over_ground
from pipeline.stages.roads.way.line import Line
from tests.stages.roads.way.making import deck_over, hills, least_clearance, runs_of, straight, terrain_of

FLAT = terrain_of(lambda x, z: 0.0, size=200)
ACROSS = straight((20, 100), (180, 100), 40)


def loop():
    """A turn and a half of a circle that drifts, and so crosses itself once."""
    angle = np.linspace(-1, 9, 90)
    return Line(np.c_[90 + 30 * np.cos(angle) + 4 * angle, 100 + 30 * np.sin(angle)])


def test_on_flat_ground_the_deck_lies_at_its_lift():
    assert deck_over(FLAT, ACROSS) == pytest.approx(0.1)


def test_off_a_high_yard_the_ramp_steepens_by_the_crest_rule_up_to_the_limit():
    slopes = np.diff(deck_over(FLAT, ACROSS, first=10.0)) / 4
    assert slopes[:5] == pytest.approx([-0.12, -0.24, -0.34, -0.34, -0.34], abs=2e-3)


def test_one_spike_in_the_margin_raises_the_deck():
    def spike(at):
        return terrain_of(lambda x, z: 3.0 * ((x == 101) & (z == at)), size=200, cell=1.0)

    assert deck_over(spike(102), ACROSS).max() > 3
    assert deck_over(spike(104), ACROSS) == pytest.approx(0.1)


@pytest.mark.parametrize("cell", [0.7, 3.0, 25.0])
def test_the_outline_is_the_exact_hull_of_the_ground(cell):
    random = np.random.default_rng(1)
    terrain = terrain_of(lambda x, z: random.random(x.shape) * cell, size=100, cell=cell)
    plan = 50 + np.cumsum(random.normal(0, 6, (8, 2)), axis=0)
    pieces = piece_rectangles(plan, np.zeros((0, 2), int), 0.0, 2.5)
    hull = outline(terrain, pieces)
    for i in range(len(plan) - 1):
        along, across = np.linspace(0, pieces.ahead[i], 400)[:, None], np.linspace(-2.5, 2.5, 200)
        (x, z), (dx, dz) = pieces.origin[i], pieces.heading[i]
        ground = ground_at(terrain, x + along * dx + across * dz, z + along * dz - across * dx)
        mine = hull.rectangle == i
        for slope in (-0.3, 0.0, 0.3):
            sampled, exact = (ground - slope * along).max(), (hull.height - slope * hull.along)[mine].max()
            assert sampled - 1e-5 <= exact <= sampled + 0.04


@pytest.mark.parametrize("seed", range(4))
def test_the_deck_keeps_the_rules_and_is_as_low_as_another_solver_finds(seed):
    terrain, line = terrain_of(hills(seed, 8), size=200), straight((21, 33), (170, 160), 28)
    heights, run = deck_over(terrain, line, last=None, street=28), runs_of(line)[0]
    slopes = np.diff(heights) / run
    assert least_clearance(terrain, line, heights) >= 0
    assert np.abs(slopes).max() <= 0.34
    assert np.diff(slopes).min() >= -0.12

    eye, share = np.eye(29), np.linspace(0, 1, 29)
    rise = np.diff(eye, axis=0) / run
    tops = np.vstack([np.outer(1 - share, eye[i]) + np.outer(share, eye[i + 1]) for i in range(28)])
    dx, dz = (line.points[1] - line.points[0]) / run
    x, z, across = *(tops @ line.points).T[:, :, None], np.linspace(-2.5, 2.5, 41)
    ground = ground_at(terrain, x + across * dz, z - across * dx).max(axis=1)
    weights = np.r_[0.5, np.ones(27), 0.5] / 28
    limits = np.r_[-ground, np.full(56, 0.34), np.full(27, 0.12)]
    other = linprog(weights, np.vstack([-tops, rise, -rise, -np.diff(rise, axis=0)]), limits, bounds=(None, None))
    assert other.fun <= weights @ heights <= other.fun + 0.1


def test_a_landing_is_level_and_clears_its_whole_slab():
    terrain = terrain_of(lambda x, z: 0.5 * z + 0.1 * x, size=200)
    turn = Line(np.array([[100, 100], [102.5, 100], [102.5, 95.4], [100, 95.4]]), np.array([[0, 3]]))
    line = straight((60, 100), (100, 100), 10).then(turn).then(straight((100, 95.4), (60, 95.4), 10))
    assert deck_over(terrain, line)[10:14] == pytest.approx(0.5 * 102.5 + 0.1 * 105 + 0.05, abs=0.01)


def test_the_flank_bridges_a_dip_that_the_rest_of_the_way_follows():
    terrain = terrain_of(lambda x, z: np.minimum(0.1 * np.abs(x - 100), 4), size=200)
    assert deck_over(terrain, ACROSS)[20] < 0.5
    assert np.diff(deck_over(terrain, ACROSS, foot=40)).max() <= 1e-9


def test_a_river_is_bridged():
    terrain = terrain_of(lambda x, z: 0.0, size=200, river=lambda x, z: np.abs(x - 100) < 3)
    heights = deck_over(terrain, ACROSS)
    assert heights[20] >= 0.8
    assert heights[5] == pytest.approx(0.1)


def test_where_the_way_crosses_itself_there_is_headroom():
    line = loop()
    heights = deck_over(FLAT, line)
    apart = np.hypot(*(line.points[:, None] - line.points).transpose(2, 0, 1))
    crossing = (apart < 3) & (np.subtract.outer(*[np.arange(90)] * 2) > 20)
    assert crossing.any()
    assert np.abs(np.subtract.outer(heights, heights))[crossing].min() >= 2.2 + 0.4


def test_the_street_stays_low_though_the_way_must_rise_for_it():
    terrain = terrain_of(lambda x, z: 3.0 * (x == 84), size=200)
    assert deck_over(terrain, ACROSS, street=20)[20:].max() <= 0.48


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_height": 5.0}, r"max height rule.* at x=\d+, z=100\. Raise route.max_height"),
        ({"first": 10.0, "foot": 40}, r"no climbing rule.* at x=\d+, z=100\. .*grade"),
    ],
)
def test_an_impossible_deck_names_the_rule_the_place_and_the_key(options, words):
    cliff = terrain_of(lambda x, z: 15.0 * (x > 100), size=200)
    with pytest.raises(NoDeck, match=words):
        deck_over(cliff, ACROSS, **options)


def test_a_crossing_with_no_room_names_headroom():
    with pytest.raises(NoDeck, match=r"headroom rule.*rules\.headroom"):
        deck_over(FLAT, loop(), max_height=2.0)


def test_the_greatest_height_is_found_between_joints():
    terrain = terrain_of(lambda x, z: -5.0 * (x == 102), size=200)
    highest, mean = height_over_ground(terrain, ACROSS, np.ones(41))
    assert (highest, mean) == pytest.approx((6.0, 1 + 10 / 160), abs=1e-3)
