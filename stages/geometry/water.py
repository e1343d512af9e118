"""The one answer to "is it water?", and the ground that can be built on."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield


def sea_level_of(terrain: Heightfield) -> float:
    return -np.inf if terrain.sea_level is None else float(terrain.sea_level)


def water_level_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The level of the sea or of a lake at each point, whether or not the ground stands over it; -inf for none."""
    xs, zs = np.asarray(x), np.asarray(z)
    level = np.broadcast_to(sea_level_of(terrain), np.broadcast_shapes(xs.shape, zs.shape))
    for lake in terrain.lakes:
        level = np.where(np.hypot(xs - lake.center[0], zs - lake.center[1]) <= lake.radius, lake.level, level)
    return level


def water_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """Which points are in the sea, a lake or a river."""
    wet = ground_at(terrain, x, z) <= water_level_at(terrain, x, z)
    return wet if terrain.river is None else wet | terrain.river[nearest_sample(terrain, x, z)]


def _clear_of_lakes(terrain: Heightfield, x: np.ndarray, z: np.ndarray, dry: np.ndarray) -> np.ndarray:
    for lake in terrain.lakes:
        dry = dry & (np.hypot(x - lake.center[0], z - lake.center[1]) > lake.radius)
    return dry


def dry_samples(terrain: Heightfield) -> np.ndarray:
    """Which samples a way may stand on: not a void, the sea, a lake or a keep-out mask. A river can be crossed."""
    dry = terrain.height > sea_level_of(terrain)
    if terrain.keep_out is not None:
        dry &= ~terrain.keep_out
    along = terrain.coordinates()
    return _clear_of_lakes(terrain, along["x"], along["z"][:, None], dry)


def nearest_sample(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Row and column."""
    rows, cols = terrain.height.shape
    return (
        np.clip(np.rint((np.asarray(z) - terrain.origin[1]) / terrain.cell), 0, rows - 1).astype(int),
        np.clip(np.rint((np.asarray(x) - terrain.origin[0]) / terrain.cell), 0, cols - 1).astype(int),
    )


def dry_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """As `dry_samples`, at these points."""
    dry = ground_at(terrain, x, z) > sea_level_of(terrain)
    if terrain.keep_out is not None:
        dry = dry & ~terrain.keep_out[nearest_sample(terrain, x, z)]
    return _clear_of_lakes(terrain, np.asarray(x), np.asarray(z), dry)


def landmasses(dry: np.ndarray) -> np.ndarray:
    """A number for each landmass, and 0 for the rest. Samples touch along the edges of the ground's triangles."""
    from scipy import ndimage

    return np.asarray(ndimage.label(dry, structure=[[0, 1, 1], [1, 1, 1], [1, 1, 0]])[0])
