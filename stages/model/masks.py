"""What lies on the ground, as bytes on its grid."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Dims, TiledRecord

WATER, WETNESS, SLOPE, CUT, FILL, PLOTS = "water", "wetness", "slope", "cut", "fill", "plots"
COVER, ROAD = "cover_", "road_"  # before the name of a layer, or of a class of road
STEEPEST = 90.0  # degrees at which the mask of slope is 255


@dataclass(frozen=True, eq=False)
class MaskTile:
    """Masks by name, in the order in which they are painted over one another. `first` is their row and column."""

    first: tuple[int, int]
    masks: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Tints(TiledRecord):
    """The masks that colour the built-in ground: how far it lies under trees, and how wet it is."""

    wooded: Annotated[np.ndarray | None, Dims("z", "x")] = None
    wet: Annotated[np.ndarray | None, Dims("z", "x")] = None


def whole_mask(tiles: list[MaskTile], name: str, shape: tuple[int, int]) -> np.ndarray:
    whole = np.empty(shape, np.uint8)
    for tile in tiles:
        (top, left), part = tile.first, tile.masks[name]
        whole[top : top + part.shape[0], left : left + part.shape[1]] = part
    return whole
