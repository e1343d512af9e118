"""The nearest of a set of points. A village asks some thousands of small questions, too small for a k-d tree's call."""

import math

import numpy as np

from pipeline import kernel

CELL = 4.0  # m
FAR = 1e9  # m


class Nearby:
    """Points sorted into square cells, row by row."""

    def __init__(self, points: np.ndarray) -> None:
        self._corner = complex(points.real.min(), points.imag.min())
        within = (points - self._corner) / CELL
        col, row = within.real.astype(int), within.imag.astype(int)
        self._cols = int(col.max()) + 1
        cells = row * self._cols + col
        self._order = cells.argsort(kind="stable")
        self._points = points[self._order]
        self._starts = np.zeros((row.max() + 1) * self._cols + 1, int)
        np.bincount(cells, minlength=len(self._starts) - 1).cumsum(out=self._starts[1:])

    def nearest(self, points: np.ndarray | complex, most: float = FAR) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest point, and its index. Past `most`, the distance is infinite."""
        asked = np.array(points, dtype=complex, order="C")
        gaps, found = np.empty(asked.shape), np.empty(asked.shape, int)
        _search(
            self._points,
            self._starts,
            self._corner,
            self._cols,
            asked.ravel(),
            float(most),
            gaps.ravel(),
            found.ravel(),
        )
        return gaps[()], self._order[found]


@kernel(error_model="numpy", allocates=False)
def _search(
    points: np.ndarray,
    starts: np.ndarray,
    corner: complex,
    cols: int,
    asked: np.ndarray,
    most: float,
    gaps: np.ndarray,
    found: np.ndarray,
) -> None:
    """Looks in a square round each point, and then in a larger one until nothing outside it can be nearer."""
    rows = (len(starts) - 1) // cols
    for i in range(len(asked)):
        at, least, best, reach = asked[i], math.inf, 0, CELL / 2
        x, z = (at.real - corner.real) / CELL, (at.imag - corner.imag) / CELL
        while x == x and z == z:
            cells = reach / CELL
            west, east = int(min(max(x - cells, 0.0), cols)), int(min(max(x + cells + 1, 0.0), cols))
            for row in range(int(min(max(z - cells, 0.0), rows)), int(min(max(z + cells + 1, 0.0), rows))):
                for other in range(starts[row * cols + west], starts[row * cols + east]):
                    away = points[other] - at
                    squared = away.real * away.real + away.imag * away.imag
                    if squared < least:
                        least, best = squared, other
            if math.sqrt(least) <= reach or reach >= most:
                break
            reach = min(2 * reach, math.sqrt(least))
        gaps[i], found[i] = math.sqrt(least) if least <= most * most else math.inf, best
