"""Water on a terrain's own samples, which is how decks and streets are planned round it."""

from collections.abc import Callable

import numpy as np

from pipeline import Tiled
from pipeline.stages.geometry.ground import is_large
from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.geometry.water import in_lake
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.water.bed import carve


def with_masks(terrain: Heightfield) -> Heightfield:
    """With no vectors. Rivers with banks join the mask `river`, and outlined lakes `keep_out`.

    A river that was traced from the mask has its bed dug, so that a pier beside it reaches the ground.
    """
    banked = [river for river in terrain.rivers if river.banks.any()]
    traced = tuple(river for river in terrain.rivers if river.depths.any() and not river.banks.any())
    lakes = [lake for lake in terrain.lakes if lake.outline]

    def height(tile: Heightfield, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return carve(tile.replaced(rivers=traced), tile.height, x[0], z[:, 0], tile.cell).height

    def river(tile: Heightfield, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        marked = np.zeros(tile.shape, bool) if tile.river is None else tile.river.copy()
        for each in banked:  # A sample stands for the whole cell round it.
            marked.flat[beside(each, x.ravel(), z.ravel(), tile.cell / 2**0.5).index] = True
        return marked

    def keep_out(tile: Heightfield, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        marked = np.any([in_lake(lake, x, z) & (tile.height <= lake.level) for lake in lakes], axis=0)
        return np.asarray(marked if tile.keep_out is None else marked | tile.keep_out)

    wanted = ((height, np.float32, traced), (river, bool, banked), (keep_out, bool, lakes))
    arrays = {make.__name__: _by_tile(terrain, make, dtype) for make, dtype, water in wanted if water}
    return terrain.replaced(rivers=(), lakes=tuple(lake for lake in terrain.lakes if not lake.outline), **arrays)


def _by_tile(terrain: Heightfield, make: Callable[..., np.ndarray], dtype: type) -> Tiled:
    def made(rows: slice, cols: slice) -> np.ndarray:
        tile = terrain.window(rows, cols)
        return make(tile, *np.meshgrid(*tile.coordinates().values()))

    lazy = Tiled.lazy(terrain.shape, dtype, made)
    return lazy if is_large(terrain) else Tiled.of(lazy.whole)
