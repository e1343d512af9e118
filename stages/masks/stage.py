"""Masks on the ground's grid, a work item a tile. By default, only those that colour the ground are made."""

import math
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Item, Range, Tiled, stage
from pipeline.stages.geometry.footprints import PLOT, FootprintIndex, Footprints
from pipeline.stages.geometry.water import water_at, water_distance
from pipeline.stages.masks.paint import HALO, Plot, as_bytes, cover_of, share_of, slope_of, wetness_of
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
def no_tints() -> list[Item[Plot]]:
    return []


@stage(name="mask_plots", when=BARE)
def no_masks() -> list[Item[Plot]]:
    return []


@stage
def tint_plots(ground: Ground, wetness: Heightfield, species: dict[str, Species]) -> list[Item[Plot]]:
    items, halo = [], math.ceil(HALO / ground.cell) + 1
    for key, (rows, cols) in ground.tiles().items():
        near = ground.window(*(slice(part.start - halo, part.stop + halo) for part in (rows, cols)))
        low, high = np.array(near.origin), near.origin + near.extent
        top, left = min(rows.start, halo), min(cols.start, halo)
        own = top, left, top + rows.stop - rows.start, left + cols.stop - cols.start
        planted = tiles_under(low - ground.cell, high + ground.cell, ground.extent) if species else []
        items.append(Item(key, Plot(near, own, wetness.around(low, high, margin=2)), {"scatter_tile": planted}))
    return items


@stage(over="tint_plots")
def tint_tile(scatter_tile: dict[Any, Scatter], species: dict[str, Species], *, item: Plot) -> MaskTile:
    wet = wetness_of(item)
    trees = {name: kind for name, kind in species.items() if kind.tall > TREE}
    wooded = sum(_covers(item, scatter_tile, trees).values(), np.zeros_like(wet))
    return MaskTile(item.first, {"wooded": as_bytes(wooded), "wet": as_bytes(wet)})


@stage
def ground_tints(ground: Ground, tint_tile: dict[Any, MaskTile]) -> Tints:
    if not tint_tile:
        return Tints()
    blank = Tiled.zeros(ground.shape, np.uint8)
    wooded, wet = (
        blank.patched({tile.first: Tiled.of(tile.masks[name]) for tile in tint_tile.values()})
        for name in ("wooded", "wet")
    )
    return Tints(wooded, wet)  # type: ignore[arg-type]


@stage
def mask_plots(
    ground: Ground,
    wetness: Heightfield,
    species: dict[str, Species],
    footprints: Footprints,
) -> list[Item[Plot]]:
    index, items = FootprintIndex(footprints.all), []
    for item in tint_plots(ground, wetness, species):
        assert item.value
        near = item.value.ground
        own = index.near(near.origin, near.origin + near.extent, near.cell)
        items.append(replace(item, value=replace(item.value, footprints=own)))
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


def _covers(plot: Plot, tiles: dict[Any, Scatter], species: dict[str, Species]) -> dict[str, np.ndarray]:
    pieces = list(tiles.values())
    plants = Scatter.joined(pieces, pieces[0].layers if pieces else ())
    tallest_last = sorted(species.items(), key=lambda each: each[1].tall)
    return {name: cover_of(plot, plants.of(name), kind.spread) for name, kind in tallest_last}
