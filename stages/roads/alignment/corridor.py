"""The heights that a road may take along a line in plan."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.limits import HAIRPIN_GRADE, earth_range
from pipeline.stages.roads.alignment.wet import bridge_floor_at, dry_floor_at

SPARE = 0.015  # the share of the cut and the fill that is left for rounding
ROUNDING = 0.0016  # m that writing points to the millimetre can add to the rise between two
ABUTMENT = 3.0  # m of dry ground under each end of a bridge over water or a road


@dataclass(frozen=True, eq=False)
class Corridor:
    """At each point of `line`. `banked` is the most that fill may reach, which only a bridge passes.

    It is `crossing` where water or another road lies under it.
    """

    line: Polyline
    ground: np.ndarray
    side_slope: np.ndarray
    crossing: np.ndarray
    bridged: np.ndarray
    low: np.ndarray
    banked: np.ndarray
    steepest: np.ndarray

    @property
    def high(self) -> np.ndarray:
        return np.where(self.bridged, np.inf, self.banked)

    def shortfall(self, start: float | None, end: float | None, share: float = 1.0) -> np.ndarray:
        """Metres by which each point cannot be reached from both ends at `share` of the steepest grade."""
        least, most = self.in_reach(start, end, share)
        return np.nan_to_num(least - most, nan=np.inf) - 1e-6

    def in_reach(self, start: float | None, end: float | None, share: float) -> tuple[np.ndarray, np.ndarray]:
        """The lowest profile that the floor allows, and the highest that the ceiling does."""
        low, high = self.low.copy(), self.high
        for index, height in ((0, start), (-1, end)):
            if height is not None:
                low[index] = high[index] = height
        climb = share * np.r_[0.0, np.cumsum(self.line.runs * np.minimum(self.steepest[1:], self.steepest[:-1]))]
        least = np.maximum(np.maximum.accumulate(low + climb) - climb, _from_end(np.maximum, low - climb) + climb)
        most = np.minimum(np.minimum.accumulate(high - climb) + climb, _from_end(np.minimum, high + climb) - climb)
        return least, most


def _from_end(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    return np.asarray(extreme.accumulate(values[::-1])[::-1])


def within(line: Polyline, marked: np.ndarray, reach: float) -> np.ndarray:
    """Which points are at most `reach` metres along the line from a marked one."""
    count = np.r_[0, np.cumsum(marked)]
    first = np.searchsorted(line.stations, line.stations - reach)
    return np.asarray(count[np.searchsorted(line.stations, line.stations + reach, side="right")] > count[first])


def turns(line: Polyline) -> np.ndarray:
    """The signed angle by which the line turns at each point."""
    return np.r_[0.0, np.diff(np.unwrap(np.arctan2(*line.headings.T))), 0.0]


def in_hairpin(line: Polyline, kind: RoadClass) -> np.ndarray:
    """The middle of each tight curve that turns by well over a right angle."""
    turned, reach = np.cumsum(turns(line)), 1.6 * max(kind.radius, kind.width / 2 + 2)
    before, after = (np.interp(line.stations + side * reach, line.stations, turned) for side in (-1, 1))
    return np.asarray(np.abs(after - before) > 2.0)


def earth_limits(terrain: Heightfield, plan: np.ndarray, kind: RoadClass) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The base ground at each (x, z), and the least and most heights that cut and fill reach there."""
    x, z = plan[..., 0], plan[..., 1]
    base = base_at(terrain, x, z)
    return base, *earth_range(base, ground_at(terrain, x, z), kind.max_cut * (1 - SPARE), kind.max_fill * (1 - SPARE))


def _crests(at_points: np.ndarray, between: np.ndarray) -> np.ndarray:
    """The most by which a sharp crest beside each point can stand over the straight line between the points."""
    over = 2 * np.nan_to_num(between - (at_points[1:] + at_points[:-1]) / 2).clip(0)
    return np.asarray(np.maximum(np.r_[over, 0.0], np.r_[0.0, over]))


def corridor(
    terrain: Heightfield,
    line: Polyline,
    kind: RoadClass,
    bridged: np.ndarray | None = None,
    over: np.ndarray | float = -np.inf,
) -> Corridor:
    """`over` is the least height of a bridge over other roads."""
    beside = line.plan + np.array([-0.5, 0.0, 0.5])[:, None, None] * kind.width * line.tangents[:, ::-1] * (1, -1)
    across, floors = (look(terrain, beside[..., 0], beside[..., 1]) for look in (ground_at, bridge_floor_at))
    floors = np.maximum(floors, over)
    base, low, banked = earth_limits(terrain, line.plan, kind)
    _, low_between, banked_between = earth_limits(terrain, (line.plan[1:] + line.plan[:-1]) / 2, kind)
    low, banked = low + _crests(low, low_between), banked - _crests(-banked, -banked_between)
    crossing = np.isfinite(floors).any(0)
    spanned = within(line, crossing, ABUTMENT)
    return Corridor(
        line=line,
        ground=base,
        side_slope=np.abs(across[0] - across[2]) / kind.width,
        crossing=crossing,
        bridged=spanned if bridged is None else spanned | bridged,
        low=np.max([low, floors.max(0), dry_floor_at(terrain, *line.plan.T)], axis=0),
        banked=banked,
        steepest=np.where(in_hairpin(line, kind), HAIRPIN_GRADE, 1.0)
        * max(kind.max_grade - ROUNDING / line.runs.mean(), 1e-4),
    )
