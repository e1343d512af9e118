"""The ground as a pin records it, so that it can tell where the terrain has been resculpted."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.water import water_level_at
from pipeline.stages.model.heightfield import Heightfield

SAME = 0.005  # m; two platforms' arithmetic differs by far less, and a sculptor's brush by more
VOID = -99_999.0  # stands for no ground, which JSON has no number for


def sound(terrain: Heightfield, plan: ArrayLike) -> np.ndarray:
    """The top of the land or the water at each (x, z), to the millimetre."""
    x, z = np.asarray(plan, dtype=np.float64).T
    top = np.maximum(base_at(terrain, x, z), water_level_at(terrain, x, z))
    return np.nan_to_num(top.astype(np.float64), nan=VOID).round(3)


def resculpted(terrain: Heightfield, plan: ArrayLike, sounded: ArrayLike) -> np.ndarray:
    """Where the ground is no longer as it was `sounded`."""
    return np.asarray(np.abs(sound(terrain, plan) - sounded) > SAME)


def with_soundings(terrain: Heightfield, points: np.ndarray) -> tuple[tuple[float, float, float, float], ...]:
    """Each (x, y, z), and the ground there."""
    return tuple(map(tuple, np.c_[points, sound(terrain, points[:, ::2])].tolist()))
