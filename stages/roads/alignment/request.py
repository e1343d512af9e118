"""What the search for one stretch of road in the ground is asked for."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Range
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass

Price = Annotated[float, Range(ge=0, le=1000)]


@dataclass(frozen=True)
class SearchConfig:
    earth_price: Price
    mean_moved: Annotated[float, Range(gt=0)]
    slope_price: Price
    wall_price: Price
    climb_price: Price
    curve_price: Price
    hairpin_price: Price
    bridge_price: Price
    overpass_price: Annotated[float, Range(ge=0, le=100_000)]
    longest_bridge: Annotated[float, Range(ge=0, le=2000)]
    effort: Annotated[float, Range(gt=0, le=10)]


@dataclass(frozen=True, eq=False)
class Ports:
    """The poses at which a stretch may end, each facing along it, with what it costs to use each.

    The stretch leaves `at` (x, y, z) at `grade`, and runs straight for `stub` metres, over which it minds no obstacle.
    For its first `rest` metres it should be gentle enough for a junction.
    """

    at: np.ndarray
    heading: np.ndarray
    grade: np.ndarray
    stub: np.ndarray
    cost: np.ndarray
    rest: np.ndarray

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, chosen: np.ndarray) -> Ports:
        return Ports(**{name: values[chosen] for name, values in vars(self).items()})

    def __add__(self, other: Ports) -> Ports:
        return Ports(**{name: np.concatenate([values, getattr(other, name)]) for name, values in vars(self).items()})


@dataclass(frozen=True)
class Sway:
    """Seeded noise in the price of the ground: it is e to the `amount` times as dear in some parts as on average."""

    seed: int
    amount: float


@dataclass(frozen=True, eq=False)
class Request:
    """`stops` are two (x, z) near the ends. They fix the guide's grid, so that it stays as other roads come and go.

    The road stays between the two corners `bounds`.
    `discs` are rows of x, z, the radius that the centre line keeps out of, a road's height there or NaN, and the least
    height of a bridge over it or inf.
    A road that would cost over `dearest` times its length, being mostly walls and hairpins, is not sought.
    """

    terrain: Heightfield
    kind: RoadClass
    stops: np.ndarray
    bounds: np.ndarray
    discs: np.ndarray
    search: SearchConfig
    sway: Sway
    rest_every: float = 1e9
    rest_grade: float = 0.0
    dearest: float = math.inf
    crosses: bool = False  # whether another road may be in its way
