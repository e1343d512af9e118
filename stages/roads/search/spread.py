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


@kernel(error_model="numpy", allocates=False)
def spread(
    ground: np.ndarray,
    price: np.ndarray,
    open_ground: np.ndarray,
    choices: np.ndarray,
    to_source: np.ndarray,
    spacing: float,
    grade: float,
    zigzag: float,
    climb_price: float,
    detour: float,
    to_pay: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> None:
    """A* from the finite nodes of `to_pay`, on past the source. Switchbacks take any slope in its rise over the grade.

    `zigzag` is what turning back adds to each metre of length that such a slope calls for.
    Barred nodes take their neighbours' cost, so that the guide stays smooth beside them, but pass it on only dearly.
    """
    rows, cols = ground.shape
    size: int = np.int64(0)  # type: ignore[assignment]  # a plain 0 would compile callees twice
    least = math.inf
    for row in range(rows):
        for col in range(cols):
            least = min(least, to_source[row, col])
            if to_pay[row, col] < math.inf:
                size = push(keys, values, size, to_pay[row, col] + to_source[row, col], row << 32 | col)
    enough, at_source = math.inf, least + spacing
    while size and keys[0] < enough:
        key, row, col = keys[0], values[0] >> 32, values[0] & 0xFFFFFFFF
        size = pop(keys, values, size)
        paid = np.float64(to_pay[row, col])
        if key > paid + to_source[row, col]:
            continue
        if to_source[row, col] <= at_source:
            enough = min(enough, detour * (key + 20 * spacing))
        for k in range(choices[row, col]):
            down, east = NEIGHBOURS[k, 0], NEIGHBOURS[k, 1]
            r, c = row + down, col + east
            if not (0 <= r < rows and 0 <= c < cols) or to_pay[r, c] <= paid:
                continue
            cost = spacing * math.sqrt(down * down + east * east)
            one, other = ((r + row) >> 1, (c + col) >> 1), ((r + row + 1) >> 1, (c + col + 1) >> 1)
            if down * east < 0:
                one, other = (one[0], other[1]), (other[0], one[1])
            middle = (ground[one] + ground[other]) / 2
            climb = (abs(ground[r, c] - middle) + abs(middle - ground[row, col])) / grade
            if climb > cost:
                cost = climb + zigzag * (climb - cost)
            cost *= (price[r, c] + price[one] + price[other] + price[row, col]) / 4
            undone = climb_price * (ground[row, col] - ground[r, c])
            cost += undone if undone > 0.0 else 0.0
            if not open_ground[r, c]:
                cost *= 2
            elif not (open_ground[row, col] and open_ground[one] and open_ground[other]):
                cost += FORD_PRICE
            if np.float32(paid + cost) < to_pay[r, c]:
                to_pay[r, c] = paid + cost
                size = push(keys, values, size, to_pay[r, c] + to_source[r, c], r << 32 | c)
