"""The one ground surface: each cell is split from (col+1, row) to (col, row+1), as Godot's collision splits it."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline import kernel
from pipeline.stages.model.heightfield import Heightfield


@kernel(error_model="numpy", allocates=False)
def height_at(height: np.ndarray, cell: float, x: float, z: float) -> float:
    """The ground at one point, for use inside other kernels. NaN off the map and over a void."""
    rows, cols = height.shape
    u, v = x / cell, z / cell
    if not (0.0 <= u <= cols - 1 and 0.0 <= v <= rows - 1):
        return np.nan
    col, row = min(int(u), cols - 2), min(int(v), rows - 2)
    u, v = u - col, v - row
    east, south = np.float64(height[row, col + 1]), np.float64(height[row + 1, col])
    if u + v <= 1.0:
        corner = np.float64(height[row, col])
        return float(corner + u * (east - corner) + v * (south - corner))
    corner = np.float64(height[row + 1, col + 1])
    return float(corner + (1.0 - u) * (south - corner) + (1.0 - v) * (east - corner))


@kernel
def _heights_at(height: np.ndarray, cell: float, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    found = np.empty(len(x))
    for i in range(len(x)):
        found[i] = height_at(height, cell, x[i], z[i])
    return found


def ground_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The ground under points of any shape."""
    xs, zs = from_origin(terrain, x, z)
    return _heights_at(terrain.height, terrain.cell, xs.flatten(), zs.flatten()).reshape(xs.shape)


def from_origin(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> tuple[np.ndarray, ...]:
    """The points as kernels take them: measured from the first sample."""
    return np.broadcast_arrays(
        np.asarray(x, dtype=np.float64) - terrain.origin[0], np.asarray(z, dtype=np.float64) - terrain.origin[1]
    )
