"""Roads, their classes, and the junctions at which they meet."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from pipeline import Key, Range

DECK = "deck"  # the class that stands on piers, under its own rules; it has no entry in `road_classes`

type Point = tuple[float, float, float]


@dataclass(frozen=True)
class RoadClass:
    width: Annotated[float, Range(ge=1, le=30)]
    max_grade: Annotated[float, Range(gt=0, le=0.6)]
    radius: Annotated[float, Range(gt=0, le=500)]
    max_cut: Annotated[float, Range(ge=0, le=50)]
    max_fill: Annotated[float, Range(ge=0, le=50)]
    carries: Literal["cars", "walkers"] = "walkers"
    material: str = "gravel"


RoadClasses = Annotated[dict[str, RoadClass], Key("road_classes")]


@dataclass(frozen=True)
class Span:
    """A stretch of a road by index, both ends included. A `wall` lies on the ground with a retaining wall beside it."""

    kind: Literal["bridge", "wall"]
    first: int
    last: int


@dataclass(frozen=True)
class Junction:
    id: str
    at: Point


@dataclass(frozen=True, eq=False)
class Road:
    """One edge of the network. `points` is the surface's centre line from node to node, and it is level across.

    `start` and `end` name a place or a junction. `place` is the village whose street it is, and `serves` the roads of
    the config that run along it. Only a deck has `landings`. A `paved` road's surface is laid by its place.
    """

    id: str
    road_class: str
    width: float
    start: str
    end: str
    points: np.ndarray
    spans: tuple[Span, ...] = ()
    place: str | None = None
    serves: tuple[str, ...] = ()
    landings: tuple[tuple[int, int], ...] = ()
    paved: bool = False
