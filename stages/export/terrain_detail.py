"""How finely each part of the ground is drawn. The ground is measured a block at a time, so that an edit redoes few."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Item, Range, stage
from pipeline.stages.export import detail
from pipeline.stages.export.land_colours import BARE
from pipeline.stages.export.landscape import Detail
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import Tints


@dataclass(frozen=True)
class Block:
    """A square of whole chunks, `cells` a side, and as much of the ground as lies in it."""

    ground: Ground
    chunk: int
    cells: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Squares:
    levels: tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Land:
    """The heights over which the land's colours run. They are the terrain's, so that no road changes them."""

    lowest: float
    highest: float


@stage
def land_heights(terrain: Heightfield) -> Land:
    height = terrain.overview().height
    lowest, highest = float(np.fmin.reduce(height, axis=None)), float(np.fmax.reduce(height, axis=None))
    return Land(lowest if terrain.sea_level is None else max(lowest, terrain.sea_level), highest)


@stage
def ground_blocks(ground: Ground) -> list[Item[Block]]:
    chunk, items = detail.chunk_cells(ground.shape), []
    for key, corners in detail.blocks_of(ground.shape, chunk).items():
        (top, left), (bottom, right) = corners[0], np.add(corners[-1], chunk).tolist()
        window = ground.window(slice(top, bottom + 1), slice(left, right + 1))
        items.append(Item(key, Block(window, chunk, (bottom - top, right - left))))
    return items


@stage(over="ground_blocks")
def block_squares(*, item: Block) -> Squares:
    ground = item.ground
    bare = ground.paved | (np.abs(ground.moved) > BARE[0])
    marks = ground.paved * np.uint8(detail.PAVED) | bare * np.uint8(detail.DUG)
    return Squares(detail.square_ranks(ground.height, marks, ground.cell, ground.sea_level, item.chunk, item.cells))


@stage(when={"places": None}, joins="sights")
def way_ends(site: xr.Dataset) -> xr.Dataset:
    return xr.Dataset(attrs={"ends": [site.attrs["start"], site["street"].values[0]]})


@stage(config="export", gathers=["sights"])
def terrain_detail(
    ground: Heightfield,
    block_squares: dict[Any, Squares],
    land_heights: Land,
    ground_tints: Tints,
    sights: dict[str, xr.Dataset],
    *,
    tolerance: Annotated[float, Range(ge=0)],
    triangles: Annotated[int, Range(ge=10_000)],
    exact_up_to: Annotated[int, Range(ge=0)],
    reach: Annotated[float, Range(gt=0)],
) -> Detail:
    down, across = (range(last + 1) for last in max(block_squares))
    squares = [
        np.block([[block_squares[i, j].levels[level] for j in across] for i in down])
        for level in range(len(block_squares[0, 0].levels))
    ]
    ranks, threshold, notes = detail.sample_ranks(squares), 0, []
    if 2 * (ground.shape[0] - 1) * (ground.shape[1] - 1) > min(exact_up_to, triangles):
        wanted = max(detail.rank_of(tolerance), int(tolerance > 0))
        threshold = detail.threshold_for(ranks, triangles)
        if sights and threshold > wanted:
            ends = np.array(sights["way_ends"].attrs["ends"])
            detail.fade_with_distance(squares, ground.cell, ends, reach)
            ranks = detail.sample_ranks(squares)
            threshold = detail.threshold_for(ranks, triangles)
        threshold = max(wanted, threshold)
        if threshold > wanted:
            where = "near the way" if sights else "off the roads"
            notes.append(
                f"To keep within export.triangles={triangles}, the ground {where} is drawn to "
                f"{detail.error_of(threshold):.2f} m, not to export.tolerance={tolerance:g}. Its collision is exact."
            )
    return Detail(
        **vars(ground_tints),
        rank=ranks,  # type: ignore[arg-type]
        threshold=threshold,
        land=(land_heights.lowest, land_heights.highest),
        notes=tuple(notes),
    )
