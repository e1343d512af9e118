"""A bed for a sea that the terrain stores as flat ground at sea level, as SRTM does."""

import math

import numpy as np

SHALLOWS = 0.6  # m of water at the eight samples round one of land, so that the shore hardly moves
SHELF = 0.2  # rise over run of the bed from there


def is_flat_sea(height: np.ndarray, sea_level: float) -> np.ndarray:
    """Samples at sea level with another beside them, since a sloping shore may pass through that height by chance."""
    level = height == np.float32(sea_level)
    beside = np.zeros_like(level)
    for own, others in ((beside, level), (beside.T, level.T)):
        own[1:] |= others[:-1]
        own[:-1] |= others[1:]
    return level & beside


def shelf_cells(cell: float, depth: float) -> int:
    """How far from a sample the land can matter to its depth."""
    return math.ceil(depth / SHELF / cell) + 2


def with_sea_bed(height: np.ndarray, cell: float, sea_level: float | None, depth: float) -> np.ndarray:
    if sea_level is None or not (sea := is_flat_sea(height, sea_level)).any():
        return height
    from scipy import ndimage

    land = height > np.float32(sea_level)
    cells = ndimage.distance_transform_edt(~land) if land.any() else np.inf
    offshore = np.where(cells < 2, 0, cells - 1) * cell
    return np.where(sea, sea_level - np.minimum(SHALLOWS + SHELF * offshore, depth), height).astype(np.float32)
