"""The finished ground a tile at a time: what each tile needs, and the pure function that makes it."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline import Tiled
from pipeline.stages.ground.cones import OVERRUN
from pipeline.stages.ground.config import Slopes
from pipeline.stages.ground.dig import dig, halo_of
from pipeline.stages.ground.grid import CUBIC_REACH, resampled
from pipeline.stages.ground.sea import shelf_cells, with_sea_bed
from pipeline.stages.ground.works import Works
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.water.bed import carve

type Window = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Tile:
    """`own` and `padded` are the first row and column and those after the last, without and with the halo."""

    terrain: Heightfield
    cell: float
    own: tuple[int, int, int, int]
    padded: tuple[int, int, int, int]
    works: Works

    @property
    def has_bed(self) -> bool:
        """Whether a river is to be dug in it."""
        return any(river.depths.any() for river in self.terrain.rivers)


@dataclass(frozen=True, eq=False, kw_only=True)
class DugTile(Ground):
    """`cut` and `fill` are cubic metres."""

    cut: float
    fill: float


def blank_ground(terrain: Heightfield, cell: float, shape: tuple[int, int]) -> Ground:
    """The terrain with nothing dug. At another cell it is empty, and every tile has to be laid over it."""
    rivers = tuple(replace(river, banks=np.zeros_like(river.banks)) for river in terrain.rivers)
    fields = vars(terrain) | {"notes": (), "cell": cell, "rivers": rivers}
    if cell != terrain.cell:
        fields["height"] = Tiled.zeros(shape, np.float32)
        fields |= {name: Tiled.zeros(shape, bool) for name in ("river", "keep_out") if fields[name] is not None}
    return Ground(**fields, moved=Tiled.zeros(shape, np.float32), paved=Tiled.zeros(shape, bool))  # type: ignore[arg-type]


def tile_of(terrain: Heightfield, blank: Ground, window: Window, works: Works, sea_depth: float) -> Tile:
    own = np.array([[part.start for part in window], [part.stop for part in window]])
    padded = np.clip(own + np.array([[-1], [1]]) * halo_of(blank.cell), 0, blank.shape)
    low, high = padded[:, ::-1] * blank.cell
    works = works.within(low, high, OVERRUN)
    if not works:
        padded = own
    margin = CUBIC_REACH + (0 if terrain.sea_level is None else shelf_cells(terrain.cell, sea_depth))
    near = terrain.around(padded[0, ::-1] * blank.cell, (padded[1, ::-1] - 1) * blank.cell, margin)
    return Tile(near, blank.cell, tuple(own.ravel().tolist()), tuple(padded.ravel().tolist()), works)


def finish(tile: Tile, slopes: Slopes, sea_depth: float) -> DugTile:
    terrain, cell, (top, left, bottom, right) = tile.terrain, tile.cell, tile.padded
    terrain = terrain.replaced(height=with_sea_bed(terrain.height, terrain.cell, terrain.sea_level, sea_depth))
    xs, zs = np.arange(left, right) * cell, np.arange(top, bottom) * cell
    arrays = resampled(terrain, xs, zs)
    base, arrays["paved"] = arrays["height"], np.zeros((bottom - top, right - left), bool)
    bed = carve(terrain, base, xs, zs, cell)
    arrays["height"] = bed.height
    if tile.works:
        wet = bed.wet | arrays.get("river", False)
        dug, arrays["paved"] = dig(bed.height.astype(np.float64), wet, (top, left), cell, tile.works, slopes)
        arrays["height"] = np.where(arrays["paved"], dug, np.maximum(dug, bed.brim)).astype(np.float32)
    arrays["moved"] = np.nan_to_num(arrays["height"] - base)

    first_row, first_col, last_row, last_col = tile.own
    own = np.s_[first_row - top : last_row - top, first_col - left : last_col - left]
    arrays = {name: np.ascontiguousarray(values[own]) for name, values in arrays.items()}
    cut, fill = (float(np.maximum(sign * arrays["moved"], 0).sum(dtype=np.float64)) * cell**2 for sign in (-1, 1))
    return DugTile(**arrays, cell=cell, origin=(first_col * cell, first_row * cell), cut=cut, fill=fill)  # type: ignore[arg-type]
