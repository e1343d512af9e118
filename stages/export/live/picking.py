"""Where a click lands."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield

STEPS_A_CELL = 4
FINE_STEPS = 256


@dataclass(frozen=True, eq=False)
class Ray:
    origin: np.ndarray
    direction: np.ndarray

    @classmethod
    def of(cls, origin: ArrayLike, direction: ArrayLike) -> Ray:
        return cls(np.asarray(origin, float), np.asarray(direction, float) / np.linalg.norm(direction))

    def miss(self, points: ArrayLike) -> np.ndarray:
        """The angle in radians by which it misses each (x, y, z)."""
        toward = np.asarray(points, float) - self.origin
        return np.arctan2(np.linalg.norm(np.cross(toward, self.direction), axis=-1), toward @ self.direction)

    def at_heights(self, heights: ArrayLike) -> np.ndarray:
        """The (x, z) at which it passes each, or its origin's if it never does."""
        reaches = (np.asarray(heights, float) - self.origin[1]) / (self.direction[1] or -1e-12)
        return (self.origin + np.maximum(reaches, 0)[:, None] * self.direction)[:, ::2]


@functools.lru_cache(maxsize=1)
def _bounds(terrain: Heightfield) -> np.ndarray:
    """With room for the peaks that an overview steps over."""
    overview = terrain.overview()
    room = 1 + 2 * overview.cell
    heights = np.nanmin(overview.height) - room, np.nanmax(overview.height) + room
    return np.insert(np.array([[0, 0], terrain.extent], float), 1, heights, axis=1)


def ground_hit(terrain: Heightfield, origin: ArrayLike, direction: ArrayLike) -> tuple[float, float] | None:
    """The (x, z) at which a ray first goes into the ground from above, or None if it never does."""
    start, step = np.asarray(origin, float), np.asarray(direction, float)
    crossings = (_bounds(terrain) - start) / np.where(step == 0, 1e-12, step)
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
