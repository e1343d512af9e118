"""Hollows, and the lakes that they hold."""

import numpy as np
import shapely
from scipy import ndimage

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import Lake
from pipeline.stages.water.flow import Flow

RIM = 0.3  # m that the lowest of a lake's edge stands over its water
TOUCHING = np.ones((3, 3), bool)


class Hollows:
    """Each is numbered from 1."""

    def __init__(self, terrain: Heightfield, flow: Flow) -> None:
        self._terrain, self._flow = terrain, flow
        self._numbers, _ = ndimage.label(flow.depth > 0, TOUCHING)

    def large(self, area: float, depth: float) -> list[int]:
        """The largest first."""
        areas = np.bincount(self._numbers.ravel()) * self._flow.grid.cell**2
        deep = np.unique(self._numbers[self._flow.depth >= depth + RIM])
        return sorted(deep[areas[deep] >= area].tolist(), key=lambda number: -areas[number])

    def under(self, plan: np.ndarray, depth: float) -> list[int]:
        """Those that a line crosses at more than this depth."""
        samples = self._flow.samples_at(plan)
        return np.unique(self._numbers.flat[samples[self._flow.depth.flat[samples] > depth]]).tolist()

    def lake(self, number: int) -> Lake:
        """Its outline runs through the first samples that stand over the water, so it is buried all round."""
        flooded, cell = self._numbers == number, self._flow.grid.cell
        rows, cols = np.nonzero(np.diff(flooded, axis=1, prepend=False, append=False))
        runs = shapely.box(cols[::2] - 1, rows[::2] - 1, cols[1::2], rows[::2] + 1)
        edge = shapely.simplify(shapely.get_exterior_ring(shapely.union_all(runs)), 0)
        x, z = shapely.get_coordinates(edge.segmentize(0.25)).T * cell
        level = float(np.nanmin(base_at(self._terrain, x, z))) - RIM
        outline = shapely.get_coordinates(edge)[:-1] * cell
        center = (outline.min(axis=0) + outline.max(axis=0)) / 2
        radius = float(np.hypot(*(outline - center).T).max())
        return Lake(tuple(center.tolist()), radius, round(level, 3), tuple(map(tuple, outline.tolist())))
