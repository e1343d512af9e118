"""The one answer to "is it water?", and the ground that can be built on."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at, is_large
from pipeline.stages.geometry.patches import names_at
from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.geometry.strips import strips
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import Lake

TRIANGLE_EDGES = ((0, 1, 1), (1, 1, 1), (1, 1, 0))
BLOCK = 8  # samples a side


def sea_level_of(terrain: Heightfield) -> float:
    return -np.inf if terrain.sea_level is None else float(terrain.sea_level)


def in_lake(lake: Lake, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """Which points are inside its edge, whether or not the ground stands over its water."""
    xs, zs = np.broadcast_arrays(x, z)
    inside = np.array(np.hypot(xs - lake.center[0], zs - lake.center[1]) <= lake.radius)
    if lake.outline and inside.any():
        import shapely

        inside[inside.copy()] = shapely.intersects_xy(shapely.polygons(np.array(lake.outline)), xs[inside], zs[inside])
    return inside


def still_level_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The level of the sea or of a lake at each point, whether or not the ground stands over it; -inf for none."""
    level = np.broadcast_to(sea_level_of(terrain), np.broadcast_shapes(np.shape(x), np.shape(z)))
    for lake in terrain.lakes:
        level = np.where(in_lake(lake, x, z), lake.level, level)
    return level


def river_level_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The level of the river that each point is in, or on whose uncut banks it is; -inf for none."""
    xs, zs = np.broadcast_arrays(x, z)
    level = np.full(xs.size, -np.inf)
    for river in terrain.rivers:
        near = beside(river, xs.ravel(), zs.ravel())
        level[near.index] = np.maximum(level[near.index], near.read(river.points[:, 1]))
    return level.reshape(xs.shape)


def water_level_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """The level of the sea, a lake or a river at each point, even under the ground; -inf for none."""
    level = still_level_at(terrain, x, z)
    return np.maximum(level, river_level_at(terrain, x, z)) if terrain.rivers else level


def water_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """Which points are in the sea, a lake or a river. Until a river is dug, its banks count too."""
    wet = ground_at(terrain, x, z) <= still_level_at(terrain, x, z)
    if terrain.rivers:
        wet = wet | np.isfinite(river_level_at(terrain, x, z))
    return wet | marked_at(terrain, "river", x, z)


def wet_samples(terrain: Heightfield) -> np.ndarray:
    """As `water_at`, for every sample. Only the blocks that a river comes near are measured against it."""
    along, (deep, wide) = terrain.coordinates(), terrain.shape
    xs, zs = along["x"], along["z"]
    wet = terrain.height <= still_level_at(terrain, xs, zs[:, None])
    tops, lefts = (each.ravel() for each in np.mgrid[:deep:BLOCK, :wide:BLOCK])
    for river in terrain.rivers:
        slack = 1.5 * BLOCK * terrain.cell + np.ptp(river.widths / 2 + river.banks)
        near, (down, across) = beside(river, xs[lefts], zs[tops], slack).index, np.divmod(np.arange(BLOCK**2), BLOCK)
        rows, cols = np.minimum(tops[near, None] + down, deep - 1), np.minimum(lefts[near, None] + across, wide - 1)
        inside = beside(river, xs[cols.ravel()], zs[rows.ravel()]).index
        wet[rows.flat[inside], cols.flat[inside]] = True
    return wet if terrain.river is None else wet | terrain.river


class Shore:
    """The water's edge on a window of the map, which needs a halo as wide as any `reach` that is asked for."""

    def __init__(self, terrain: Heightfield) -> None:
        from scipy.spatial import KDTree

        self._terrain, self._wet = terrain, wet_samples(terrain)
        wet = np.pad(self._wet, 1, "edge")
        inner = wet[:-2, 1:-1] & wet[2:, 1:-1] & wet[1:-1, :-2] & wet[1:-1, 2:]
        self._edge = KDTree(np.argwhere(self._wet & ~inner))

    def distance(self, x: ArrayLike, z: ArrayLike, reach: float) -> np.ndarray:
        """Metres from the sample nearest each point to the nearest one in water, or `reach` if that is less."""
        cell, (rows, cols) = self._terrain.cell, np.broadcast_arrays(*nearest_sample(self._terrain, x, z))
        cells = self._edge.query(np.stack([rows, cols], axis=-1), distance_upper_bound=reach / cell)[0]
        return np.where(self._wet[rows, cols], 0.0, np.minimum(cells * cell, reach))


def water_distance(terrain: Heightfield, x: ArrayLike, z: ArrayLike, reach: float) -> np.ndarray:
    """As `Shore.distance`, reading only the ground near the points."""
    xs, zs = np.broadcast_arrays(x, z)
    if not xs.size:
        return np.empty(xs.shape)
    near = terrain.around((xs.min() - reach, zs.min() - reach), (xs.max() + reach, zs.max() + reach), margin=1)
    return Shore(near).distance(xs, zs, reach)


def _clear_of_lakes(lakes: tuple[Lake, ...], x: np.ndarray, z: np.ndarray, height: np.ndarray) -> np.ndarray:
    """A disc's whole bank is left be. An outline is only as fine as the terrain, so its higher ground is dry."""
    clear = np.ones(height.shape, bool)
    for lake in lakes:
        clear &= ~in_lake(lake, x, z) | (bool(lake.outline) & (height > lake.level))
    return clear


def dry_samples(terrain: Heightfield) -> np.ndarray:
    """Which samples a way may stand on: not a void, the sea, a lake or a keep-out mask. A river can be crossed."""
    dry = terrain.height > sea_level_of(terrain)
    if terrain.keep_out is not None:
        dry &= ~terrain.keep_out
    along = terrain.coordinates()
    return dry & _clear_of_lakes(terrain.lakes, along["x"], along["z"][:, None], terrain.height)


def nearest_sample(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Row and column."""
    rows, cols = terrain.shape
    return (
        np.clip(np.rint((np.asarray(z) - terrain.origin[1]) / terrain.cell), 0, rows - 1).astype(int),
        np.clip(np.rint((np.asarray(x) - terrain.origin[0]) / terrain.cell), 0, cols - 1).astype(int),
    )


def marked_at(terrain: Heightfield, mask: Literal["river", "keep_out"], x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """One of the terrain's masks, at the sample nearest each point."""
    if vars(terrain)[mask] is None:
        return np.zeros(np.broadcast_shapes(np.shape(x), np.shape(z)), bool)
    nearest = nearest_sample(terrain, x, z)
    return terrain.tiled(mask).at(*nearest) if is_large(terrain) else getattr(terrain, mask)[nearest]


def dry_at(terrain: Heightfield, x: ArrayLike, z: ArrayLike) -> np.ndarray:
    """As `dry_samples`, at these points."""
    height = ground_at(terrain, x, z)
    dry = (height > sea_level_of(terrain)) & ~marked_at(terrain, "keep_out", x, z)
    return dry & _clear_of_lakes(terrain.lakes, np.asarray(x), np.asarray(z), height)


def dry_strips(terrain: Heightfield) -> Iterator[np.ndarray]:
    """`dry_samples`, some rows at a time."""
    for (_, col), (rows, _) in terrain.tiles().items():
        if col == 0:
            dry = dry_samples(terrain.window(rows, slice(None)))
            yield from (dry[part] for part in strips(*dry.shape))


def landmasses_at(dry: Iterable[np.ndarray], rows: ArrayLike, cols: ArrayLike) -> np.ndarray:
    """The number of each sample's landmass among `dry_strips`, or 0. They join along the ground's triangles' edges."""
    return names_at(dry, TRIANGLE_EDGES, rows, cols)
