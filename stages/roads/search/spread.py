"""The cost still to pay from each node of a coarse grid, for a line that keeps to a grade."""

import math

import numpy as np

from pipeline import kernel
from pipeline.stages.roads.search.heap import pop, push

FORD_PRICE = 1e5  # m for each crossing of barred ground, which may hide a gap that the grid misses
# The nearest 16 do on gentle ground. On a slope, a line at the grade needs a finer choice of headings.
NEIGHBOURS = np.array(
    sorted(((r, c) for r in range(-4, 5) for c in range(-4, 5) if math.gcd(r, c) == 1), key=lambda to: math.hypot(*to))
)
MARGIN = 4  # nodes that the longest move spans
ZIGZAG = 0.25  # what turning back adds to each metre of length that a slope steeper than the grade calls for
GROUND, PRICE, TO_SOURCE = range(3)


def spread(
    ground: np.ndarray,
    price: np.ndarray,
    open_ground: np.ndarray,
    choices: np.ndarray,
    to_source: np.ndarray,
    to_pay: np.ndarray,
    *,
    spacing: float,
    grade: float,
    climb_price: float,
    detour: float,
) -> None:
    """A* from the finite nodes of `to_pay`, on past the source. Switchbacks take any slope in its rise over the grade.

    A node has `choices` of the `NEIGHBOURS`, and a `price` of at least 1. Barred nodes take their neighbours' cost, so
    that the guide stays smooth beside them, but pass it on only dearly.
    """
    (rows, cols), inner = np.add(ground.shape, 2 * MARGIN), np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    nodes, paid = np.zeros((rows, cols, 4)), np.full((rows, cols), -np.inf, np.float32)
    counts, barred = np.zeros((rows, cols), np.uint8), np.zeros((rows, cols), bool)
    paid[inner], counts[inner], barred[inner] = to_pay, choices, ~open_ground
    for column, values in enumerate((ground, price, to_source)):
        nodes[*inner, column] = values
    down, east = NEIGHBOURS.T
    beside = (down >> 1) * cols + (east + (down * east < 0) >> 1)  # one of the two nodes at the middle of a move
    moves = np.array([down * cols + east, beside])
    seeds = np.flatnonzero(np.isfinite(paid))
    seeds = seeds[np.argsort(first_keys := paid.flat[seeds] + nodes[..., TO_SOURCE].flat[seeds], kind="stable")]
    keys, values = np.empty(8 * ground.size), np.empty(8 * ground.size, dtype=np.int64)
    keys[: len(seeds)], values[: len(seeds)] = np.sort(first_keys), seeds
    grids = nodes.reshape(-1, 4), barred.ravel(), counts.ravel(), paid.ravel()
    limits = float(to_source.min() + spacing), float(detour), 20.0 * spacing, 1 / grade, float(climb_price)
    runs = spacing * np.sqrt(down * down + east * east)
    _spread(*grids, moves, runs, np.empty(len(runs) + 1, np.uint8), *limits, keys, values, len(seeds))
    to_pay[:] = paid[inner]


@kernel(error_model="numpy", allocates=False)
def _spread(
    nodes: np.ndarray,
    barred: np.ndarray,
    choices: np.ndarray,
    to_pay: np.ndarray,
    moves: np.ndarray,
    runs: np.ndarray,
    hopeful: np.ndarray,
    at_source: float,
    detour: float,
    slack: float,
    run_a_rise: float,
    climb_price: float,
    keys: np.ndarray,
    values: np.ndarray,
    size: int,
) -> None:
    enough = math.inf
    while size and keys[0] < enough:
        key, node = keys[0], np.uint32(values[0])
        size = pop(keys, values, size)
        paid, here = np.float64(to_pay[node]), nodes[node, GROUND]
        if key > paid + nodes[node, TO_SOURCE]:
            continue
        if nodes[node, TO_SOURCE] <= at_source:
            enough = min(enough, detour * (key + slack))
        # Few moves can gain anything. They are picked out with no branch, since the processor cannot foresee which.
        count = 0
        for k in range(choices[node]):
            to = np.uint32(node + moves[0, k])
            climb = abs(nodes[to, GROUND] - here) * run_a_rise
            hopeful[np.uint32(count)] = k
            count += to_pay[to] > paid + max(runs[k], climb + ZIGZAG * (climb - runs[k]))
        for each in range(count):
            move = hopeful[each]
            to, one = np.uint32(node + moves[0, move]), np.uint32(node + moves[1, move])
            other = np.uint32(node + moves[0, move] - moves[1, move])
            middle = (nodes[one, GROUND] + nodes[other, GROUND]) / 2
            climb = (abs(nodes[to, GROUND] - middle) + abs(middle - here)) * run_a_rise
            cost = max(runs[move], climb + ZIGZAG * (climb - runs[move]))
            cost *= (nodes[to, PRICE] + nodes[one, PRICE] + nodes[other, PRICE] + nodes[node, PRICE]) / 4
            cost += max(0.0, climb_price * (here - nodes[to, GROUND]))
            if barred[to]:
                cost *= 2
            elif barred[node] | barred[one] | barred[other]:
                cost += FORD_PRICE
            if np.float32(paid + cost) < to_pay[to]:
                to_pay[to] = paid + cost
                size = push(keys, values, size, to_pay[to] + nodes[to, TO_SOURCE], np.int64(to))  # type: ignore[arg-type]
