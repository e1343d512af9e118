"""Which two ends to pair, judged by the search's own coarse guide to the cost of a deck."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.shape import Rectangles
from pipeline.stages.deck.solids import plan_lengths
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.deck.ends import THRESHOLD, Ends, Terminal
from pipeline.stages.roads.search.guide import FINEST, obstacle_table, survey
from pipeline.stages.roads.search.spread import FORD_PRICE
from pipeline.stages.roads.way.clearance import outline
from pipeline.stages.roads.way.land import Land
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point, Search

RUN_OUT = np.arange(0.0, 13.0, 2.0)  # m off each end on which the ground is judged
SLACK = 400.0  # m; junctions this much further from the plinth than the nearest are still looked at
NODES = 16_000  # of the guide, at most
LEADS = np.array([1.0, 2.0, 3.0])  # nodes out from an end at which the guide is read, clear of the wall behind it
CRAMPED_PRICE = 120.0  # m of spur that is sooner laid than use an end with no room to turn in front of it
ROOM = 4.0  # curve radii between two ends, for the bends that bring them into line


@dataclass(frozen=True)
class Barred:
    """What a deck keeps off."""

    areas: list[Area]
    lines: list[Line]

    def and_(self, terminal: Terminal) -> Barred:
        return self if terminal.ground is None else Barred([*self.areas, terminal.ground], self.lines)


def best_pairs(
    terrain: Heightfield, start: Terminal, goal: Terminal, barred: Barred, search: Search, via: Sequence[Point]
) -> Iterator[tuple[Ends, Ends]]:
    """Pairs of ends, the most promising first. Each pair differs from those before it at both ends if it can."""
    starts, goals, barred = start.ends, goal.ends, barred.and_(start)
    if goal.ground is None:
        nearness = np.linalg.norm(starts.at[:, None] - goals.at, axis=2).min(axis=0) + goals.price
        aim = goals.at[nearness.argmin(), ::2] + 2 * search.radius * goals.outward[nearness.argmin()]
    else:
        aim = np.array(goal.ground.center or goal.ground.shape.centroid.coords[0])
    aim = np.array(via[0]) if len(via) else aim
    away = np.hypot(*(starts.at[:, ::2] - aim).T)
    starts = starts[away + starts.price <= 1.5 * (away + starts.price).min() + SLACK]
    start_cost = _prices(terrain, aim, np.zeros(2), starts, barred, search)
    tried = np.zeros(len(goals.index))
    room = ROOM * search.radius
    # Neighbours may have no two ends with that much room between them.
    least = min(room, np.linalg.norm(starts.at[:, None] - goals.at, axis=2).max() / 3)
    while start_cost.min() < FORD_PRICE:
        first = starts[int(start_cost.argmin())]
        near = np.linalg.norm(starts.at - first.at, axis=1) < least
        start_cost[near & (starts.outward @ first.outward > 0)] = np.inf
        source, outward = (np.array(via[-1]), np.zeros(2)) if len(via) else (first.at[::2], first.outward)
        goal_cost = _prices(terrain, source, outward, goals, barred.and_(goal), search) + tried
        goal_cost[np.linalg.norm(goals.at - first.at, axis=1) < least] = np.inf
        if goal_cost.min() < FORD_PRICE:
            last = goals[int(goal_cost.argmin())]
            tried[np.linalg.norm(goals.at - last.at, axis=1) < least] += CRAMPED_PRICE
            yield first, last


def with_run_out(terrain: Heightfield, ends: Ends, areas: list[Area], search: Search) -> Ends:
    """The ends off which a deck can run straight out: over free ground that is neither too high nor too far down."""
    if not len(ends.index):
        return ends
    deck = search.pieces.deck
    land = Land(terrain, [area.grown(deck.width) for area in (*areas, *search.keep_out)])
    past = ends.at + np.insert(ends.outward, 1, 0.0, axis=1) * THRESHOLD
    lines = [np.vstack([lead, at, end]) for lead, at, end in zip(ends.leads, ends.at, past, strict=True)]
    owner = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
    first, last = (np.concatenate([line[part] for line in lines]) for part in (np.s_[:-1], np.s_[1:]))
    buried = np.zeros(len(lines), dtype=bool)
    buried[owner[_buried(terrain, first, last, search)]] = True
    # A line's first joint is the way's own, which may stand beside the plots.
    further = np.r_[False, owner[1:] == owner[:-1]]
    buried[owner[further & np.isnan(land.for_way(last[:, ::2]))]] = True
    clear = ends.at[:, 1:2] - land.for_way(ends.at[:, None, ::2] + ends.outward[:, None] * RUN_OUT[:, None])
    return ends[~buried & ((clear > -search.grade * RUN_OUT / 2) & (clear < 0.9 * search.max_height)).all(axis=1)]


def _buried(terrain: Heightfield, first: np.ndarray, last: np.ndarray, search: Search) -> np.ndarray:
    """Whether a piece from each `first` to its `last` would meet the ground or a void."""
    rules, steps = search.pieces.rules, last - first
    runs = plan_lengths(steps)
    half = np.full(len(runs), search.pieces.deck.width / 2 + rules.margin)
    pieces = Rectangles(np.arange(len(runs)), first[:, ::2], steps[:, ::2] / runs[:, None], 0 * runs, runs, half)
    under = outline(terrain, pieces, river=rules.river)
    piece, buried = under.rectangle, under.void.copy()
    buried[piece[under.height >= first[piece, 1] + steps[piece, 1] * under.along / runs[piece]]] = True
    return buried


def _prices(
    terrain: Heightfield, source: np.ndarray, outward: np.ndarray, ends: Ends, barred: Barred, search: Search
) -> np.ndarray:
    """The rough cost of a deck from `source` to each end. A road is a wall on the guide, so its two sides differ."""
    room = 1.2 * np.abs(ends.at[:, ::2] - source).max() + 3 * ROOM * search.radius
    spacing = max(FINEST, 2 * room / math.sqrt(NODES), terrain.cell / 4)
    extent = terrain.extent
    stops = np.clip([source + spacing * LEADS[1] * outward] * 2, 0, extent)
    obstacles = obstacle_table(terrain, stops, [*barred.areas, *search.keep_out], barred.lines, search)
    obstacles[2:, -1] = np.maximum(obstacles[2:, -1], 0.7 * spacing)
    guide = survey(
        terrain, stops, obstacles, search, room=room, nodes=NODES * np.minimum(extent / (2 * room), 1).prod()
    )
    land, front = guide.land, np.clip(ends.at[:, ::2] + spacing * LEADS[:, None, None] * ends.outward, 0, extent)
    node = np.rint((front - (land.west, land.north)) / land.spacing).astype(int)
    col, row = np.moveaxis(np.clip(node, 0, np.array(land.near.shape[::-1]) - 1), -1, 0)
    # The dearest, since the further ones may lie beyond another stretch of the way.
    to_pay = guide.to_pay[0, row, col].max(axis=0)
    climb = np.nan_to_num(np.abs(ends.at[:, 1] - ground_at(terrain, *front[0].T)) / search.grade, nan=FORD_PRICE)
    return to_pay + ends.price + climb + CRAMPED_PRICE * land.near[row[-1], col[-1]]
