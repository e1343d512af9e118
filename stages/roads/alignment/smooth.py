"""From the search's arcs to a line whose curvature changes gradually, wherever the limits let it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.spatial import cKDTree

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.roads.alignment import steps
from pipeline.stages.roads.alignment.corridor import Corridor, corridor, turns, within
from pipeline.stages.roads.alignment.limits import VERGES, point_spacing
from pipeline.stages.roads.alignment.request import Request

WAVE_RADII, WAVE_LEAST = 11.0, 45.0  # wiggles shorter than so many of the class's radii, or metres, are smoothed away
LEAST_SHARE = 0.96  # of the class's grade, which a line that smoothing has shortened may need
ROUNDS = 9  # of holding the line nearer to the arcs where it broke a limit


@dataclass(frozen=True, eq=False)
class Draft:
    """The search's line as even points of (x, y, z). Some are on a `straight` bridge, in an `overpass`, or `aloft`."""

    points: np.ndarray
    straight: np.ndarray
    overpass: np.ndarray
    aloft: np.ndarray

    def corridor(self, line: Polyline, land: steps.Land, request: Request) -> Corridor:
        """Along a line with as many points, each near its own."""
        over = clearances(land, line.plan, np.nan)
        over = np.where(self.overpass & np.isfinite(over), over, -np.inf)
        return corridor(request.terrain, line, request.kind, self.straight | self.aloft, over)


def along_arcs(arcs: np.ndarray, request: Request) -> tuple[np.ndarray, np.ndarray]:
    """Even points of (x, y, z) over steps of the search, and which are on bridges. The first step is only a pose."""
    ends = np.cumsum(arcs[1:, steps.LENGTH])
    stations = np.linspace(0.0, ends[-1], max(int(np.ceil(ends[-1] / point_spacing(request.kind))), 6) + 1)
    arc = np.minimum(np.searchsorted(ends, stations), len(ends) - 1)
    before, this = arcs[arc], arcs[arc + 1]
    run = stations - ends[arc] + this[:, steps.LENGTH]
    turn = this[:, steps.TURN] * run / this[:, steps.LENGTH]
    chord, angle = run * np.sinc(turn / (2 * np.pi)), before[:, steps.ANGLE] + turn / 2
    heights = np.interp(stations, np.r_[0.0, ends], arcs[:, steps.Y])
    points = np.c_[before[:, steps.X] + chord * np.sin(angle), heights, before[:, steps.Z] + chord * np.cos(angle)]
    return points, within(Polyline(points), this[:, steps.KIND] == steps.BRIDGE, 3.0)


def smoothed(draft: Draft, land: steps.Land, request: Request) -> Corridor | None:
    """A least-squares fit that minds the change of curvature. None if it cannot be held within the limits."""
    points, kind, raw = draft.points, request.kind, Polyline(draft.points)
    before = draft.corridor(Polyline(raw.plan), land, request)
    excused = clearances(land, raw.plan, points[:, 1]) > -np.inf
    excused = within(raw, excused, 2.1) | _crowded(raw, kind.width + VERGES)
    wave = max(WAVE_RADII * kind.radius, WAVE_LEAST) / raw.runs.mean() / (2 * np.pi)
    bands = _third_differences(len(points)) * wave**6
    weights = 1 + (6 * np.nan_to_num(before.side_slope) * ~draft.aloft) ** 2
    weights *= np.where(within(raw, np.abs(turns(raw)) * 1.5 * land.radius > raw.runs.mean(), land.radius), 30.0, 1.0)
    weights[draft.straight] *= 300.0
    held = np.zeros(len(points), dtype=bool)
    held[[0, 1, -2, -1]] = True
    offsets = raw.plan - raw.plan[0]
    share = max(land.grade / kind.max_grade + 0.01, LEAST_SHARE)
    spare = max(before.shortfall(points[0, 1], points[-1, 1], share).max(), 0.0) + 1e-5
    for _ in range(ROUNDS):
        firm = np.where(held, 1e5 * wave**6, weights)
        plan = raw.plan[0] + solveh_banded(np.r_[bands[:3], [bands[3] + firm]], firm[:, None] * offsets)
        plan[held] = raw.plan[held]
        line = Polyline(plan)
        room = draft.corridor(line, land, request)
        faults = np.abs(turns(line)) * 1.015 * kind.radius > np.gradient(line.stations)
        faults |= room.crossing & ~before.bridged
        faults |= (np.abs(room.ground - before.ground) > 0.25 * kind.max_fill + 0.1) & ~draft.aloft
        faults |= ((clearances(land, plan, points[:, 1]) > -np.inf) | _crowded(line, kind.width + VERGES)) & ~excused
        faults |= room.shortfall(points[0, 1], points[-1, 1], share) > spare
        if not faults.any():
            return room
        weights = np.minimum(weights * np.where(within(raw, faults, 1.5 * land.radius), 10.0, 1.0), 1e3 * wave**6)
    return None


def _third_differences(count: int) -> np.ndarray:
    """The upper bands of the matrix whose quadratic form is the sum of squared third differences."""
    stencil, bands = (-1.0, 3.0, -3.0, 1.0), np.zeros((4, count))
    for i in range(4):
        for j in range(i, 4):
            bands[3 - (j - i), j : count - 3 + j] += stencil[i] * stencil[j]
    return bands


def clearances(land: steps.Land, plan: np.ndarray, heights: np.ndarray | float, margin: float = 0.0) -> np.ndarray:
    found = np.empty(len(plan))
    points = np.ascontiguousarray(np.insert(plan, 1, heights, axis=1))
    steps.clearances(land, points, np.ascontiguousarray(Polyline(plan).tangents), margin, found)
    return found


def _crowded(line: Polyline, apart: float) -> np.ndarray:
    """The points that are too near another leg of the line."""
    pairs = cKDTree(line.plan).query_pairs(apart, output_type="ndarray")
    found = np.zeros(len(line.points), dtype=bool)
    found[pairs[np.abs(np.diff(line.stations[pairs])[:, 0]) > 2 * apart].ravel()] = True
    return found
