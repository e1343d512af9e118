"""What the city's stages hand to one another."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Dims, Range
from pipeline.stages.city.cells import WALK

FIELD = ("destination", "mover", "row", "col")


@dataclass(frozen=True, eq=False)
class CityPlan:
    """`tile` is the metres across a cell."""

    cells: Annotated[np.ndarray, Dims("row", "col")]
    tile: float

    @property
    def extent(self) -> np.ndarray:
        """Metres in x and z."""
        return np.array(self.cells.shape[::-1]) * self.tile


@dataclass(frozen=True)
class Mover:
    mask: Annotated[int, Range(ge=1, le=WALK)]
    width: Annotated[int, Range(ge=1, le=64)]


@dataclass(frozen=True, eq=False)
class Floods:
    """Steps to each destination's `goal`, for each kind of mover."""

    distance: Annotated[np.ndarray, Dims(*FIELD)]
    goal: Annotated[np.ndarray, Dims("destination", "mover", "col_row")]
    destination: Annotated[np.ndarray, Dims("destination")]
    mover: Annotated[np.ndarray, Dims("mover")]
    tile: float
    movers: dict[str, Mover]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Population:
    """`at` is [x, z] in the city's frame, and `heading` a unit [dx, dz]. Cars come first. `hand` is 1 to keep right."""

    type: Annotated[np.ndarray, Dims("spawn")]
    at: Annotated[np.ndarray, Dims("spawn", "xz")]
    heading: Annotated[np.ndarray, Dims("spawn", "xz")]
    hand: int
