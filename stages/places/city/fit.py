"""Whether a city of a given size fits its ground, and the plinth that it then stands on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pipeline import Key, Range
from pipeline.stages.geometry.water import dry_at
from pipeline.stages.model.heightfield import Heightfield

CityAt = Annotated[tuple[float, float] | None, Key("city.at")]
SMALLER = "Lower city.size or city.tile, or choose another city.at"


@dataclass(frozen=True)
class Plinth:
    margin: Annotated[float, Range(ge=2, le=8)]
    lift: Annotated[float, Range(gt=0, le=10)]
    max_height: Annotated[float, Range(gt=0)]


PlinthConfig = Annotated[Plinth, Key("plinth")]


def fit_plinth(
    terrain: Heightfield, at: tuple[float, float] | None, extent: Sequence[float], plinth: Plinth
) -> dict[str, Any] | str | None:
    """The plinth for a city `extent` metres across, centred on `at` or else on the terrain's kept ground.

    It is a `center`, a `size`, the `level` of its top and the `lowest` ground under it. Where the city is too large
    the answer is the reason, and where it has been given no ground at all, None.
    """
    size = np.add(extent, 2 * plinth.margin)
    if at is None:
        kept = terrain.landmarks.get("city_ground")
        if kept is None:
            return None
        if (size > kept["size"]).any():
            across, deep = np.subtract(kept["size"], 2 * plinth.margin)
            return f"it is too large for its ground, which holds {across:g} x {deep:g} m. {SMALLER}"
        at = kept["center"]
    too_large = f"it is too large for its ground at [{at[0]:g},{at[1]:g}]"

    cell, (rows, cols) = terrain.cell, terrain.height.shape
    (west, north), (east, south) = (at - size / 2) / cell, (at + size / 2) / cell
    if not (west >= 0 and north >= 0 and east <= cols - 1 and south <= rows - 1):
        return f"{too_large}, and would run off the map. {SMALLER}"
    under = np.s_[math.floor(north) : math.ceil(south) + 1, math.floor(west) : math.ceil(east) + 1]
    z, x = np.ogrid[under]
    for band in np.array_split(z, 1 + z.size * x.size // 1_000_000):
        if not dry_at(terrain, *np.broadcast_arrays(x * cell, band * cell)).all():
            return f"{too_large}, and would stand on water, a void or a keep-out area. {SMALLER}"
    ground = terrain.height[under]
    lowest, level = float(ground.min()), round(float(ground.max()) + plinth.lift, 3)
    if level - lowest > plinth.max_height:
        return f"{too_large}, where its plinth would be {level - lowest:.0f} m high, over plinth.max_height. {SMALLER}"
    return {"center": list(at), "size": size.tolist(), "level": level, "lowest": lowest}
