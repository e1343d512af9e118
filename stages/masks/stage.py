"""Masks on the ground's grid, a work item a tile. By default, only those that colour the ground are made."""

import math
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Item, Range, Tiled, stage
from pipeline.stages.geometry.footprints import PLOT, FootprintIndex, Footprints
from pipeline.stages.geometry.water import water_at, water_distance
from pipeline.stages.masks.paint import HALO, Plot, Square, as_bytes, cover_of, share_of, slope_of, wetness_of
from pipeline.stages.model import masks as names
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import MaskTile, Tints, whole_mask
from pipeline.stages.model.road import RoadClasses
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.scatter.tiles import tiles_under

TREE = 3.0  # m; under a taller layer, the ground is a forest floor
BARE = {"places": None, "scatter": None, "export.masks": [None, False]}
"""A world that has no masks. Its heights need no route, and its flow is never routed."""


@stage(name="tint_plots", when=BARE)
def no_tints() -> list[Item[Square]]:
    return []


@stage(name="mask_plots", when=BARE)
def no_masks() -> list[Item[Plot]]:
    return []


@stage
def tint_plots(ground: Ground, wetness: Heightfield, species: dict[str, Species]) -> list[Item[Square]]:
    items, cell = [], ground.cell
    for key, (rows, cols) in ground.tiles().items():
        low, high = np.array([[cols.start, rows.start], [cols.stop, rows.stop]]) * cell
        planted = tiles_under(low - HALO - cell, high + HALO + cell, ground.extent) if species else []
        shape = rows.stop - rows.start, cols.stop - cols.start
        square = Square((rows.start, cols.start), shape, cell, wetness.around(low, high, margin=2))
        items.append(Item(key, square, {"scatter_tile": planted}))
    return items


@stage(over="tint_plots")
def wet_tile(*, item: Square) -> Tints:
    return Tints(wet=as_bytes(wetness_of(item)))


@stage(over="tint_plots")
def wooded_tile(scatter_tile: dict[Any, Scatter], species: dict[str, Species], *, item: Square) -> Tints:
    trees = {name: kind for name, kind in species.items() if kind.tall > TREE}
    return Tints(wooded=as_bytes(sum(_covers(item, scatter_tile, trees).values(), np.zeros(item.shape, np.float32))))


@stage
def ground_tints(ground: Ground, wooded_tile: dict[Any, Tints], wet_tile: dict[Any, Tints]) -> Tints:
    if not wet_tile:
        return Tints()
    firsts = {key: (rows.start, cols.start) for key, (rows, cols) in ground.tiles().items()}
    wooded, wet = (
        Tiled.zeros(ground.shape, np.uint8).patched({firsts[key]: tile.tiled(name) for key, tile in tiles.items()})
        for name, tiles in (("wooded", wooded_tile), ("wet", wet_tile))
    )
    return Tints(wooded, wet)  # type: ignore[arg-type]


@stage
def mask_plots(
    ground: Ground,
    wetness: Heightfield,
    species: dict[str, Species],
    footprints: Footprints,
) -> list[Item[Plot]]:
    index, halo, items = FootprintIndex(footprints.all), math.ceil(HALO / ground.cell) + 1, []
    for item, window in zip(tint_plots(ground, wetness, species), ground.tiles().values(), strict=True):
        near = ground.window(*(slice(part.start - halo, part.stop + halo) for part in window))
        own = index.near(near.origin, near.origin + near.extent, near.cell)
        items.append(Item(item.key, Plot(**vars(item.value), ground=near, footprints=own), item.needs))
    return items


@stage(over="mask_plots", config="masks")
def mask_tile(
    scatter_tile: dict[Any, Scatter],
    species: dict[str, Species],
    *,
    item: Plot,
    classes: RoadClasses,
    deepest: Annotated[float, Range(gt=0)],
    bank: Annotated[float, Range(gt=0, le=HALO)],
) -> MaskTile:
    ground, (x, z) = item.ground, item.places
    moved = ground.moved[item.inside] / deepest
    shares = {names.COVER + name: cover for name, cover in _covers(item, scatter_tile, species).items()}
    shares |= {
        names.WETNESS: np.fmax(wetness_of(item), 1 - water_distance(ground, x, z, bank) / bank),
        names.SLOPE: slope_of(item) / names.STEEPEST,
        names.FILL: moved,
        names.CUT: -moved,
        names.WATER: water_at(ground, x, z),
    }
    for name, kind in {names.PLOTS: PLOT, **{names.ROAD + each: each for each in reversed(classes)}}.items():
        shares[name] = share_of(item, [each for each in item.footprints if each.kind == kind])
    return MaskTile(item.first, {name: as_bytes(share) for name, share in shares.items()})


@stage
def masks(ground: Ground, mask_tile: dict[Any, MaskTile]) -> xr.Dataset:
    """A variable for each mask, from 0 to 255."""
    tiles = list(mask_tile.values())
    if not tiles:
        return xr.Dataset(
            attrs={"notes": ["A world with no places and no layers has masks only with export.masks=true."]}
        )
    variables = {name: (("z", "x"), whole_mask(tiles, name, ground.shape)) for name in tiles[0].masks}
    return xr.Dataset(variables, coords=ground.coordinates())


def _covers(plot: Square, tiles: dict[Any, Scatter], species: dict[str, Species]) -> dict[str, np.ndarray]:
    pieces = list(tiles.values())
    plants = Scatter.joined(pieces, pieces[0].layers if pieces else ())
    tallest_last = sorted(species.items(), key=lambda each: each[1].tall)
    return {name: cover_of(plot, plants.of(name), kind.spread) for name, kind in tallest_last}
