"""Water as masks on a terrain's own samples, which is how decks and streets are planned round it."""

import numpy as np

from pipeline import Tiled
from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.geometry.water import in_lake
from pipeline.stages.model.heightfield import Heightfield


def with_masks(terrain: Heightfield) -> Heightfield:
    """Without vectors: rivers that are not marked yet join the mask `river`, and outlined lakes `keep_out`."""
    rivers = tuple(river for river in terrain.rivers if river.banks.any())
    lakes = [lake for lake in terrain.lakes if lake.outline]
    plain = terrain.replaced(rivers=(), lakes=tuple(lake for lake in terrain.lakes if not lake.outline))
    names = [name for name, wanted in (("river", rivers), ("keep_out", lakes)) if wanted]
    if not names:
        return plain
    plain = plain.replaced(**{name: Tiled.zeros(terrain.shape, bool) for name in names if vars(plain)[name] is None})
    patches: dict[str, dict[tuple[int, ...], Tiled]] = {name: {} for name in names}
    for rows, cols in terrain.tiles().values():
        tile = plain.window(rows, cols)
        x, z = np.meshgrid(*tile.coordinates().values())
        for name in names:
            marked = np.array(getattr(tile, name))
            if name == "river":
                for river in rivers:  # A sample stands for the whole cell round it.
                    marked.flat[beside(river, x.ravel(), z.ravel(), terrain.cell / 2**0.5).index] = True
            for lake in lakes if name == "keep_out" else ():
                marked |= in_lake(lake, x, z) & (tile.height <= lake.level)
            patches[name][rows.start, cols.start] = Tiled.of(marked)
    return plain.replaced(**{name: plain.tiled(name).patched(patches[name]) for name in names})
