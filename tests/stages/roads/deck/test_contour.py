import math
from dataclasses import replace

import numpy as np
import pytest

from pipeline import BuildError
from pipeline.stages.deck.shape import on_landing, runs_and_headings, turns
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.deck.contour import Contour, Flank, stop_short, trace
from pipeline.stages.roads.way.line import Hairpin, Line

CONTOUR = Contour(step=2, ease=8, legs=[70, 12, 60, -12], foot_height=30, foot_slope=0.2, look_ahead=40)
SUMMIT = (500.0, 500.0)


def cone(x, z):
    """330 m high, with a slope of 0.9 down to a plain at 10 m."""
    return np.maximum(330 - 0.9 * np.hypot(x - SUMMIT[0], z - SUMMIT[1]), 10.0)


def traced(ground=cone, grade=0.25, contour=CONTOUR, bend=0.2, datum=0.0, floor=-math.inf):
    z, x = np.indices((501, 501)) * 2.0
    height = ground(x, z).astype(np.float32)
    height.flags.writeable = False
    flank = Flank(Heightfield(height, 2.0), SUMMIT, 286.0, datum, floor)
    return trace(flank, (530.0, 460.0), (0.6, -0.8), grade, contour, Hairpin(2.5, 4.6, 4), bend)


@pytest.mark.parametrize("grade", [0.1, 0.25])
def test_a_leg_falls_at_the_grade_in_steps_of_two_metres(grade):
    line = traced(grade=grade)
    leg = line.points[line.landings[2, 1] + 12 : line.landings[3, 0]]
    assert runs_and_headings(leg)[0] == pytest.approx(2)
    assert -np.diff(cone(*leg.T)) / 2 == pytest.approx(grade, abs=0.015)


def test_each_leg_turns_back_at_its_bearing_by_a_u_down_the_flank():
    line = traced()
    east, south = (line.points[line.landings[:, 0]] - SUMMIT).T
    assert np.degrees(np.arctan2(east, -south)) == pytest.approx([70, 12, 60, -12], abs=2)
    for first, last in line.landings:
        assert runs_and_headings(line.points[first : last + 1])[0] == pytest.approx([2.5, 4.6, 2.5])
        assert np.abs(np.degrees(turns(line.points)[first : last + 1])) == pytest.approx([0, 90, 90, 0], abs=1e-6)
        assert cone(*line.points[last]) < cone(*line.points[first]) - 3


@pytest.mark.parametrize("bend", [3, 12])
def test_turns_are_eased_and_no_point_bends_more_than_it_may(bend):
    line = traced(bend=math.radians(bend))
    off_landing = ~on_landing(len(line.points), line.landings)
    assert np.degrees(np.abs(turns(line.points)[:-1][off_landing])).max() <= min(bend, 8) + 1e-6


def test_the_line_ends_at_the_foot():
    heights = cone(*traced().points.T)
    assert heights[-1] == 10
    assert heights[-4] > 10


def test_legs_that_are_left_at_the_foot_are_dropped():
    assert len(traced(contour=replace(CONTOUR, legs=[70, -20] * 10)).landings) == 4


def test_without_legs_the_line_is_a_spiral():
    line = traced(contour=replace(CONTOUR, legs=[]))
    assert len(line.landings) == 0
    assert cone(*line.points[-1]) == 10


def test_the_line_stops_at_the_level_of_a_town_on_the_flank():
    assert cone(*traced(floor=100).points[-1]) == pytest.approx(100, abs=0.6)


def test_a_shelf_is_refused_unless_it_is_low_enough_over_the_datum_to_be_the_foot():
    def shelved(x, z):
        return np.maximum(cone(x, z), 200)

    with pytest.raises(BuildError, match=r"stops falling .* 200 m up.*route=search"):
        traced(shelved)
    assert cone(*traced(shelved, datum=180).points[-1]) == pytest.approx(200, abs=4)


def test_the_line_stops_at_a_void():
    line = traced(lambda x, z: np.where(cone(x, z) < 100, np.nan, cone(x, z)))
    assert cone(*line.points[-1]) == pytest.approx(100, abs=6)


def test_a_line_stops_short_of_barred_ground_and_never_on_a_landing():
    line = Line(np.c_[np.arange(40.0), np.zeros(40)], np.array([[10, 13], [30, 33]]))

    def end(barred):
        short = stop_short(line, np.arange(40) >= barred, 5)
        return len(short.points) - 1, short.landings.tolist()

    assert end(40) == (39, [[10, 13], [30, 33]])
    assert end(26) == (20, [[10, 13]])
    assert end(20) == (10, [])
    assert end(0) == (2, [])
