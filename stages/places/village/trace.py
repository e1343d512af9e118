"""Traces one street, by a beam search over arcs that keep its class's radius and can keep its grade."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.beam import STEP, TIP, narrow, spread
from pipeline.stages.places.village.land import CELL
from pipeline.stages.places.village.lattice import Grid
from pipeline.stages.places.village.network import EASING, PATCH, SPARE, Network
from pipeline.stages.places.village.plane import dot

BEAM = 14
BENDS = np.array([-1, -0.5, -0.2, 0, 0.2, 0.5, 1])  # shares of the sharpest
APART = 12.0  # m, at least, between streets that do not meet
JUNCTIONS_APART = 13.0  # m
LEAST_FORK = np.radians(58)
LOOP_WORTH = 7.0  # steps
PATIENCE = 5.0  # steps' worth by which a line may fall behind its best before it is given up


type Tips = np.ndarray  # of TIP


def fan(at: complex, headings: np.ndarray, y: float, low: float, high: float, score: np.ndarray) -> Tips:
    tips = np.zeros(len(headings), TIP)
    tips["at"], tips["heading"], tips["score"] = at, headings, score
    tips["y"], tips["low"], tips["high"] = y, low, high
    return tips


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
    history, endings, best = [tips], [], -np.inf
    for step in range(1, int(aim.longest / STEP) + 1):
        tips = _advance(network, grid, tips, aim, step * STEP)
        if not len(tips):
            break
        history.append(tips)
        scores = tips["score"].tolist()
        endings.append((scores[0], step, 0, np.empty(0)))
        may_close = aim.loops and step * STEP > APART and tips["gap"].min() <= APART + STEP
        if may_close and (loop := _close(network, tips, aim)):
            endings.append((scores[loop[0]] + LOOP_WORTH, step, *loop))
        best = max(best, scores[0], endings[-1][0])
        if scores[0] < best - PATIENCE:
            break
    for score, step, tip, closing in sorted(endings, key=lambda ending: -ending[0]):
        path = np.empty((step + 1, 1), TIP)
        for back in range(step, -1, -1):
            path[back], tip = history[back][tip], history[back]["parent"][tip]
        arcs = _arc(path["at"][:-1], path["heading"][:-1], path["bend"][1:], np.arange(1, STEP + 1))
        yield Line(np.concatenate([path["at"][0], arcs.ravel(), closing]), len(closing) > 0, score)


def _arc(at: np.ndarray, heading: np.ndarray, bend: np.ndarray, run: np.ndarray | float) -> np.ndarray:
    return at + run * np.sinc(bend * run / (2 * np.pi)) * np.exp(1j * (heading + bend * run / 2))


def _advance(network: Network, grid: Grid, tips: Tips, aim: Aim, run: float) -> Tips:
    land, limits = network.land, aim.limits
    bends = BENDS / aim.radius if run > max(aim.level_for - STEP, STEP) else np.zeros(1)
    rise = STEP * min(max(run - STEP / 2 - aim.level_for - 1, 0) * EASING, limits.max_grade * SPARE)
    digging = float(rise), limits.max_cut * 0.92, limits.max_fill * 0.9
    bounds = *digging, limits.width / 2 + 2, aim.most_turn, land.thrift, 0.4 * (run > 20)
    onward = np.empty(len(tips) * len(bends), TIP)
    onward = onward[: spread(tips, bends, land.table, land.corner, CELL, bounds, onward)]
    at = onward["at"].copy()
    onward["gap"] = gap = network.nearest(at)[0] if network.streets else np.full(len(at), np.inf)
    # The steeper the site, the less choice there is, and the less that earthworks and the grid's edges count.
    onward["score"] += aim.worth(tips["at"][onward["parent"]], at, gap) - 0.11 * land.thrift * grid.off_lines(at) ** 2
    least_gap, kept = min(0.72 * run, 3.2 + 0.42 * run, APART), np.empty(BEAM, int)
    kept = kept[: narrow(onward, least_gap, complex(network.centre), min(0.7 * run, network.rim), kept)]
    tips = onward.take(kept)
    tips["gap"] = gap[kept]
    return tips


def _close(network: Network, tips: Tips, aim: Aim) -> tuple[int, np.ndarray] | None:
    """The best tip that one arc takes squarely onto another street, and that arc."""
    at, heading = tips["at"], tips["heading"]
    gap, nearest = network.nearest(at)
    goal = network.points[nearest]
    aside = np.angle((goal - at) * np.exp(-1j * heading))
    if not (fits := (gap <= APART + STEP) & (abs(aside) < 0.5)).any():
        return None
    bend = 2 * np.sin(aside) / gap
    _, low, high = network.bounds
    rise = np.maximum(gap - network.halves[nearest] - PATCH - 3, 0) * aim.limits.max_grade
    fits &= (abs(bend) <= 1 / aim.radius) & network.usable[nearest]
    fits &= abs(dot(np.exp(1j * (heading + 2 * aside)), network.tangents[nearest])) < np.cos(LEAST_FORK + 0.1)
    fits &= (tips["low"] - rise <= high[nearest]) & (tips["high"] + rise >= low[nearest])
    fits &= abs(goal[:, None] - network.junctions).min(axis=1) >= JUNCTIONS_APART
    fits &= abs(goal - network.centre) > network.rim
    for tip in np.flatnonzero(fits):
        length = gap[tip] / np.sinc(aside[tip] / np.pi)
        arc = _arc(at[tip], heading[tip], bend[tip], np.linspace(0, length, round(length) + 1)[1:-1])
        if (network.land.read(network.land.clearance, arc) >= aim.limits.width / 2 + 2).all():
            return int(tip), np.r_[arc, goal[tip]]
    return None
