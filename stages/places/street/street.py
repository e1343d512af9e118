"""The street: a straight run of equal pieces with a strip of plots on each side."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Key, Range
from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.deck.shape import DeckConfig, RulesConfig, left_of
from pipeline.stages.geometry.areas import Area

SIDES = {"left": 1.0, "right": -1.0}
"""Walking up the street, as multiples of `left_of` its heading. Arrays by side are in this order."""


@dataclass(frozen=True)
class Room:
    across: Annotated[float, Range(gt=0)]
    deep: Annotated[float, Range(gt=0)]
    count: Annotated[int, Range(ge=1)]
    least: Annotated[int, Range(ge=0, le=100)] = 0


@dataclass(frozen=True)
class Street:
    length: Annotated[float, Range(ge=4, le=2000)]
    piece: Annotated[float, Range(ge=2)]
    apron: Annotated[float, Range(ge=1, le=50)]
    first_plot: Annotated[float, Range(ge=0)]
    plot_depth: Annotated[float, Range(gt=0)]
    run_in: Annotated[float, Range(gt=0)]
    headings: Annotated[int, Range(ge=1, le=720)]
    room: list[Room]
    deck: DeckConfig
    rules: RulesConfig
    lift: Annotated[float, Key("relax_heights.lift"), Range(ge=0)]
    floor_lift: Annotated[float, Key("town.floor_lift"), Range(ge=0)]
    max_height: Annotated[float, Key("route.max_height"), Range(ge=1)]

    @property
    def width(self) -> float:
        return self.deck.width

    @property
    def stations(self) -> np.ndarray:
        """How far up the street each joint is."""
        return np.linspace(0.0, self.length, math.ceil(self.length / self.piece) + 1)

    @property
    def frontage(self) -> float:
        """How far the buildings' fronts stand from the centre line."""
        return self.width / 2 + self.apron

    def plot_strips(self, at: np.ndarray, heading: np.ndarray) -> list[Area]:
        """The two areas that the plots and their aprons take, but for a verge beside the street."""
        if self.first_plot >= self.length:
            return []
        near, far = min(self.width, self.frontage), self.frontage + self.plot_depth
        middle = (self.first_plot + self.length) / 2
        size, yaw = (far - near, self.length - self.first_plot), float(yaw_of(heading))
        return [
            Area(tuple(beside(at, heading, middle, side * (near + far) / 2).tolist()), size=size, yaw=yaw)
            for side in SIDES.values()
        ]


StreetConfig = Annotated[Street, Key("street")]


def beside(at: np.ndarray, heading: np.ndarray, along: np.ndarray | float, left: np.ndarray | float) -> np.ndarray:
    """The points (x, z) that lie `along` the heading from `at`, and `left` of it."""
    return at + heading * np.asarray(along)[..., None] + left_of(heading) * np.asarray(left)[..., None]


def spaced(first: float, last: float, step: float) -> np.ndarray:
    """Even samples at most `step` apart, both ends included."""
    return np.linspace(first, last, math.ceil(abs(last - first) / step) + 1)
