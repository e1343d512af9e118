"""Water as a road meets it: the least height at which a bridge may cross."""

import math

import numpy as np
from scipy import ndimage

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import water_at, water_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.alignment.limits import FREEBOARD, OVER_WATER

GRAIN = 2.0  # m between the samples of a patch
FINEST = 16  # samples across one


def bridge_floor_at(terrain: Heightfield, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """-inf on dry ground. A bridge clears the water, and is not sunk into a river's banks."""
    ground, level = ground_at(terrain, x, z), water_level_at(terrain, x, z)
    # A river that is only a mask has no level but the ground's.
    only_masked = vars(terrain)["river"] is not None and not terrain.rivers
    floor = np.maximum(level + OVER_WATER, ground + OVER_WATER * only_masked)
    return np.where(water_at(terrain, x, z), floor, -np.inf)


def dry_floor_at(terrain: Heightfield, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The height under which a cutting would flood."""
    return water_level_at(terrain, x, z) + FREEBOARD


def nodes_near(x: np.ndarray, z: np.ndarray, points: np.ndarray, reach: float) -> np.ndarray:
    """The nodes of a grid that lie in a square reaching so far round the node of any of these (x, z)."""
    marked, spacing = np.zeros((len(z), len(x)), dtype=bool), x[1] - x[0]
    nodes = np.rint((points - (x[0], z[0])) / spacing).astype(int)[:, ::-1]
    marked[*nodes[((nodes >= 0) & (nodes < marked.shape)).all(1)].T] = True
    return np.asarray(ndimage.maximum_filter(marked, 2 * max(round(reach / spacing), 0) + 1))


def inland_water(terrain: Heightfield, x: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fine patches of `bridge_floor_at` over the grid's nodes by rivers and lakes, and each node's patch, or -1."""
    spacing, near = x[1] - x[0], np.zeros((len(z), len(x)), dtype=bool)
    for river in terrain.rivers:
        near |= nodes_near(x, z, river.points[:, ::2], (river.widths / 2 + river.banks).max() + spacing)
    for lake in terrain.lakes:
        near |= np.hypot(x - lake.center[0], z[:, None] - lake.center[1]) < lake.radius + spacing
    if terrain.river is not None:
        near |= nodes_near(
            x, z, terrain.origin + np.argwhere(terrain.river)[:, ::-1] * terrain.cell, terrain.cell + spacing
        )
    rows, cols = np.nonzero(near)
    across = min(math.ceil(spacing / GRAIN), FINEST)
    offsets = ((np.arange(across) + 0.5) / across - 0.5) * spacing
    patch = np.full(near.shape, -1, dtype=np.int64)
    patch[near] = np.arange(len(rows))
    at = np.broadcast_arrays(x[cols, None, None] + offsets, z[rows, None, None] + offsets[:, None])
    return np.ascontiguousarray(bridge_floor_at(terrain, *at), dtype=np.float64), patch
