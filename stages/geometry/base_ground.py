"""The base ground, on which a level is planned and dug: the terrain's samples, joined smoothly."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline import kernel
from pipeline.stages.geometry.ground import height_at, interpolate
from pipeline.stages.model.heightfield import Heightfield


@kernel(error_model="numpy", allocates=False, inner=True)
def _cubic(a: float, b: float, c: float, d: float, t: float) -> float:
    return b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))


@kernel(error_model="numpy", allocates=False, inner=True)
def _along_row(height: np.ndarray, row: int, col: int, t: float) -> float:
    b, c = float(height[row, col]), float(height[row, col + 1])
    a = float(height[row, col - 1]) if col > 0 else 2.0 * b - c
    d = float(height[row, col + 2]) if col + 2 < height.shape[1] else 2.0 * c - b
    return _cubic(a, b, c, d, t)


@kernel(error_model="numpy", allocates=False, inner=True)
def base_height_at(height: np.ndarray, cell: float, x: float, z: float) -> float:
    """Catmull-Rom, for use inside other kernels. It reads 4 by 4 samples, and beside a void takes the triangles."""
    rows, cols = height.shape
    u, v = x / cell, z / cell
    if not (0.0 <= u <= cols - 1 and 0.0 <= v <= rows - 1):
        return np.nan
    col, row = min(int(u), cols - 2), min(int(v), rows - 2)
    b, c = _along_row(height, row, col, u - col), _along_row(height, row + 1, col, u - col)
    a = _along_row(height, row - 1, col, u - col) if row > 0 else 2.0 * b - c
    d = _along_row(height, row + 2, col, u - col) if row + 2 < rows else 2.0 * c - b
    found = _cubic(a, b, c, d, v - row)
    return height_at(height, cell, x, z) if np.isnan(found) else found


@kernel(error_model="numpy", allocates=False)
def _base_heights_at(height: np.ndarray, cols: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(cols)):
        found[i] = base_height_at(height, 1.0, cols[i], rows[i])


def base_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The base ground under points of any shape."""
    return interpolate(_base_heights_at, terrain, x, z)
