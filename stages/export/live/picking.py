"""Where a click lands."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.frame import whole

STEPS_A_CELL = 4
FINE_STEPS = 256


def ground_hit(terrain: Heightfield, origin: ArrayLike, direction: ArrayLike) -> tuple[float, float] | None:
    """The (x, z) at which a ray first goes into the ground from above, or None if it never does."""
    start, step = np.asarray(origin, float), np.asarray(direction, float)
    heights = terrain.height
    low = np.array([0, np.nanmin(heights) - 1, 0])
    high = np.insert(whole(terrain).size, 1, np.nanmax(heights) + 1)
    crossings = np.array([low - start, high - start]) / np.where(step == 0, 1e-12, step)
    near, far = max(crossings.min(axis=0).max(), 0.0), crossings.max(axis=0).min()
    if near >= far:
        return None
    cells = (far - near) * np.hypot(*step[::2]) / terrain.cell
    reaches = np.linspace(near, far, FINE_STEPS + int(STEPS_A_CELL * cells))
    for _ in range(2):
        x, y, z = (start + reaches[:, None] * step).T
        over = y - ground_at(terrain, x, z)
        entries = np.flatnonzero((over[:-1] > 0) & (over[1:] <= 0))
        if not len(entries):
            return None
        first = entries[0]
        reaches = np.linspace(reaches[first], reaches[first + 1], FINE_STEPS)
    return float(x[first]), float(z[first])
