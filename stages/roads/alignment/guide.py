"""The cost still to pay from each node of a coarse grid, with the hill on a road's left or on its right.

A road on a slope cannot turn back just anywhere, so a guide that ignored its direction would lead it into dead ends.
"""

import math

import numpy as np

from pipeline import kernel
from pipeline.stages.roads.search.heap import pop, push
from pipeline.stages.roads.search.spread import NEIGHBOURS

# A node's columns. UP is the way uphill, HAIRPIN the price of turning back, and ZIGZAG what each metre costs more that
# a slope steeper than the grade calls for. BARRED is the price of getting past it, if it is.
# It has MOVES of the NEIGHBOURS.
GROUND, PRICE, UP_X, UP_Z, HAIRPIN, ZIGZAG, BARRED, MOVES, COLUMNS = range(9)
RUNS = np.hypot(*NEIGHBOURS.T)
NEAREST = 16  # of the NEIGHBOURS, which do on gentle ground


@kernel(error_model="numpy", allocates=False, inline="always")
def hand(nodes: np.ndarray, row: int, col: int, dx: float, dz: float) -> int:
    """0 or 1, for the side on which a road with this heading has the hill."""
    return int(dx * nodes[row, col, UP_Z] > dz * nodes[row, col, UP_X])


@kernel(error_model="numpy", allocates=False, inline="always")
def _leaps(nodes: np.ndarray, row: int, col: int, down: int, east: int) -> bool:
    """Whether a long move from this node passes a barred one."""
    count, barred = max(abs(down), abs(east)), 0.0
    for i in range(1, count):
        barred += nodes[row + down * i // count, col + east * i // count, BARRED]
        barred += nodes[row - -down * i // count, col - -east * i // count, BARRED]
    return barred > 0.0


@kernel(error_model="numpy", allocates=False)
def spread_by_hand(
    nodes: np.ndarray,
    spacing: float,
    grade: float,
    climb_price: float,
    to_pay: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> None:
    """Dijkstra from the finite entries of `to_pay[row, col, hand]`. Barred nodes pass a cost on only dearly."""
    rows, cols = nodes.shape[:2]
    size: int = np.int64(0)  # type: ignore[assignment]  # a plain 0 would compile callees twice
    for row in range(rows):
        for col in range(cols):
            for side in range(2):
                if to_pay[row, col, side] < math.inf:
                    size = push(keys, values, size, to_pay[row, col, side], row << 32 | col << 1 | side)
    while size:
        paid, row, col, side = keys[0], values[0] >> 32, values[0] >> 1 & 0x7FFFFFFF, values[0] & 1
        size = pop(keys, values, size)
        if paid > to_pay[row, col, side]:
            continue
        turned = paid + nodes[row, col, HAIRPIN]
        both = turned == paid
        if turned < to_pay[row, col, 1 - side] or both:
            to_pay[row, col, 1 - side] = turned
            if not both:
                size = push(keys, values, size, turned, row << 32 | col << 1 | 1 - side)
        here = nodes[row, col, GROUND]
        for k in range(int(nodes[row, col, MOVES])):
            down, east = NEIGHBOURS[k, 0], NEIGHBOURS[k, 1]
            r, c = row - down, col - east
            if not (0 <= r < rows and 0 <= c < cols and (both or hand(nodes, row, col, east, down) == side)):
                continue
            cost = spacing * RUNS[k]
            # The longer moves serve only to find the grade.
            if k >= NEAREST and abs(nodes[r, c, GROUND] - here) > 2 * grade * cost:
                continue
            before = hand(nodes, r, c, east, down) if nodes[r, c, HAIRPIN] else 0
            if to_pay[r, c, before] <= paid + cost:
                continue
            # The two nodes beside the middle of the move.
            r1, r2, c1 = (r + row) >> 1, (r + row + 1) >> 1, (c + col + (down * east > 0)) >> 1
            c2 = c + col - c1
            middle = (nodes[r1, c1, GROUND] + nodes[r2, c2, GROUND]) / 2
            climb = (abs(nodes[r, c, GROUND] - middle) + abs(middle - here)) / grade
            if climb > cost:
                cost = climb + nodes[r1, c1, ZIGZAG] * (climb - cost)
            cost *= (nodes[r, c, PRICE] + nodes[r1, c1, PRICE] + nodes[r2, c2, PRICE] + nodes[row, col, PRICE]) / 4
            undone = climb_price * (nodes[r, c, GROUND] - here)
            cost += undone if undone > 0.0 else 0.0
            if nodes[r, c, BARRED]:
                cost *= 2
            else:
                cost += max(nodes[row, col, BARRED], nodes[r1, c1, BARRED], nodes[r2, c2, BARRED])
            if paid + cost < to_pay[r, c, before] and not (k >= NEAREST and _leaps(nodes, r, c, down, east)):
                to_pay[r, c, before] = paid + cost
                size = push(keys, values, size, paid + cost, r << 32 | c << 1 | before)


@kernel(error_model="numpy", allocates=False)
def still_to_pay(nodes: np.ndarray, to_pay: np.ndarray, u: float, v: float, angle: float) -> float:
    """At column `u` and row `v`. By a barrier a node may lie beyond it, so none undercuts the nearest open one."""
    col, row, dx, dz = int(u), int(v), math.sin(angle), math.cos(angle)
    least, nearest, hemmed, total = 0.0, -1.0, False, 0.0
    for corner in range(4):
        r, c = row + (corner >> 1), col + (corner & 1)
        weight = (1 - abs(u - c)) * (1 - abs(v - r))
        hemmed |= nodes[r, c, BARRED] > 0
        if not nodes[r, c, BARRED] and weight > nearest:
            least, nearest = to_pay[r, c, hand(nodes, r, c, dx, dz)], weight
    for corner in range(4):
        r, c = row + (corner >> 1), col + (corner & 1)
        cost = max(to_pay[r, c, hand(nodes, r, c, dx, dz)], least if hemmed else 0.0)
        total += (1 - abs(u - c)) * (1 - abs(v - r)) * cost
    return total
