"""A place's plan as a pins file keeps it: the geometry from which the place is dressed, in metres.

These records are format 1 of that file, field for field. Rename none, and give any new field a default.
A `ground` is the height of the land or water when the pin was made, by which a resculpted terrain is noticed.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pipeline import Range

type Flat = tuple[float, float]  # x, z
type Sounded = tuple[float, float, float, float]  # x, y, z, ground

Index = Annotated[int, Range(ge=0)]
Length = Annotated[float, Range(gt=0, le=10_000)]


@dataclass(frozen=True)
class KeptClearing:
    """A level disc. `ground` is at its middle, and then to the north, east, south and west of its rim."""

    radius: Length
    level: float
    ground: tuple[float, float, float, float, float]


@dataclass(frozen=True)
class KeptLimits:
    """Those of the highest class of road that a street can become."""

    width: Length
    max_grade: Length
    radius: Length
    max_cut: float
    max_fill: float
    carries: Literal["cars", "walkers"]


@dataclass(frozen=True)
class KeptStreet:
    """It starts at the square or on an earlier street, and one that `joins` ends on one too."""

    limits: KeptLimits
    points: tuple[Sounded, ...]
    joins: bool = False
    quay: bool = False


@dataclass(frozen=True)
class KeptGate:
    """A level `lead` that runs outward from the end of a street."""

    street: Index
    level: float
    lead: tuple[Flat, ...]


@dataclass(frozen=True)
class KeptBlock:
    """A convex ring under one roof, and the direction of its ridge."""

    storeys: Annotated[int, Range(ge=1, le=20)]
    ridge: Flat
    ring: tuple[Flat, ...]


@dataclass(frozen=True)
class KeptApron:
    """A ramp from a door to its `foot`, whose two corners are at the heights `kerb`, and on to a lane's `edge`."""

    foot: Flat
    kerb: tuple[float, float]
    edge: tuple[float, float, float]


@dataclass(frozen=True)
class KeptBuilding:
    """`room` is the [across, deep] of a rectangle round `at`. `seed` gives its colours and windows.

    `ground` is the lowest, the mean and the highest under it.
    """

    id: str
    form: str
    seed: Index
    at: Flat
    floor: float
    door: Flat
    facing: Flat
    room: tuple[Length, Length]
    ground: tuple[float, float, float]
    apron: KeptApron
    footprint: tuple[Flat, ...]
    blocks: tuple[KeptBlock, ...]


@dataclass(frozen=True)
class KeptQuay:
    """Level across from each (x, y, z) of its `line`, which follows a street, to the matching point of its `edge`."""

    line: tuple[tuple[float, float, float], ...]
    edge: tuple[Flat, ...]


@dataclass(frozen=True)
class KeptHarbour:
    """The jetty runs from `root` to `head`, at the height `deck`."""

    water: float
    deck: float
    root: Flat
    head: Flat
    quays: tuple[KeptQuay, ...]


@dataclass(frozen=True)
class KeptVillage:
    """`plots` are the quadrilaterals that name its streets and shape its gardens, and `yards` those with gardens."""

    setting: Literal["harbour", "hill", "plain"]
    centre: Flat
    square: tuple[Flat, ...]
    outline: tuple[Flat, ...]
    gates: tuple[KeptGate, ...]
    streets: tuple[KeptStreet, ...]
    buildings: tuple[KeptBuilding, ...]
    yards: tuple[str, ...]
    plots: dict[str, tuple[Flat, Flat, Flat, Flat]]
    harbour: KeptHarbour | None = None


@dataclass(frozen=True)
class KeptLot:
    """A building whose door is `along` metres up a straight street."""

    id: str
    form: str
    side: Literal["left", "right"]
    along: float


@dataclass(frozen=True)
class KeptRow:
    """A straight street from a clearing. `ground` is at even steps along it."""

    heading: Flat
    length: Length
    grade: float
    ground: tuple[float, ...]
    buildings: tuple[KeptLot, ...]


@dataclass(frozen=True)
class KeptCity:
    """`rows` are as in city.jsonl. `ground` is on a square grid over it, row by row."""

    tile: Length
    level: float
    width: Annotated[int, Range(ge=1, le=4096)]
    ground: tuple[float, ...]
    rows: tuple[str, ...]


@dataclass(frozen=True)
class KeptPlan:
    """A spot has a clearing, a street has a clearing and a row, and the other kinds have their own."""

    clearing: KeptClearing | None = None
    row: KeptRow | None = None
    village: KeptVillage | None = None
    city: KeptCity | None = None
