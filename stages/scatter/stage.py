"""The `scatter` stage: a work item a tile, so that an edit plants few again."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from pipeline import InputError, Item, Key, Range, stage
from pipeline.stages.geometry.footprints import FootprintIndex, Footprints, outermost
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.scatter import DENSITY, Scatter, Species
from pipeline.stages.scatter.keys import Layer
from pipeline.stages.scatter.plant import Patch, Rule, halo_of, plant
from pipeline.stages.scatter.spacing import grown
from pipeline.stages.scatter.stencil import Stencil
from pipeline.stages.scatter.tiles import tile_side, tiles_under

Verge = Annotated[float, Key("planting.verge"), Range(ge=1.2, le=100)]
SolidWithin = Annotated[float, Key("planting.solid_within"), Range(ge=0, le=100_000)]
SPARE = 1.1  # for the error of simplified outlines


@stage(over="scatter_layers", config="planting")
def scatter_rule(species: Species, *, key: str, item: Layer, rounds: Annotated[int, Range(ge=1, le=40)]) -> Rule:
    return Rule(key, item, round(species.foot * (1 + item.vary), 3), len(species.variants), rounds)


@stage(config="planting")
def scatter_tiles(
    ground: Ground,
    scatter_rule: dict[str, Rule],
    stencil: dict[str, Stencil],
    footprints: Footprints,
    *,
    verge: Verge,
    solid_within: SolidWithin,
    max_instances: Annotated[int, Range(ge=1)],
) -> list[Item[Patch]]:
    if not (rules := list(scatter_rule.values())):
        return []
    extent = ground.extent
    _check_count(rules, float(extent.prod()), max_instances)
    stencils = {
        rule.name: stencil[rule.name].over(extent, f"scatter.{rule.name}.mask") for rule in rules if rule.layer.mask
    }
    index, halo = FootprintIndex(outermost(footprints.all)), halo_of(rules)
    side, items = tile_side(extent), []
    for row, col in tiles_under(0 * extent, extent, extent):
        corner = np.array([col, row]) * side
        box = np.r_[corner, np.minimum(corner + side, extent)]
        wide = grown(box, halo)
        own = [replace(rule, stencil=stencils[rule.name].around(wide)) if rule.layer.mask else rule for rule in rules]
        near = index.near(wide[:2], wide[2:], SPARE * max(verge, solid_within - halo / SPARE))
        items.append(Item((row, col), Patch(box, ground.around(wide[:2], wide[2:], margin=2), near, tuple(own))))
    return items


@stage(name="scatter_tiles", when={"scatter": None})
def no_tiles() -> list[Item[Patch]]:
    """So that a world with no layers draws its ground without waiting for its scene."""
    return []


def _check_count(rules: list[Rule], area: float, most: int) -> None:
    if (count := sum(DENSITY * area / rule.layer.spacing**2 for rule in rules)) > most:
        densest = min(rules, key=lambda rule: rule.layer.spacing)
        raise InputError(
            f"scatter: on {area / 1e6:,.1f} km² the layers could come to {count:,.0f} instances; the limit, "
            f"planting.max_instances, is {most:,}. Raise scatter.{densest.name}.spacing, or choose a part of the map "
            "with terrain.crop."
        )


@stage(over="scatter_tiles")
def scatter_tile(*, item: Patch, verge: Verge, solid_within: SolidWithin) -> Scatter:
    return plant(item, verge, solid_within)


@stage
def scatter(scatter_tile: dict[Any, Scatter]) -> Scatter:
    tiles = list(scatter_tile.values())
    whole = Scatter.joined(tiles, tiles[0].layers if tiles else ())
    counts = dict(zip(whole.layers, np.bincount(whole.layer, minlength=len(whole.layers)).tolist(), strict=True))
    notes = [
        f"scatter.{name} has no instances: no free ground suits its slope, height, water and mask."
        for name, count in counts.items()
        if not count
    ]
    return replace(whole, figures={"instances": len(whole)} if tiles else {}, notes=tuple(notes))
