"""Each mask of one tile, from 0 to 1. Each follows from what lies within `HALO`, so tiles agree where they meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline import kernel
from pipeline.stages.geometry.footprints import Footprint, covered_by
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scatter import Scatter

SOFTEST = 6.0  # m; the most by which a plant's cover is blurred
TRUNCATE = 3.0  # times that, past which it has none
HALO = SOFTEST * TRUNCATE
LITTER = 1.8  # crowns' radii within which a plant covers the ground
QUARTERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) / 4  # of a cell; where a sample's share of a shape is tried


@dataclass(frozen=True, eq=False)
class Square:
    """A tile of the ground's grid, from its `first` row and column, and the wetness round it. No digging changes it."""

    first: tuple[int, int]
    shape: tuple[int, int]
    cell: float
    wetness: Heightfield

    @property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and z of its samples, which broadcast together."""
        rows, cols = (first + np.arange(count) for first, count in zip(self.first, self.shape, strict=True))
        return cols * self.cell, rows[:, None] * self.cell


@dataclass(frozen=True, eq=False)
class Plot(Square):
    """With the ground, which has a halo, and what stands on it."""

    ground: Ground
    footprints: tuple[Footprint, ...] = ()

    @property
    def inside(self) -> tuple[slice, slice]:
        top, left = self.first - np.rint(np.divide(self.ground.origin, self.cell)).astype(int)[::-1]
        return slice(top, top + self.shape[0]), slice(left, left + self.shape[1])


def as_bytes(share: np.ndarray) -> np.ndarray:
    return (np.clip(np.nan_to_num(share), 0, 1) * np.float32(255) + np.float32(0.5)).astype(np.uint8)


def slope_of(plot: Plot) -> np.ndarray:
    """Degrees."""
    return np.degrees(np.arctan(np.hypot(*np.gradient(plot.ground.height, plot.ground.cell))))[plot.inside]


def wetness_of(plot: Square) -> np.ndarray:
    """The wetness map's last samples may stop short of the ground's."""
    last = np.add(plot.wetness.origin, plot.wetness.extent) - 1e-6
    return ground_at(plot.wetness, *(np.minimum(along, end) for along, end in zip(plot.places, last, strict=True)))


def share_of(plot: Plot, footprints: Sequence[Footprint]) -> np.ndarray:
    """How much of the ground round each sample they take."""
    (xs, zs), cell = plot.places, plot.cell
    share = np.zeros((len(zs), len(xs)), np.float32)
    if footprints:
        rows, cols = np.nonzero(shapely.contains_xy(covered_by(footprints, cell), xs, zs))
        points = np.column_stack([xs[cols], zs[rows, 0]]) + cell * QUARTERS[:, None]
        share[rows, cols] = shapely.contains_xy(covered_by(footprints), points[..., 0], points[..., 1]).mean(axis=0)
    return share


def cover_of(plot: Square, plants: Scatter, spread: float) -> np.ndarray:
    """1 inside a closed wood, and a soft spot round a plant that stands alone."""
    blur = min(1.2 * spread, SOFTEST) / plot.cell
    reach = int(TRUNCATE * blur + 0.5)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / blur) ** 2, dtype=np.float32)
    corners = np.rint(plants.at[:, ::-2] / plot.cell).astype(np.int64, order="C") - plot.first - reach
    cells = np.pi * (LITTER * spread * plants.scale / plot.cell) ** 2
    cover = np.zeros(plot.shape, np.float32)
    _stamp(corners, cells.astype(np.float32), bell / bell.sum(), cover)
    return cover


@kernel(allocates=False)
def _stamp(corners: np.ndarray, weights: np.ndarray, bell: np.ndarray, cover: np.ndarray) -> None:
    """Plants are few beside samples, so a bell for each is quicker than a blur of all."""
    for plant in range(len(corners)):
        top, left = corners[plant, 0], corners[plant, 1]
        for row in range(max(top, 0), min(top + len(bell), cover.shape[0])):
            weight = weights[plant] * bell[row - top]
            for col in range(max(left, 0), min(left + len(bell), cover.shape[1])):
                cover[row, col] += weight * bell[col - left]
