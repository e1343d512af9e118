"""Each mask of one tile, from 0 to 1. Each follows from what lies within `HALO`, so tiles agree where they meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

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
class Plot:
    """The tile is `own` (top, left, bottom, right) in `ground`, which has a halo."""

    ground: Ground
    own: tuple[int, int, int, int]
    wetness: Heightfield
    footprints: tuple[Footprint, ...] = ()

    @property
    def inside(self) -> tuple[slice, slice]:
        top, left, bottom, right = self.own
        return slice(top, bottom), slice(left, right)

    @property
    def first(self) -> tuple[int, int]:
        """Its row and column on the whole map."""
        col, row = np.rint(np.divide(self.ground.origin, self.ground.cell)).astype(int).tolist()
        return row + self.own[0], col + self.own[1]

    @property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and z of its samples, which broadcast together."""
        (row, col), (top, left, bottom, right) = self.first, self.own
        xs, zs = col + np.arange(right - left), row + np.arange(bottom - top)
        return xs * self.ground.cell, zs[:, None] * self.ground.cell


def as_bytes(share: np.ndarray) -> np.ndarray:
    return (np.clip(np.nan_to_num(share), 0, 1) * np.float32(255) + np.float32(0.5)).astype(np.uint8)


def slope_of(plot: Plot) -> np.ndarray:
    """Degrees."""
    return np.degrees(np.arctan(np.hypot(*np.gradient(plot.ground.height, plot.ground.cell))))[plot.inside]


def wetness_of(plot: Plot) -> np.ndarray:
    """The wetness map's last samples may stop short of the ground's."""
    last = np.add(plot.wetness.origin, plot.wetness.extent) - 1e-6
    return ground_at(plot.wetness, *(np.minimum(along, end) for along, end in zip(plot.places, last, strict=True)))


def share_of(plot: Plot, footprints: Sequence[Footprint]) -> np.ndarray:
    """How much of the ground round each sample they take."""
    (xs, zs), cell = plot.places, plot.ground.cell
    share = np.zeros((len(zs), len(xs)), np.float32)
    if footprints:
        rows, cols = np.nonzero(shapely.contains_xy(covered_by(footprints, cell), xs, zs))
        points = np.column_stack([xs[cols], zs[rows, 0]]) + cell * QUARTERS[:, None]
        share[rows, cols] = shapely.contains_xy(covered_by(footprints), points[..., 0], points[..., 1]).mean(axis=0)
    return share


def cover_of(plot: Plot, plants: Scatter, spread: float) -> np.ndarray:
    """1 inside a closed wood, and a soft spot round a plant that stands alone."""
    ground, (deep, wide) = plot.ground, plot.ground.shape
    cols, rows = np.rint((plants.at[:, ::2] - ground.origin) / ground.cell).astype(int).T
    seen = (rows >= 0) & (rows < deep) & (cols >= 0) & (cols < wide)
    cells = np.pi * (LITTER * spread * plants.scale[seen] / ground.cell) ** 2
    cover = np.bincount(rows[seen] * wide + cols[seen], cells, deep * wide).astype(np.float32).reshape(deep, wide)
    if seen.any():
        blur = min(1.2 * spread, SOFTEST) / ground.cell
        cover = ndimage.gaussian_filter(cover, blur, mode="constant", truncate=TRUNCATE)
    return cover[plot.inside]
