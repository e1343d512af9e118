"""Where a city's cells lie in the world."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.model.road import Point

SIDES = {"north": (0.0, -1.0), "east": (1.0, 0.0), "south": (0.0, 1.0), "west": (-1.0, 0.0)}  # outward


@dataclass(frozen=True)
class CityFrame:
    """`origin` is the north-west corner of cell [0, 0], at the top of the road, and `size` is [cols, rows]."""

    origin: Point
    tile: float
    size: tuple[int, int]

    @classmethod
    def on(cls, top: Rectangle, cells: np.ndarray, tile: float) -> CityFrame:
        rows, cols = cells.shape
        return cls((top.center[0] - cols * tile / 2, top.level, top.center[1] - rows * tile / 2), tile, (cols, rows))

    def at(self, cells: ArrayLike) -> np.ndarray:
        """The (x, y, z) of points that are given in cells, as (col, row)."""
        return np.insert(np.asarray(cells, dtype=np.float64) * self.tile, 1, 0.0, axis=-1) + self.origin

    def cell_of(self, point: np.ndarray) -> list[int]:
        return ((point - self.origin)[::2] // self.tile).astype(int).tolist()
