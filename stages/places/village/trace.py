"""Traces one street, by a beam search over arcs that keep its class's radius and can keep its grade."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.lattice import Grid
from pipeline.stages.places.village.network import EASING, PATCH, SPARE, Network
from pipeline.stages.places.village.plane import dot

STEP = 3  # m, and points, from one choice to the next
BEAM = 14
BENDS = np.array([-1, -0.5, -0.2, 0, 0.2, 0.5, 1])  # shares of the sharpest
APART = 12.0  # m, at least, between streets that do not meet
JUNCTIONS_APART = 13.0  # m
LEAST_FORK = np.radians(58)
LOOP_WORTH = 7.0  # steps
PATIENCE = 5.0  # steps' worth by which a line may fall behind its best before it is given up


class Tips(NamedTuple):
    """The ends of the lines that are still in the running. `low` to `high` can be reached, and `y` is comfortable."""

    at: np.ndarray
    heading: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    score: np.ndarray
    bend: np.ndarray
    turned: np.ndarray
    gap: np.ndarray
    parent: np.ndarray

    @classmethod
    def fan(
        cls, at: complex, headings: np.ndarray, y: float, low: float, high: float, score: np.ndarray | float = 0.0
    ) -> Tips:
        at_each, *rest = np.broadcast_arrays(at, headings, y, low, high, score, 0.0, 0.0, 0.0, -1)
        return cls(at_each, *rest)

    def take(self, which: np.ndarray) -> Tips:
        return Tips(*(values[which] for values in self))


@dataclass(frozen=True)
class Aim:
    """`worth` is what a step earns, from where it starts, where it ends, and how far that is from other streets."""

    limits: RoadClass
    worth: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    longest: float
    level_for: float
    most_turn: float = 2.2  # radians
    loops: bool = False

    @property
    def radius(self) -> float:
        return self.limits.radius * 1.1 + 3


class Line(NamedTuple):
    points: np.ndarray
    joins: bool
    score: float


def trace(network: Network, grid: Grid, tips: Tips, aim: Aim) -> Iterator[Line]:
    """The best lines from these tips, the best first. Their heights are likely to fit, and not sure to."""
    history, endings = [tips], []
    for step in range(1, int(aim.longest / STEP) + 1):
        tips = _advance(network, grid, tips, aim, step * STEP)
        if not len(tips.at):
            break
        history.append(tips)
        endings.append((tips.score[0], step, 0, np.empty(0)))
        if (
            aim.loops
            and step * STEP > APART
            and tips.gap.min() <= APART + STEP
            and (loop := _close(network, tips, aim))
        ):
            endings.append((tips.score[loop[0]] + LOOP_WORTH, step, *loop))
        if tips.score[0] < max(ending[0] for ending in endings) - PATIENCE:
            break
    for score, step, tip, closing in sorted(endings, key=lambda ending: -ending[0]):
        arcs = [closing]
        for back in range(step, 0, -1):
            bend, tip = history[back].bend[tip], history[back].parent[tip]
            arcs.append(_arc(history[back - 1].at[tip], history[back - 1].heading[tip], bend, np.arange(1, STEP + 1)))
        yield Line(np.concatenate([[history[0].at[tip]], *arcs[::-1]]), len(closing) > 0, float(score))


def _arc(at: np.ndarray, heading: np.ndarray, bend: np.ndarray, run: np.ndarray | float) -> np.ndarray:
    return at + run * np.sinc(bend * run / (2 * np.pi)) * np.exp(1j * (heading + bend * run / 2))


def _advance(network: Network, grid: Grid, tips: Tips, aim: Aim, run: float) -> Tips:
    land, limits = network.land, aim.limits
    bends = BENDS / aim.radius if run > max(aim.level_for - STEP, STEP) else np.zeros(1)
    parent, bend = np.repeat(np.arange(len(tips.at)), len(bends)), np.tile(bends, len(tips.at))
    old = tips.take(parent)
    at, turned = _arc(old.at, old.heading, bend, STEP), old.turned + bend * STEP

    rise = STEP * min(max(run - STEP / 2 - aim.level_for - 1, 0) * EASING, limits.max_grade * SPARE)
    ground, low, high, clearance = land.glance(at, limits.max_cut * 0.92, limits.max_fill * 0.9)
    ground = np.minimum(np.maximum(ground, low + 1), high - 1)
    low, high = np.maximum(low, old.low - rise), np.minimum(high, old.high + rise)
    y = np.minimum(np.maximum(ground, old.y - 0.75 * rise), old.y + 0.75 * rise)
    gap = network.nearest(at)[0] if network.streets else np.full(len(at), np.inf)
    alive = (low <= high) & (abs(turned) <= aim.most_turn) & (gap >= min(0.72 * run, 3.2 + 0.42 * run, APART))
    alive &= clearance >= limits.width / 2 + 2
    alive &= abs(at - network.centre) >= min(0.7 * run, network.rim)

    # The steeper the site, the less choice there is, and the less that earthworks and the grid's edges count.
    cost = (0.09 * (y - ground) ** 2 + 0.5 * abs(y - old.y) + 0.11 * grid.off_lines(at) ** 2) * land.thrift
    cost += 0.4 * np.maximum(1 - (high - low), 0) * (run > 20)
    cost += 14 * bend**2 + 10 * (bend - old.bend) ** 2
    score = old.score + aim.worth(old.at, at, gap) - cost
    order = np.flatnonzero(alive)[np.argsort(-score[alive], kind="stable")]
    # One tip for each patch of ground and heading, so that the beam does not fill with one line.
    alike = np.round(at[order] / 2) + 1e5 * np.round((old.heading + bend * STEP)[order] / 0.3)
    kept = order[np.sort(np.unique(alike, return_index=True)[1])[:BEAM]]
    return Tips(at, old.heading + bend * STEP, y, low, high, score, bend, turned, gap, parent).take(kept)


def _close(network: Network, tips: Tips, aim: Aim) -> tuple[int, np.ndarray] | None:
    """The best tip that one arc takes squarely onto another street, and that arc."""
    gap, nearest = network.nearest(tips.at)
    goal = network.points[nearest]
    aside = np.angle((goal - tips.at) * np.exp(-1j * tips.heading))
    bend = 2 * np.sin(aside) / gap
    _, low, high = network.bounds
    rise = np.maximum(gap - network.halves[nearest] - PATCH - 3, 0) * aim.limits.max_grade
    fits = (gap <= APART + STEP) & (abs(aside) < 0.5) & (abs(bend) <= 1 / aim.radius) & network.usable[nearest]
    fits &= abs(dot(np.exp(1j * (tips.heading + 2 * aside)), network.tangents[nearest])) < np.cos(LEAST_FORK + 0.1)
    fits &= (tips.low - rise <= high[nearest]) & (tips.high + rise >= low[nearest])
    fits &= abs(goal[:, None] - network.junctions).min(axis=1) >= JUNCTIONS_APART
    fits &= abs(goal - network.centre) > network.rim
    for tip in np.flatnonzero(fits):
        length = gap[tip] / np.sinc(aside[tip] / np.pi)
        arc = _arc(tips.at[tip], tips.heading[tip], bend[tip], np.linspace(0, length, round(length) + 1)[1:-1])
        if (network.land.read(network.land.clearance, arc) >= aim.limits.width / 2 + 2).all():
            return int(tip), np.r_[arc, goal[tip]]
    return None
