"""Roads, their classes, and the junctions at which they meet."""

from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Opening:
    """A point on a deck's edge at which its parapet leaves a gap."""

    at: Point
    width: float


@dataclass(frozen=True, eq=False)
class Road:
    """One edge of the network. `points` is the surface's centre line from node to node, and it is level across.

    `start` and `end` name a place or a junction. `place` is the village whose street it is, and `serves` the roads of
    the config that run along it. Only a deck has `landings` and `openings`. Its one span is the part that is made
    of boxes, and over its first `no_climb` pieces it never climbs. A `paved` road's surface is laid by its place.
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
    openings: tuple[Opening, ...] = ()
    no_climb: int = 0

    def part(self, first: int, last: int) -> Road:
        """The stretch between two of its points, under the same names."""
        spans = (Span(each.kind, max(each.first - first, 0), min(each.last, last) - first) for each in self.spans)
        return replace(
            self,
            points=self.points[first : last + 1],
            spans=tuple(span for span in spans if span.first < span.last),
            landings=tuple((a - first, b - first) for a, b in self.landings if first <= a and b <= last),
            no_climb=max(min(self.no_climb, last) - first, 0),
        )

    def reversed(self) -> Road:
        last = len(self.points) - 1
        spans = tuple(Span(span.kind, last - span.last, last - span.first) for span in self.spans[::-1])
        landings = tuple((last - b, last - a) for a, b in self.landings[::-1])
        back = replace(self, points=self.points[::-1], spans=spans, landings=landings, no_climb=0)
        return replace(back, start=self.end, end=self.start)
