"""The squares in which a map is planted. They are laid out in metres, so the ground's cell moves none."""

import math

import numpy as np

TILE = 512.0  # m, doubled on a map that would have too many
MOST_TILES = 32  # along a side


def tile_side(extent: np.ndarray) -> float:
    return TILE * 2.0 ** max(0, math.ceil(math.log2(extent.max() / (TILE * MOST_TILES))))


def tiles_under(low: np.ndarray, high: np.ndarray, extent: np.ndarray) -> list[tuple[int, int]]:
    """The row and column of each tile that a rectangle of (x, z) touches."""
    side = tile_side(extent)
    (left, top), (right, bottom) = np.clip(np.array([low, high]) // side, 0, np.ceil(extent / side) - 1).astype(int)
    return [(row, col) for row in range(top, bottom + 1) for col in range(left, right + 1)]
