"""Heights for a line in plan: parabolic vertical curves that balance cut against fill by least squares.

The profile is a quadratic B-spline, whose grade and change of grade are bounded by differences of its coefficients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import piqp
from scipy import sparse

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass, Span
from pipeline.stages.roads.alignment.corridor import ABUTMENT, Corridor, corridor, within
from pipeline.stages.roads.alignment.limits import vertical_radius

EVEN_RADII, EVEN_LEAST = 7.0, 25.0  # waves of the ground shorter than so many radii, or metres, are evened out
UNDER_BRIDGE = 0.002  # what height over the ground counts for on a bridge, beside a fill
REST = 120.0  # squared metres of cut or fill along a metre that a rest is worth, for each metre of the class's radius
SLACK = 1e-5  # how far an end may miss its height or grade, since the solver needs an interior
SHORTEST_FILL = 12.0  # m between two bridges; with less they are one


@dataclass(frozen=True)
class Tie:
    """The height at one end, and the grade there in the line's own direction. Either may be left free."""

    height: float | None = None
    grade: float | None = None


@dataclass(frozen=True)
class Rest:
    """A stretch, by stations, that should be no steeper than `grade`, so that a road can join it later."""

    first: float
    last: float
    grade: float


@dataclass(frozen=True, eq=False)
class Profile:
    """`moved` is the mean cut or fill, off the bridges."""

    points: np.ndarray
    spans: tuple[Span, ...]
    moved: float


class NoProfile(Exception):
    """No heights keep the class's limits. They are furthest from it `at` this (x, z)."""

    def __init__(self, at: np.ndarray) -> None:
        super().__init__(f"no profile fits at [{at[0]:.0f},{at[1]:.0f}]")
        self.at = at


def lay_profile(terrain: Heightfield, plan: np.ndarray, kind: RoadClass, start: Tie, end: Tie) -> Profile:
    """Heights at these points of (x, z), within the class's grade, cut and fill. Water is bridged."""
    return fit_profile(corridor(terrain, Polyline(np.asarray(plan, dtype=np.float64)), kind), kind, start, end)


def fit_profile(room: Corridor, kind: RoadClass, start: Tie, end: Tie, rests: Sequence[Rest] = ()) -> Profile:
    line = room.line
    shortfall = room.shortfall(start.height, end.height)
    tightest = line.plan[np.argmax(np.minimum(shortfall, 1e9) - 1e-3 * np.minimum(room.high - room.low, 1e3))]
    if shortfall.max() > 0:
        raise NoProfile(tightest)

    heights = _solve(room, kind, start, end, rests)
    if heights is None:
        raise NoProfile(tightest)
    for index, tie in ((0, start), (-1, end)):
        heights[index] = heights[index] if tie.height is None else tie.height
    spans, dug = _bridges(room, heights, kind), np.ones(len(heights), dtype=bool)
    for span in spans:
        dug[span.first + 1 : span.last] = False
    return Profile(np.insert(line.plan, 1, heights, axis=1), spans, float(np.abs(heights - room.ground)[dug].mean()))


def _solve(room: Corridor, kind: RoadClass, start: Tie, end: Tie, rests: Sequence[Rest]) -> np.ndarray | None:
    """The unknowns are the spline's coefficients, then the grade by which each rest is missed."""
    line, datum = room.line, float(room.ground.mean())
    pieces = max(int(np.ceil(line.length / np.clip(0.7 * kind.radius, 3.0, 12.0))), 3)
    step, knots = line.length / pieces, np.linspace(0.0, line.length, pieces + 1)
    size = pieces + 2 + len(rests)

    def rows(first: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        """A row for each of `first`, with its weights on successive unknowns from there."""
        count, wide = len(first), weights.shape[-1]
        values, columns = np.broadcast_to(weights, (count, wide)), first[:, None] + np.arange(wide)
        return sparse.csr_array((values.flatten(), columns.ravel(), wide * np.arange(count + 1)), (count, size))

    piece = np.minimum((line.stations / step).astype(int), pieces - 1)
    t = line.stations / step - piece
    height = rows(piece, np.column_stack([(1 - t) ** 2 / 2, 0.5 + t * (1 - t), t * t / 2]))
    grade = rows(np.arange(pieces + 1), np.array([-1.0, 1.0]) / step)
    bend = rows(np.arange(pieces), np.array([1.0, -2.0, 1.0]) / step)

    low, high = room.low - datum, room.high - datum
    steepest = np.min([np.interp(knots + side * step, line.stations, room.steepest) for side in (-0.4, 0, 0.4)], axis=0)
    least, most = -steepest, steepest.copy()
    for index, tie in ((0, start), (-1, end)):
        if tie.height is not None:
            low[index], high[index] = tie.height - datum - SLACK, tie.height - datum + SLACK
        if tie.grade is not None:
            wanted = np.clip(tie.grade, least[index], most[index])
            least[index], most[index] = wanted - SLACK, wanted + SLACK
    sharpest = np.full(pieces, step / vertical_radius(kind))
    limits = [(height, low, high), (grade, least, most), (bend, -sharpest, sharpest)]
    # A hairpin may begin between two knots.
    eased = np.array(runs_of(room.steepest < room.steepest.max()), dtype=int).ravel()
    at_eased = rows(piece[eased], np.column_stack([t - 1, 1 - 2 * t, t])[eased] / step)
    limits.append((at_eased, -room.steepest[eased], room.steepest[eased]))
    for number, rest in enumerate(rests):
        resting = np.flatnonzero((knots > rest.first - 0.6 * step) & (knots < rest.last + 0.6 * step))
        missed = rows(np.full(len(resting), pieces + 2 + number), np.ones(1))
        gentle, free = np.full(len(resting), rest.grade), np.full(len(resting), np.inf)
        limits += [(grade[resting] - missed, -free, gentle), (grade[resting] + missed, -gentle, free)]

    weighted = height.T * (np.gradient(line.stations) * np.where(room.bridged, UNDER_BRIDGE, 1.0))
    stiffness = (max(EVEN_RADII * kind.radius, EVEN_LEAST) / (2 * np.pi)) ** 4 / step
    squares = weighted @ height + stiffness * (bend.T @ bend)
    linear = -(weighted @ (room.ground - datum))
    linear[pieces + 2 :] = REST * kind.radius / kind.max_grade
    matrices, lows, highs = zip(*limits, strict=True)

    solver = piqp.SparseSolver()
    solver.settings.max_iter = 60
    solver.settings.eps_abs, solver.settings.eps_duality_gap_abs = 1e-6, 0.05
    solver.setup(
        sparse.csc_matrix(squares),
        linear,
        G=sparse.csc_matrix(sparse.vstack(matrices)),
        h_l=np.concatenate(lows),
        h_u=np.concatenate(highs),
        x_l=np.r_[np.full(pieces + 2, -np.inf), np.zeros(len(rests))],
    )
    return np.asarray(height @ solver.result.x + datum) if solver.solve() == piqp.PIQP_SOLVED else None


def runs_of(marked: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each stretch that is marked."""
    edges = np.flatnonzero(np.diff(np.r_[0, marked.astype(int), 0]))
    return [(int(first), int(after) - 1) for first, after in edges.reshape(-1, 2)]


def _bridges(room: Corridor, heights: np.ndarray, kind: RoadClass) -> tuple[Span, ...]:
    """Over water, roads and what would be too high a fill, and on to where an abutment of moderate height will do."""
    aloft = heights > room.banked + 1e-6
    needed = within(room.line, room.crossing, ABUTMENT) | within(room.line, aloft, 2.5)
    needed |= np.convolve(aloft | room.crossing, np.ones(3))[1:-1] > 0  # however far apart the points are
    high = needed | (room.bridged & (heights > room.banked - 0.4 * kind.max_fill))
    spans: list[Span] = []
    for first, last in runs_of(high):
        if needed[first : last + 1].any():
            if spans and room.line.stations[first] - room.line.stations[spans[-1].last] < SHORTEST_FILL:
                first = spans.pop().first
            spans.append(Span("bridge", first, last))
    return tuple(spans)
