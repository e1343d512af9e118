"""The ground round a site, as a village sees it."""

import numpy as np
import shapely
from scipy import ndimage

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import REACH, ground_at
from pipeline.stages.geometry.water import dry_at, water_at, water_level_at
from pipeline.stages.ground.sea import shelf_cells, with_sea_bed
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.village.plane import xz
from pipeline.stages.places.village.settings import Village

CELL = 2.0  # m between the samples of the maps below
AWASH = 0.7  # m, at least, of street over the water beside it
LEAST_HARBOUR = 1500.0  # m² of standing water


class Land:
    """Maps of the square within `reach` of `centre`. Off them, the nearest sample answers.

    `slope` is the usual one within `core` of the centre, and `contour` the usual direction of the contours there.
    `table` holds the height, its rise east and south, the triangles' height over it, the lowest street and `clearance`.
    """

    def __init__(
        self,
        terrain: Heightfield,
        centre: complex,
        reach: float,
        core: float,
        keep_out: shapely.Geometry,
        config: Village,
    ) -> None:
        self.half = int(reach / CELL) + 1
        self.corner = complex(centre - self.half * CELL * (1 + 1j))
        box = xz([self.corner, 2 * centre - self.corner])
        rivers = tuple(filter(None, (river.within(*box) for river in terrain.rivers)))
        self.terrain = terrain = terrain.replaced(rivers=rivers)
        along = np.arange(-self.half, self.half + 1) * CELL
        self.points = centre + along + 1j * along[:, None]
        x, z = self.points.real, self.points.imag
        height = self.height(self.points)
        rise = np.gradient(height, CELL)
        self.uphill = np.nan_to_num(rise[1]) + 1j * np.nan_to_num(rise[0])

        near = self.uphill[abs(self.points - centre) <= core]
        self.slope = float(np.median(abs(near)))
        self.contour = complex(1j * np.exp(0.5j * np.angle((near**2).sum())))
        self.thrift = float(np.interp(self.slope, [0.2, 0.45], [1, 0.3]))

        level = water_level_at(terrain, x, z)
        wet, dry = water_at(terrain, x, z), dry_at(terrain, x, z)
        # The smooth ground, with its sea bed, may lie under water where the terrain's triangles do not.
        sunk = base_at(_with_sea_bed(terrain, box, config.sea_depth), x, z) <= level
        faceted = ground_at(terrain, x, z)
        wet = _with_slivers(wet | sunk, faceted - level <= (ndimage.maximum_filter(faceted, 3) - faceted) / 2)
        self.barred = _with_slivers(*(shapely.intersects_xy(area, x, z) for area in (keep_out, keep_out.buffer(CELL))))
        steep = abs(ndimage.uniform_filter(self.uphill, 3)) > np.tan(np.radians(config.cliff))
        self.clearance = _distance_to(wet | ~dry | self.barred | steep | np.isnan(height))
        self.table = np.stack(
            [height, self.uphill.real, self.uphill.imag, faceted - height, level + AWASH, self.clearance], axis=-1
        )

        bodies, _ = ndimage.label((faceted <= level) | sunk)
        self.afloat = (bodies > 0) & (np.bincount(bodies.ravel())[bodies] * CELL**2 >= LEAST_HARBOUR) & ~self.barred
        self.shore = _distance_to(self.afloat)
        self.water = (
            float(level[self.afloat][abs(self.points[self.afloat] - centre).argmin()]) if self.afloat.any() else None
        )

    def read(self, values: np.ndarray, points: np.ndarray | complex) -> np.ndarray:
        """One of the maps, at these points."""
        at = (xz(points) - xz(self.corner - CELL * (0.5 + 0.5j))) / CELL
        index = np.minimum(np.maximum(at, 0), 2 * self.half).astype(int)
        return values[index[..., 1], index[..., 0]]

    def height(self, points: np.ndarray) -> np.ndarray:
        return base_at(self.terrain, points.real, points.imag)

    def bounds(self, points: np.ndarray, cut: float, fill: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ground, and the lowest and the highest that a street may lie, by both of the terrain's surfaces."""
        base, faceted = self.height(points), ground_at(self.terrain, points.real, points.imag)
        awash = water_level_at(self.terrain, points.real, points.imag) + AWASH
        return base, np.maximum(np.maximum(base, faceted) - cut, awash), np.minimum(base, faceted) + fill


def _with_sea_bed(terrain: Heightfield, box: np.ndarray, depth: float) -> Heightfield:
    if terrain.sea_level is None:
        return terrain
    near = terrain.around(box[0], box[1], margin=REACH + shelf_cells(terrain.cell, depth))
    return near.replaced(height=with_sea_bed(near.height, near.cell, near.sea_level, depth))


def _with_slivers(marked: np.ndarray, nearly: np.ndarray) -> np.ndarray:
    """With the samples beside whatever is so thin that it slips between them."""
    return marked | nearly & ~ndimage.maximum_filter(marked, 5) if nearly.any() else marked


def _distance_to(marked: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(~marked) * CELL - CELL / 2 if marked.any() else np.full(marked.shape, 1e6)
