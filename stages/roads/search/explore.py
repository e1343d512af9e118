"""Weighted A* over position and heading, with the deck's range of heights in the label."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline import kernel
from pipeline.stages.roads.search.guide import Guide
from pipeline.stages.roads.search.heap import pop, push
from pipeline.stages.roads.search.moves import (
    FOLLOW,
    HAIRPINS,
    HEADINGS,
    MOST_STEPS,
    MOVES,
    NOTCH,
    REACHES,
    blocks_a_stop,
    landing_steps,
    lay_move,
    price_of_turns,
)
from pipeline.stages.roads.search.steps import (
    COLUMNS,
    COST,
    DX,
    DZ,
    FLOOR,
    HIGH,
    LOW,
    OWED,
    STRICT,
    Land,
    X,
    Z,
    crowds,
    distance,
    walk,
)
from pipeline.stages.roads.way.request import Search

DEEPEST = 1 << 17  # steps in one line
PARENT, DEPTH, LEG, AREA = 0, 1, 2, 3  # a node's links; AREA is where its visits are counted


@dataclass(frozen=True)
class Effort:
    """How hard one attempt tries."""

    poses: int
    greed: float  # the weight on the guide
    stride: float  # m; the shortest step
    boredom: float  # m of cost for each pose already tried nearby, which drives the search out of dead ends


@dataclass(frozen=True)
class Explored:
    """`steps` leads from a seed to the goal if the search `arrived`, and else as near to it as the search came."""

    arrived: bool
    steps: np.ndarray
    tried: np.ndarray


def explore(
    guide: Guide,
    seeds: np.ndarray,
    waypoints: np.ndarray,
    goal: np.ndarray,
    search: Search,
    effort: Effort,
) -> Explored:
    """Search from the states `seeds` through the waypoints to the state `goal`.

    The goal faces back along the line, or has no heading if any will do.
    """
    land = guide.land
    gentle = max(2.0, min(8.0, land.cell / 4))
    strides = np.where(guide.slope > 0.7, 1.0, np.where(guide.slope > land.grade, min(gentle, 2.0), gentle))
    nodes = np.empty((effort.poses + len(seeds) + MOST_STEPS, COLUMNS))
    links = np.empty((len(nodes), 4), dtype=np.int64)
    nodes[: len(seeds)], links[: len(seeds)] = seeds, (-1, 0, 0, 0)
    depth = min(DEEPEST, len(nodes)) + 2 * MOST_STEPS
    count, node, arrived = _explore(
        land,
        guide.to_pay,
        strides * effort.stride,
        (guide.slope < land.grade * 0.8) & ~land.near,
        np.vstack([waypoints, goal[[X, Z]]]),
        goal,
        landing_steps(search),
        float(search.hairpin_price),
        effort.greed,
        effort.boredom,
        nodes,
        links,
        len(seeds),
        np.empty((depth, COLUMNS)),
        np.empty(depth, dtype=np.int32),
        np.zeros(1 << (8 * len(nodes)).bit_length(), dtype=np.uint8),
        np.zeros(1 << 18, dtype=np.int32),
        np.empty(5 * len(nodes)),
        np.empty(5 * len(nodes), dtype=np.int64),
    )
    line = [node]
    while links[line[-1], PARENT] >= 0:
        line.append(links[line[-1], PARENT])
    return Explored(arrived, nodes[line[::-1]], nodes[:count, [X, Z]])


@kernel(error_model="numpy", allocates=False, inner=True)
def _slot(a: int, b: int, c: int) -> int:
    """A hash. Two poses that share a slot lose the search one of them, which costs little and breaks no rule."""
    mixed = (a * 73856093 + b * 19349669 + c * 83492791) * 0x2545F4914F6CDD1D
    return (mixed >> 30) & 0x1FFFFFFF


@kernel(error_model="numpy", allocates=False)
def _explore(
    land: Land,
    to_pay: np.ndarray,
    strides: np.ndarray,
    easy: np.ndarray,
    stops: np.ndarray,
    goal: np.ndarray,
    landing: np.ndarray,
    hairpin_price: float,
    greed: float,
    boredom: float,
    nodes: np.ndarray,
    links: np.ndarray,
    seeds: int,
    rows: np.ndarray,
    line: np.ndarray,
    closed: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> tuple[int, int, bool]:
    """Returns the count of nodes, the best one, and whether that one is at the goal.

    The heap holds moves, not nodes, each packed as slot, level of boredom, node and move; a move is walked again when
    it is taken. `rows` holds the line to the node in hand, so that a new step can be checked against all behind it.
    """
    size: int = np.int64(0)  # type: ignore[assignment]  # a plain 0 would compile callees twice
    count, best, nearest, held = seeds, 0, math.inf, -1
    legs, bits = len(stops), 8 * len(closed) - 1
    for seed in range(seeds):
        size = push(keys, values, size, 0.0, seed << 4 | MOVES)
    while size and count < len(nodes) - MOST_STEPS:
        key, entry = keys[0], values[0]
        slot, level, node, taken = entry >> 33, entry >> 28 & 31, entry >> 4 & 0xFFFFFF, entry & 15
        size = pop(keys, values, size)
        if taken < REACHES:
            if closed[slot >> 3] >> (slot & 7) & 1:
                continue
            # Where the visits have doubled since the move was queued, it goes back in the queue.
            now = level
            while visits[links[node, AREA]] >= 8 << now:
                now += 1
            if now > level:
                key += boredom * ((8 << now) - (8 << level))
                size = push(keys, values, size, key, entry + (now - level << 28))
                continue
        at, leg, ancestor = links[node, DEPTH], links[node, LEG], node
        while ancestor >= 0 and (links[ancestor, DEPTH] > held or line[links[ancestor, DEPTH]] != ancestor):
            depth = links[ancestor, DEPTH]
            line[depth] = ancestor
            for column in range(COLUMNS):
                rows[depth, column] = nodes[ancestor, column]
            ancestor = links[ancestor, PARENT]
        held = at

        # First the move that was taken, then every move from where it leads.
        for attempt in range(0 if taken == MOVES else -1, MOVES):
            move = taken if attempt < 0 else attempt
            x, z, last_leg = rows[at, X], rows[at, Z], leg == legs - 1
            row, col = int((z - land.north) / land.spacing + 0.5), int((x - land.west) / land.spacing + 0.5)
            stride = strides[row, col]
            if easy[row, col] and attempt >= FOLLOW and move < REACHES:
                continue
            reach = 5 * land.radius + 2 * land.spacing + stride
            if move >= REACHES and distance(stops[leg, 0] - x, stops[leg, 1] - z) > reach:
                break
            dx, dz = (-goal[DX], -goal[DZ]) if last_leg else (0.0, 0.0)
            end = lay_move(rows, at, move, stride, land, landing, stops[leg, 0], stops[leg, 1], dx, dz)
            if end == at or end >= len(rows) - MOST_STEPS or not walk(land, rows, at + 1, end, STRICT):
                continue
            arrives = move >= REACHES and last_leg
            if arrives and (rows[end, LOW] > goal[HIGH] or rows[end, HIGH] < goal[LOW]):
                continue
            if move < REACHES and blocks_a_stop(rows, end, stops, leg, 3 * land.apart):
                continue
            rows[end, COST] += hairpin_price if HAIRPINS <= move < REACHES else price_of_turns(land, rows, at, end)
            next_leg = leg + (move >= REACHES and not last_leg)
            x, z = rows[end, X], rows[end, Z]
            u, v = (x - land.west) / land.spacing, (z - land.north) / land.spacing
            col, row = int(u), int(v)
            square = 0.7 * strides[int(v + 0.5), int(u + 0.5)]
            u, v = u - col, v - row
            left = (1 - v) * ((1 - u) * to_pay[next_leg, row, col] + u * to_pay[next_leg, row, col + 1])
            left += v * ((1 - u) * to_pay[next_leg, row + 1, col] + u * to_pay[next_leg, row + 1, col + 1])

            if attempt >= 0:
                if not left < math.inf:
                    continue
                aloft = rows[end, LOW] - rows[end, FLOOR] + rows[end, OWED]
                heading = int((math.atan2(rows[end, DX], rows[end, DZ]) + 7.0) / NOTCH) % HEADINGS
                label = (next_leg * 8 + min(7, int(3 * aloft / land.ceiling))) * HEADINGS + heading
                slot = _slot(int(x / square), int(z / square), label) & bits
                if move >= REACHES or not closed[slot >> 3] >> (slot & 7) & 1:
                    key = rows[end, COST] + greed * (left + aloft / land.grade)
                    key = rows[end, COST] - 1e4 if arrives else key
                    size = push(keys, values, size, key, slot << 33 | node << 4 | move)
                continue

            crowded = False
            for i in range(at + 1, end + 1):
                crowded = crowded or crowds(land.apart, rows, i, rows, i - 1, 0.0)
            if crowded:
                break
            closed[slot >> 3] |= 1 << (slot & 7)
            area = _slot(int(x / square / 6), int(z / square / 6), next_leg) & (len(visits) - 1)
            visits[area] += 1
            for i in range(at + 1, end + 1):
                for column in range(COLUMNS):
                    nodes[count, column] = rows[i, column]
                links[count, PARENT], links[count, DEPTH], links[count, LEG] = node, i, next_leg
                links[count, AREA] = area
                line[i] = node = count
                count += 1
            if arrives:
                return count, node, True
            if left < nearest:
                best, nearest = node, left
            at, held, leg = end, end, next_leg
    return count, best, False
