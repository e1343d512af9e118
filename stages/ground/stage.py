"""The `ground` stage: the finished ground that every export uses. Only tiles that differ from the terrain are made."""

from dataclasses import dataclass
from typing import Annotated, Any

from pipeline import Item, Key, Range, stage
from pipeline.stages.ground.config import SamplingConfig, SlopesConfig
from pipeline.stages.ground.grid import dug_cell, shape_at
from pipeline.stages.ground.paving import Paving
from pipeline.stages.ground.sea import is_flat_sea
from pipeline.stages.ground.tiles import DugTile, Tile, blank_ground, finish, tile_of
from pipeline.stages.ground.works import Works, joined
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield

SeaDepth = Annotated[float, Key("ground.sea_depth"), Range(gt=0, le=100)]


@dataclass(frozen=True)
class Grid:
    cell: float
    shape: tuple[int, int]


@dataclass(frozen=True)
class FlatSea:
    """The terrain's tiles that hold some."""

    tiles: tuple[tuple[int, int], ...] = ()


@stage
def ground_limit(terrain: Heightfield, *, sampling: SamplingConfig, places: Annotated[Any, Key("places")]) -> Grid:
    """Refuses a level that is too large before its places and roads are planned."""
    cell = dug_cell(terrain, sampling) if places else terrain.cell
    return Grid(cell, shape_at(terrain, cell, sampling))


@stage
def flat_sea(terrain: Heightfield) -> FlatSea:
    if (level := terrain.sea_level) is None:
        return FlatSea()
    grown = {at: [slice(part.start - 1, part.stop + 1) for part in window] for at, window in terrain.tiles().items()}
    return FlatSea(
        tuple((i, j) for (i, j), part in grown.items() if is_flat_sea(terrain.window(*part).height, level).any())
    )


@stage
def all_works(paving: dict[Any, Paving], site_works: Works) -> Works:
    return joined([site_works, *(each.works for each in paving.values())])


@stage
def ground_grid(watered: Heightfield, all_works: Works, *, sampling: SamplingConfig) -> Grid:
    has_banks = any(river.banks.any() for river in watered.rivers)
    cell = dug_cell(watered, sampling) if all_works or has_banks or sampling.cell else watered.cell
    return Grid(cell, shape_at(watered, cell, sampling))


@stage
def ground_tiles(
    watered: Heightfield, ground_grid: Grid, all_works: Works, flat_sea: FlatSea, *, sea_depth: SeaDepth
) -> list[Item[Tile]]:
    blank = blank_ground(watered, ground_grid.cell, ground_grid.shape)
    tiles = {at: tile_of(watered, blank, window, all_works, sea_depth) for at, window in blank.tiles().items()}
    is_resampled = blank.cell != watered.cell
    return [
        Item(at, tile)
        for at, tile in tiles.items()
        if is_resampled or tile.works or tile.has_bed or at in flat_sea.tiles
    ]


@stage(over="ground_tiles")
def ground_tile(*, item: Tile, slopes: SlopesConfig, sea_depth: SeaDepth) -> DugTile:
    return finish(item, slopes, sea_depth)


@stage
def ground(watered: Heightfield, ground_grid: Grid, ground_tile: dict[Any, DugTile]) -> Ground:
    tiles = ground_tile.values()
    cut, fill = sum(tile.cut for tile in tiles), sum(tile.fill for tile in tiles)
    figures = {"earth_cut_m3": round(cut), "earth_fill_m3": round(fill)} if cut or fill else {}
    return blank_ground(watered, ground_grid.cell, ground_grid.shape).patched(tiles).replaced(figures=figures)
