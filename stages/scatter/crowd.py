"""What earlier layers have planted, as discs that later ones keep out of."""

import numpy as np

from pipeline import kernel

NONE = -1


@kernel(allocates=False)
def _chain(cells: np.ndarray, heads: np.ndarray, after: np.ndarray) -> None:
    for index in range(len(cells)):
        after[index] = heads[cells[index, 1], cells[index, 0]]
        heads[cells[index, 1], cells[index, 0]] = index


@kernel(allocates=False)
def _mark(
    points: np.ndarray, cells: np.ndarray, discs: np.ndarray, heads: np.ndarray, after: np.ndarray, free: np.ndarray
) -> None:
    for index in range(len(points)):
        for row in range(cells[index, 1] - 1, cells[index, 1] + 2):
            for col in range(cells[index, 0] - 1, cells[index, 0] + 2):
                other = heads[row, col]
                while other != NONE and free[index]:
                    east, south = points[index, 0] - discs[other, 0], points[index, 1] - discs[other, 1]
                    free[index] = east * east + south * south >= discs[other, 2] ** 2
                    other = after[other]


class Crowd:
    """`discs` are (x, z, radius). It answers for points in a `box` of (west, north, east, south)."""

    def __init__(self, discs: np.ndarray, box: np.ndarray) -> None:
        area = np.prod(box[2:] - box[:2])
        self._cell = max(discs[:, 2].max(initial=0.0), np.sqrt(area / (len(discs) + 1)) / 2)
        self._corner = box[:2] - 2 * self._cell
        cols, rows = self._cells(box[2:]) + 3
        cells = self._cells(discs[:, :2])
        near = ((cells >= 0) & (cells < [cols, rows])).all(axis=1)
        self._discs, self._heads, self._after = discs[near], np.full((rows, cols), NONE), np.empty(near.sum(), np.int64)
        _chain(cells[near], self._heads, self._after)

    def is_free(self, points: np.ndarray) -> np.ndarray:
        free = np.ones(len(points), bool)
        _mark(points, self._cells(points), self._discs, self._heads, self._after, free)
        return free

    def _cells(self, points: np.ndarray) -> np.ndarray:
        return np.floor((points - self._corner) / self._cell).astype(np.int64)
