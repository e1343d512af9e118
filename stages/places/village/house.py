"""A building's record, from which alone its shape follows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from pipeline.stages.model.character import Character
from pipeline.stages.places.village.plane import (
    polygon,
)
from pipeline.stages.places.village.settings import Village


@dataclass(frozen=True)
class Measures:
    """In metres, but for the `ramp`'s rise over run. `smear` is how far the ground's cells spread a step in it."""

    wall: float
    setback: float
    door: tuple[float, float]
    storey: float
    body: float
    ramp: float
    reach: float
    footing: float
    burial: float
    smear: float
    lane: float

    @classmethod
    def of(cls, config: Village, character: Character, ground_cell: float, lane: float) -> Measures:
        door = max(config.door[0], 2 * character.radius + 0.7), max(config.door[1], character.height + 0.45)
        return cls(
            config.wall,
            config.setback,
            door,
            max(config.storey, door[1] + 0.5),
            character.radius,
            min(0.5, 0.65 * math.tan(math.radians(character.slope_limit))),
            config.door_reach,
            config.max_footing,
            config.max_burial,
            ground_cell * 2**0.5,
            lane,
        )


@dataclass(frozen=True, eq=False)
class Block:
    """A convex ring under one roof, whose ridge runs about `along`. `blind` is the height that hides each side."""

    ring: np.ndarray
    storeys: int
    along: complex
    blind: tuple[float, ...] = ()


@dataclass(frozen=True)
class Apron:
    """A ramp from a door to its `foot`, whose corners are at the heights `kerb`, by the point `street` of the network.

    The foot leaves room for the widest road that may come. The same line goes on to a lane's `edge`, at `edge_y`.
    """

    foot: complex
    kerb: tuple[float, float]
    street: int
    edge: complex
    edge_y: float


@dataclass(frozen=True, eq=False)
class Seat:
    """`room` is the [across, deep] of a rectangle round `at`. The ground under it runs from `lowest` to `highest`."""

    footprint: np.ndarray
    floor: float
    door: complex
    facing: complex
    at: complex
    room: tuple[float, float]
    apron: Apron
    lowest: float
    highest: float

    @cached_property
    def shape(self) -> shapely.Polygon:
        return polygon(self.footprint)

    def path(self, width: float) -> shapely.Polygon:
        """From the sill to the street."""
        aside = 0.5j * width * self.facing
        return polygon(
            np.array([self.door - aside, self.apron.foot - aside, self.apron.foot + aside, self.door + aside])
        )


@dataclass(frozen=True, eq=False)
class House:
    """All that a building's shape follows from. Its door is in its first block."""

    id: str
    form: str
    blocks: tuple[Block, ...]
    seat: Seat
    seed: int
    sign: str = ""
    scene: str | list[str] | None = None
