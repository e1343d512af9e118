"""What a search is asked for."""

import math
from dataclasses import dataclass
from typing import Annotated

from pipeline import Key, Range
from pipeline.stages.geometry.areas import Area
from pipeline.stages.roads.way.line import HairpinConfig, Line, PiecesConfig

Point = tuple[float, float]


@dataclass(frozen=True)
class Search:
    grade: Annotated[float, Key("grade"), Range(gt=0)]
    max_height: Annotated[float, Range(ge=1)]
    keep_out: list[Area]
    radius: Annotated[float, Range(gt=0)]
    tightest: Annotated[float, Range(gt=0)]
    hairpin_price: Annotated[float, Range(ge=0)]
    curve_price: Annotated[float, Range(ge=0)]
    climb_price: Annotated[float, Range(ge=0)]
    pier_price: Annotated[float, Range(ge=0)]
    effort: Annotated[float, Range(gt=0, le=10)]
    lift: Annotated[float, Key("relax_heights.lift"), Range(ge=0)]
    hairpin: HairpinConfig
    pieces: PiecesConfig

    @property
    def least_radius(self) -> float:
        return max(self.tightest, 1.5 * self.pieces.deck.width)

    @property
    def spacing(self) -> float:
        """Between the points of a searched line before it is cut, so that the tightest curve keeps the bend rule.

        On a ramp, a bend's step grows with the deck's width, so a wide deck bends less at a time.
        """
        deck, rules = self.pieces.deck, self.pieces.rules
        walked = max(deck.width / 2 - deck.parapet_thickness - deck.radius, 0.1)
        bend = min(math.radians(rules.max_bend), 1.2 * rules.lip / (rules.ramp_limit * walked))
        return min(2.0, 0.95 * self.least_radius * bend)


SearchConfig = Annotated[Search, Key("route")]
Waypoints = Annotated[list[Point], Key("route.waypoints")]


@dataclass(frozen=True)
class Pose:
    """One end of a search. With no `heading` any will do, and with no `height` the deck is as low as it can be.

    `key` is the config key that moves it, for messages. A goal may lead on to a `street`, which would begin at `level`.
    """

    at: Point
    heading: Point | None = None
    height: float | None = None
    key: str = "town.at"
    street: Line | None = None
    level: float | None = None
