"""Oblong cells as square ones."""

import math

import numpy as np

from pipeline.stages.terrain.read.raster import check_size
from pipeline.stages.terrain.read.sheet import Sheet


def squared(height: Sheet, cell: tuple[float, float], notes: list[str]) -> tuple[Sheet, float]:
    """Resample the coarser axis to the finer one's step, so that no detail is lost."""
    side, axis = min(cell), int(cell[0] > cell[1])
    count, step = height.shape[axis], side / max(cell)
    if (count - 1) * (1 - step) < 0.01:
        return height, side
    shape = list(height.shape)
    shape[axis] = math.floor((count - 1) / step + 1e-6) + 1
    check_size(shape[0], shape[1], "That is with square cells. Choose a part with terrain.crop.")
    along = np.round(np.arange(shape[axis]) * step, 6)
    square = Sheet((shape[0], shape[1]))
    for rows in square.strips:
        if axis:
            square[rows] = _between_rows(height[rows].T.copy(), along).T
        else:
            top = max(math.floor(along[rows][0]) - 1, 0)
            square[rows] = _between_rows(height[top : math.ceil(along[rows][-1]) + 2], along[rows] - top)
    notes.append(f"Cells of {cell[0]:.4g} x {cell[1]:.4g} m were resampled to squares of {side:.4g} m.")
    return square, side


def _between_rows(height: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A cubic, which shaves less off a ridge than a line does, kept between the two rows so that no cliff rings."""
    last = len(height) - 1
    above, below = np.floor(at).astype(int), np.minimum(np.ceil(at).astype(int), last)
    share = (at - above).astype(np.float32)[:, None]
    first, second = height[above], height[below]
    rise = second - first
    bend_above = np.nan_to_num(first - height[np.maximum(above - 1, 0)] - rise) * (above > 0)[:, None]
    bend_below = np.nan_to_num(rise - height[np.minimum(below + 1, last)] + second) * (below < last)[:, None]
    curve = first + share * (rise + (1 - share) / 2 * (bend_above * (1 - share) + bend_below * share))
    return np.clip(curve, np.minimum(first, second), np.maximum(first, second))
