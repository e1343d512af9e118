"""Distances to a goal from every cell."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline import kernel
from pipeline.stages.city.cells import Cell, Flags, passable
from pipeline.stages.geometry.breadth_first import NO_WAY, flood


def distances(cells: ArrayLike, goal: Cell, mask: int, *, diagonal: bool = False, width: int = 1) -> NDArray:
    """Steps over four neighbours from each cell to the goal (col, row), and -1 where there is no way.

    With `diagonal`, lengths over eight neighbours: a diagonal costs √2 and needs both side cells open.
    A mover `width` cells square stands by its north-west cell.
    """
    cells = np.asarray(cells)
    if cells.ndim != 2 or cells.dtype.kind not in "iub":
        raise ValueError(f"expected a 2-D array of integers, got {cells.ndim}-D {cells.dtype}")
    col, row = map(int, goal)
    rows, cols = cells.shape
    if not (0 <= col < cols and 0 <= row < rows):
        raise ValueError(f"expected a goal (col, row) within {cols} columns and {rows} rows, got ({col}, {row})")
    free = passable(cells, mask, width)
    if not diagonal:
        return steps_to(free, np.array([row * cols + col]))
    padded = np.zeros((rows + 2, cols + 2), bool)
    padded[1:-1, 1:-1] = free
    lengths = np.full(padded.shape, float(NO_WAY))
    if free[row, col]:
        _octile(padded.ravel(), cols + 2, (row + 1) * (cols + 2) + col + 1, lengths.ravel())
    return lengths[1:-1, 1:-1]


def steps_to(free: Flags, goals: NDArray[np.integer]) -> NDArray[np.int32]:
    """Steps over the free cells to the nearest of the goals, which are distinct flat indices."""
    rows, cols = free.shape
    # One blocked column pads both sides. Rows an odd number of cache lines long keep a front out of one cache set.
    stride = ((cols + 16) // 16 | 1) * 16
    marks = np.zeros((rows + 2, stride), np.int8)
    marks[1:-1, :cols] = free
    steps = np.invert(marks, out=marks).astype(np.int32)  # NO_WAY where blocked, UNSEEN where free
    padded_goals = goals + (goals // cols) * (stride - cols) + stride
    flood(steps.ravel(), int(np.count_nonzero(free)), padded_goals, np.array([[-1, 1, -stride, stride]], np.int32))
    return steps[1:-1, :cols]


@kernel
def _octile(free: Flags, stride: int, goal: int, lengths: NDArray[np.float64]) -> None:
    """Dijkstra's search. With only two costs, a plain queue for each stays sorted, so it needs no heap."""
    queues = np.empty((2, len(free)), np.int32)
    done = np.zeros(len(free), np.bool_)
    heads, tails = np.zeros(2, np.int64), np.zeros(2, np.int64)
    queues[0, 0], tails[0], lengths[goal] = goal, 1, 0.0
    while True:
        cell = -1
        for slant in range(2):
            while heads[slant] < tails[slant] and done[queues[slant, heads[slant]]]:
                heads[slant] += 1
            if heads[slant] < tails[slant] and (cell < 0 or lengths[queues[slant, heads[slant]]] < lengths[cell]):
                cell = queues[slant, heads[slant]]
        if cell < 0:
            return
        done[cell] = True
        for down in range(-1, 2):
            for across in range(-1, 2):
                neighbour = cell + down * stride + across
                if free[neighbour] and not done[neighbour] and free[cell + across] and free[cell + down * stride]:
                    slant = abs(down * across)
                    length = lengths[cell] + (math.sqrt(2.0) if slant else 1.0)
                    if lengths[neighbour] < 0 or length < lengths[neighbour]:
                        lengths[neighbour] = length
                        queues[slant, tails[slant]] = neighbour
                        tails[slant] += 1
