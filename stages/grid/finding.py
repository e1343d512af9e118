"""Finding the way on `quad_grid` or `grid_map`: the face under a point, and floods over faces."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from pipeline.stages.geometry.breadth_first import graph_steps
from pipeline.stages.grid.shape import centroids


class FaceFinder:
    """Point-to-face lookup. Make one for a grid, then call it with (x, z) points of any shape; -1 is off the grid."""

    def __init__(self, grid: xr.Dataset) -> None:
        points, quads = grid["points"].values, grid["quads"].values
        middles = centroids(points, quads)
        self._corners = points[quads] @ (1, 1j)
        self._reach = abs(self._corners - (middles @ (1, 1j))[:, None]).max() * 1.001
        self._tree = KDTree(middles, balanced_tree=False)

    def __call__(self, points: ArrayLike) -> np.ndarray:
        points = np.asarray(points, dtype=float)
        if points.shape[-1:] != (2,):
            raise ValueError(f"expected points as (x, z), got an array of shape {points.shape}")
        flat = points.reshape(-1, 2)
        found = np.full(len(flat), -1)
        pending = np.flatnonzero(np.isfinite(flat).all(axis=1))
        # The nearest centroid is usually the right face's. Try the next until none is near enough to be.
        rank = 0
        while len(pending):
            rank += 1
            face = self._tree.query(flat[pending], k=[rank], distance_upper_bound=self._reach)[1][:, 0]
            near = face < len(self._corners)
            pending, face = pending[near], face[near]
            rays = self._corners[face] - (flat[pending] @ (1, 1j))[:, None]
            inside = ((rays.conj() * np.roll(rays, -1, axis=1)).imag >= -1e-9 * self._reach**2).all(axis=1)
            found[pending[inside]] = face[inside]
            pending = pending[~inside]
        return found.reshape(points.shape[:-1])


def flood_faces(
    grid: xr.Dataset, goals: ArrayLike, mask: int, climb: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each face's steps to the nearest goal face, and its aim: the neighbour to go to next. -1 where there is none.

    `mask` has bit k set where kind k is passable. Faces whose tops differ by more than `climb` are not joined.
    """
    neighbours, height = grid["neighbours"].values, grid["height"].values
    goals = np.asarray(goals, dtype=int)
    if ((goals < 0) | (goals >= len(neighbours))).any():
        raise ValueError(f"expected goals among the grid's {len(neighbours)} faces, got {goals}")
    if climb is not None:
        # Tops are single precision, and a terrace exactly as high as the climb must pass wherever it stands.
        slack = np.spacing(abs(height[neighbours]) + abs(height[:, None]))
        neighbours = np.where(abs(height[neighbours] - height[:, None]) <= climb + slack, neighbours, -1)
    steps = graph_steps(neighbours, goals, (mask >> grid["kind"].values.astype(int) & 1 == 1) & ~np.isnan(height))
    nearer = (neighbours >= 0) & (steps[neighbours] == steps[:, None] - 1)
    aims = np.where(steps > 0, neighbours[np.arange(len(steps)), nearer.argmax(axis=1)], -1)
    return steps, aims
