"""Named places, and the gates by which roads come to them."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.kept_plans import KeptPlan
from pipeline.stages.model.road import Junction, Point, Road
from pipeline.stages.model.scene import Part

type Kind = Literal["spot", "village", "street", "city"]


@dataclass(frozen=True, eq=False)
class Gate:
    """Where a road may arrive from outside: at `lead[0]`, against the unit (x, z) `outward`, and near level.

    The road then runs along `lead`, points of (x, y, z), to the place or junction `node`. It may be of any of
    `classes`, and the `streets` from there to the place's middle take its class.
    """

    id: str
    node: str
    lead: np.ndarray
    outward: tuple[float, float]
    classes: tuple[str, ...]
    streets: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Footing:
    """All that roads know of a place, so that its signs and colours move none.

    `at` is its node of the network. Roads keep out of the `outline` of (x, z), but through a gate.
    """

    id: str
    kind: Kind
    at: Point
    outline: np.ndarray
    gates: tuple[Gate, ...]


@dataclass(frozen=True, eq=False)
class Building:
    """`at` is the middle of the floor, and `size` the [across, walls, deep] of a rectangle inside `footprint`.

    `door` is the middle of the sill, and `apron` the middle of the apron's end on the street's edge.
    """

    id: str
    form: str
    sign: str
    at: Point
    yaw: float
    size: tuple[float, float, float]
    door: Point
    apron: Point
    place: str
    footprint: np.ndarray
    sign_at: Point | None = None  # the middle of the sign's face, which looks the way that the door does
    sign_size: tuple[float, float] | None = None
    doorway: float | None = None  # m wide
    scene: str | list[str] | None = None  # the user's own, as typed


@dataclass(frozen=True, eq=False)
class Place:
    """A place laid out on the base ground. Its `streets` are roads of the network, which digs and draws them."""

    footing: Footing
    title: str
    streets: tuple[Road, ...] = ()
    junctions: tuple[Junction, ...] = ()
    buildings: tuple[Building, ...] = ()
    earthworks: Earthworks = field(default_factory=Earthworks)
    parts: tuple[Part, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    plan: KeptPlan = field(default_factory=KeptPlan)  # what a pin of it would hold


@dataclass(frozen=True)
class Site:
    """A place of the config, settled: where it stands, and its own seed. `room` is the radius that it may fill."""

    id: str
    kind: Kind
    at: tuple[float, float]
    title: str
    seed: int
    room: float
    buildings: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    bounds: tuple[tuple[tuple[float, float], ...], ...] = ()  # a street runs past its room, but not into these outlines
    keep_out: str = "POLYGON EMPTY"  # the keep-out areas within its reach, as WKT, so that no other reruns it
    pinned: KeptPlan = field(default_factory=KeptPlan)  # empty, unless it is pinned
