"""The one ground surface: each cell is split from (col+1, row) to (col, row+1), as Godot's collision splits it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline import Tiled, kernel
from pipeline.stages.model.heightfield import Heightfield

MOST_READ_WHOLE = 4097**2  # samples; up to here one array is quicker than a look-up by tile
REACH = 2  # samples from a point's own that a surface may read


@kernel(error_model="numpy", allocates=False)
def height_at(height: np.ndarray, cell: float, x: float, z: float) -> float:
    """The ground at one point, for use inside other kernels. NaN off the map and over a void."""
    rows, cols = height.shape
    u, v = x / cell, z / cell
    if not (0.0 <= u <= cols - 1 and 0.0 <= v <= rows - 1):
        return np.nan
    col, row = np.uint32(min(int(u), cols - 2)), np.uint32(min(int(v), rows - 2))  # unsigned, to index quickly
    u, v = u - col, v - row
    east, south = np.float64(height[row, col + 1]), np.float64(height[row + 1, col])
    if u + v <= 1.0:
        corner = np.float64(height[row, col])
        return float(corner + u * (east - corner) + v * (south - corner))
    corner = np.float64(height[row + 1, col + 1])
    return float(corner + (1.0 - u) * (south - corner) + (1.0 - v) * (east - corner))


@kernel(error_model="numpy", allocates=False)
def _heights_at(height: np.ndarray, cols: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(cols)):
        found[i] = height_at(height, 1.0, cols[i], rows[i])


def ground_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The ground under points of any shape."""
    return interpolate(_heights_at, terrain, x, z)


def interpolate(surface: Callable[..., None], terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """What `surface(height, cols, rows, found)` finds at these points. Of a large map it reads their tiles."""
    xs, zs = from_origin(terrain, x, z)
    cols, rows = xs.flatten() / terrain.cell, zs.flatten() / terrain.cell
    height, found = vars(terrain)["height"], np.full(len(cols), np.nan)
    if not isinstance(height, Tiled) or height.is_read or not is_large(terrain):
        surface(terrain.height, cols, rows, found)
        return found.reshape(xs.shape)
    on_map = np.flatnonzero((cols >= 0) & (cols <= height.shape[1] - 1) & (rows >= 0) & (rows <= height.shape[0] - 1))
    for group in height.group(rows[on_map].astype(int), cols[on_map].astype(int)).values():
        across, down = cols[on_map[group]], rows[on_map[group]]
        top, left = max(int(down.min()) - REACH, 0), max(int(across.min()) - REACH, 0)
        near = height[top : int(down.max()) + REACH + 1, left : int(across.max()) + REACH + 1]
        near.flags.writeable = False  # one type, so one compilation
        surface(near, across - left, down - top, part := np.empty(len(group)))
        found[on_map[group]] = part
    return found.reshape(xs.shape)


def is_large(terrain: Heightfield) -> bool:
    return math.prod(terrain.shape) > MOST_READ_WHOLE


def window_around(terrain: Heightfield, low: ArrayLike, high: ArrayLike) -> tuple[slice, slice]:
    """The rows and columns for a kernel that reads within a rectangle of (x, z). Of a small map, they are all."""
    if not is_large(terrain):
        return slice(0, terrain.shape[0]), slice(0, terrain.shape[1])
    sides = np.array(terrain.shape[::-1])
    first, last = np.clip((np.array([low, high]) - terrain.origin) / terrain.cell, 0, sides - 1).astype(int)
    (left, top), (right, bottom) = np.clip([first - REACH, last + REACH + 1], 0, sides).tolist()
    return slice(top, bottom), slice(left, right)


def held(terrain: Heightfield, name: str, rows: slice, cols: slice, step: int = 1) -> Any:
    """Every nth sample of one of its arrays in a `window_around`, read-only. None if it has no such array."""
    if vars(terrain)[name] is None or not is_large(terrain):
        return getattr(terrain, name)
    values = terrain.tiled(name)[rows.start : rows.stop : step, cols.start : cols.stop : step]
    values.flags.writeable = False
    return values


def held_around(terrain: Heightfield, low: ArrayLike, high: ArrayLike) -> Heightfield:
    """The heights and rivers in a `window_around`."""
    if not is_large(terrain):
        return terrain
    rows, cols = window_around(terrain, low, high)
    origin = terrain.origin[0] + cols.start * terrain.cell, terrain.origin[1] + rows.start * terrain.cell
    height, river = (held(terrain, name, rows, cols) for name in ("height", "river"))
    return Heightfield(height, terrain.cell, river=river, origin=origin)


def held_under(
    terrain: Heightfield, middles: np.ndarray, reach: np.ndarray
) -> Iterator[tuple[np.ndarray, Heightfield]]:
    """Things that lie within `reach` of points (x, z), in groups: their indices, and the ground `held_around` them."""
    if not is_large(terrain) or not len(middles):
        yield np.arange(len(middles)), held_around(terrain, terrain.origin, terrain.origin)
        return
    cols, rows = ((middles - terrain.origin) // terrain.cell).astype(int).T
    for group in terrain.tiled("height").group(rows, cols).values():
        low, high = middles[group] - reach[group, None], middles[group] + reach[group, None]
        yield group, held_around(terrain, low.min(axis=0), high.max(axis=0))


def from_origin(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> tuple[np.ndarray, ...]:
    """The points as kernels take them: measured from the first sample."""
    return np.broadcast_arrays(
        np.asarray(x, dtype=np.float64) - terrain.origin[0], np.asarray(z, dtype=np.float64) - terrain.origin[1]
    )
