import numpy as np
import pytest

from pipeline.stages.roads.way.line import Line, cut
from tests.stages.roads.way.making import bends_of, resampled, runs_of, search_config, straight


def wandering(seed):
    turn = np.repeat(np.random.default_rng(seed).choice([0, 0, 1, -1, 4, -4, 8, -8], 30), 8)
    yaw = np.radians(np.cumsum(turn))
    return Line(np.cumsum(2 * np.c_[np.sin(yaw), np.cos(yaw)], axis=0))


def test_a_straight_is_cut_into_the_longest_pieces_after_two_short_ones():
    assert runs_of(cut(straight((0, 0), (0, 50), 25), search_config().pieces)) == pytest.approx([2, 2, 14, 14, 14, 4])


@pytest.mark.parametrize("seed", range(6))
def test_pieces_stay_near_the_line_and_keep_the_bend_rule(seed):
    line = wandering(seed)
    pieces = cut(line, search_config().pieces)
    near, _ = resampled(pieces, 0.05)
    assert len(pieces.points) < len(line.points)
    assert runs_of(pieces).max() <= 14 + 1e-6
    assert np.abs(bends_of(pieces)).max() <= 12
    assert max(np.hypot(*(near - point).T).min() for point in line.points) <= 0.125


def test_a_landing_keeps_its_four_joints():
    search = search_config()
    turn = search.hairpin.joints(np.array([0.0, 40.0]), np.array([0.0, 1.0]), 1)
    assert turn.tolist() == [[0, 40], [0, 42.5], [4.6, 42.5], [4.6, 40]]
    line = straight((0, 0), (0, 40), 20).then(Line(turn, np.array([[0, 3]]))).then(straight((4.6, 40), (4.6, 0), 20))
    pieces = cut(line, search.pieces)
    [[first, last]] = pieces.landings
    assert pieces.points[first : last + 1] == pytest.approx(turn)


def test_a_hairpin_grows_with_the_deck():
    hairpin = search_config("deck.width=8").hairpin
    assert (hairpin.stub, hairpin.across) == (4.5, 8.6)
