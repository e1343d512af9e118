import numpy as np
import pytest

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.corridor import corridor
from pipeline.stages.roads.alignment.profile import NoProfile, Rest, Tie, fit_profile, lay_profile

ROAD = RoadClass(width=6, max_grade=0.1, radius=12, max_cut=8, max_fill=6, carries="cars")
X = np.arange(0.0, 401, 2)
PLAN = np.c_[X, np.full_like(X, 20)]


def ridges(heights, **more):
    return Heightfield(np.tile(heights, (21, 1)), 2.0, **more)


def test_a_road_on_an_even_slope_lies_on_the_ground():
    laid = lay_profile(ridges(0.07 * X), PLAN, ROAD, Tie(0.0), Tie(28.0))
    assert laid.points[:, 1] == pytest.approx(0.07 * X, abs=1e-4)
    assert laid.spans == ()


def test_a_step_is_half_cut_and_half_filled():
    terrain = ridges(np.clip(X - 196, 0, 8))
    moved = lay_profile(terrain, PLAN, ROAD, Tie(), Tie()).points[:, 1] - base_at(terrain, *PLAN.T)
    assert moved.max() == pytest.approx(3.6, abs=0.5)
    assert moved.min() == pytest.approx(-3.6, abs=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_rough_ground_gets_a_smooth_profile_within_the_class(seed):
    waves = np.random.default_rng(seed).uniform(0, 6, (3, 1))
    terrain = ridges((1.3 * np.sin(X / np.array([[7], [13], [29]]) + waves)).sum(0))
    ends = base_at(terrain, *PLAN[[0, -1]].T)
    points = lay_profile(terrain, PLAN, ROAD, Tie(ends[0], 0.0), Tie(ends[1], 0.0)).points
    grades, moved = Polyline(points).grades, points[:, 1] - base_at(terrain, *PLAN.T)
    assert points[[0, -1], 1].tolist() == ends.tolist()
    assert np.abs(grades).max() <= 0.1 and np.abs(grades[[0, -1]]).max() < 0.01
    assert np.abs(np.diff(grades)).max() <= 2 / 120 + 1e-6
    assert moved.min() >= -8 and moved.max() <= 6


def test_water_is_bridged_from_bank_to_bank():
    laid = lay_profile(ridges(np.where(abs(X - 200) < 15, -3.0, 1.0), sea_level=0.0), PLAN, ROAD, Tie(1.0), Tie(1.0))
    (span,) = laid.spans
    assert 178 <= X[span.first] < 185 and 215 < X[span.last] <= 222
    assert laid.points[abs(X - 200) < 15, 1].min() >= 1.2 - 1e-6


@pytest.mark.parametrize("step", [2.0, 2.6, 5.0])
def test_a_viaduct_ends_where_fill_can_carry_the_road(step):
    along = np.arange(0.0, 400, step)
    terrain, line = ridges(np.clip(5 * abs(X - 200) - 210, -20, 0)), Polyline(np.c_[along, np.full_like(along, 20)])
    laid = fit_profile(corridor(terrain, line, ROAD, bridged=abs(along - 200) < 48), ROAD, Tie(0.0), Tie(0.0))
    (span,) = laid.spans
    fills = laid.points[:, 1] - base_at(terrain, *line.plan.T)
    assert fills[[span.first, span.last]].max() <= 6 < fills[span.first : span.last].max()


def test_a_rest_is_kept_near_level():
    room = corridor(ridges(0.07 * X), Polyline(PLAN), ROAD)
    grades = Polyline(fit_profile(room, ROAD, Tie(0.0), Tie(28.0), [Rest(192, 208, 0.04)]).points).grades
    assert grades[96:104].max() < 0.045


def test_a_cliff_is_refused_with_its_place():
    with pytest.raises(NoProfile) as refusal:
        lay_profile(ridges(np.clip(X - 300, 0, 20)), PLAN, ROAD, Tie(), Tie())
    assert 280 < refusal.value.at[0] < 340
