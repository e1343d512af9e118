"""Whether a city of a given size fits its ground, and the plinth that it then stands on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import BuildError, Key, Range
from pipeline.stages.geometry.water import dry_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan, Rectangle

CityAt = Annotated[Plan | None, Key("city.at")]


@dataclass(frozen=True)
class Plinth:
    margin: Annotated[float, Range(ge=2, le=8)]
    lift: Annotated[float, Range(gt=0, le=10)]
    max_height: Annotated[float, Range(gt=0)]


PlinthConfig = Annotated[Plinth, Key("plinth")]


@dataclass(frozen=True)
class Block:
    """What a city stands on: its `top`, walkway included, and the `lowest` ground under it."""

    top: Rectangle
    lowest: float


def too_large(at: Plan, extent: Sequence[float], key: str, trouble: str) -> BuildError:
    return BuildError(
        f"The city ({extent[0]:g} x {extent[1]:g} m) is too large for its ground at {key}.at=[{at[0]:g},{at[1]:g}]: "
        f"{trouble}. Lower {key}.size or city.tile, or choose another {key}.at."
    )


def ground_under(terrain: Heightfield, at: Plan, extent: Sequence[float], margin: float, key: str) -> np.ndarray:
    """The samples under a city that is `extent` metres across and centred on `at`. They must all be dry and free."""
    half, cell, (rows, cols) = np.divide(extent, 2) + margin, terrain.cell, terrain.shape
    (west, north), (east, south) = (at - half) / cell, (at + half) / cell
    if not (west >= 0 and north >= 0 and east <= cols - 1 and south <= rows - 1):
        raise too_large(at, extent, key, "it would run off the map")
    under = np.s_[math.floor(north) : math.ceil(south) + 1, math.floor(west) : math.ceil(east) + 1]
    z, x = np.ogrid[under]
    for band in np.array_split(z, 1 + z.size * x.size // 1_000_000):
        if not dry_at(terrain, *np.broadcast_arrays(x * cell, band * cell)).all():
            raise too_large(at, extent, key, "it would stand on water, a void or a keep-out area")
    return terrain.window(*under).height


def block_at(
    at: Plan, extent: Sequence[float], level: float, ground: np.ndarray, plinth: Plinth, key: str = "city"
) -> Block:
    lowest = float(ground.min())
    if level - lowest > plinth.max_height:
        raise too_large(at, extent, key, f"its plinth would be {level - lowest:.0f} m high, over plinth.max_height")
    across, deep = (side + 2 * plinth.margin for side in extent)
    return Block(Rectangle(at, (across, deep), level=level), lowest)


def fit_plinth(terrain: Heightfield, at: Plan, extent: Sequence[float], plinth: Plinth) -> Block:
    """A plinth that clears all the ground under it, for a world whose ground is not dug."""
    ground = ground_under(terrain, at, extent, plinth.margin, "city")
    return block_at(at, extent, round(float(ground.max()) + plinth.lift, 3), ground, plinth)
