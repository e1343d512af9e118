"""Where the finished ground's samples lie, and the base ground at them."""

import math

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.ground.config import Sampling
from pipeline.stages.model.heightfield import Heightfield

DUG_CELL = 1.0  # m
CUBIC_REACH = 2  # samples that the smooth surface reads to each side


def dug_cell(terrain: Heightfield, sampling: Sampling) -> float:
    return sampling.cell or min(DUG_CELL, terrain.cell)


def shape_at(terrain: Heightfield, cell: float, sampling: Sampling) -> tuple[int, int]:
    """The rows and columns of the terrain resampled to `cell`, if the limit allows so many."""
    if cell == terrain.cell:
        return terrain.shape
    wide, deep = terrain.extent
    rows, cols = (int(side / cell + 1e-9) + 1 for side in (deep, wide))
    if min(rows, cols) < 2:
        raise InputError(f"ground.cell={cell:g} is larger than the map, which is {wide:g} by {deep:g} m. Lower it.")
    if rows * cols > sampling.max_samples:
        enough = math.ceil(10 * math.sqrt(wide * deep / sampling.max_samples) + 0.05) / 10
        raise InputError(
            f"The map is {wide:,.0f} by {deep:,.0f} m, so at ground.cell={cell:g} its finished ground would have "
            f"{rows * cols:,} samples; the limit, ground.max_samples, is {sampling.max_samples:,}. Keep the part that "
            f"you need with terrain.crop=[x0,z0,x1,z1], or raise ground.cell to {enough:g} or more."
        )
    return rows, cols


def resampled(terrain: Heightfield, xs: np.ndarray, zs: np.ndarray) -> dict[str, np.ndarray]:
    """The heights and masks of a window of the terrain at columns `xs` and rows `zs`, in metres."""
    # Measured in samples from the whole map's corner, a point is the same number in every window.
    first = np.rint(np.divide(terrain.origin, terrain.cell))
    cols, rows = (
        np.minimum(along / terrain.cell - start, count - 1)
        for along, start, count in zip((xs, zs), first, terrain.shape[::-1], strict=True)
    )
    nearest = np.ix_((rows + 0.5).astype(int), (cols + 0.5).astype(int))
    masks = {name: mask[nearest] for name in ("river", "keep_out") if (mask := getattr(terrain, name)) is not None}
    if np.allclose(cols, np.rint(cols), 0, 1e-6) and np.allclose(rows, np.rint(rows), 0, 1e-6):
        return {"height": terrain.height[nearest], **masks}
    return {"height": base_at(Heightfield(terrain.height, 1.0), cols, rows[:, None]).astype(np.float32), **masks}
