"""What the stages of the seeds' way hand on. They lie apart from the stages, so that each counts only its own code."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from pipeline import Dims
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.landmarks import Plan, Rectangle


@dataclass(frozen=True)
class HasStreet:
    value: bool


@dataclass(frozen=True)
class Start:
    at: Plan


@dataclass(frozen=True)
class CityGround:
    areas: tuple[Area, ...] = ()


@dataclass(frozen=True, eq=False)
class WorldSite:
    """The way's two ends. Without a street, `street` is the one point at which the way ends."""

    name: str
    start: Plan
    start_heading: Plan
    yard: Rectangle
    street: Annotated[np.ndarray, Dims("joint", "xz")]
    waypoints: Annotated[np.ndarray, Dims("waypoint", "xz")]
    street_heading: Plan | None = None
    street_level: float | None = None
    keep_out: tuple[Area, ...] = ()  # the city's ground and the plots
    no_plots: tuple[Area, ...] = ()
    mouth: Rectangle | None = None
    summit: Plan | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Route:
    """The way in plan. It is contoured as far as the joint `foot`, and the street begins at the joint `street`."""

    plan: Annotated[np.ndarray, Dims("joint", "xz")]
    landings: Annotated[np.ndarray, Dims("landing", "end")]
    foot: int
    street: int
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Way:
    """The centre line of the deck's top, from the start to the street's far end, and the `ground` under it."""

    points: Annotated[np.ndarray, Dims("joint", "xyz")]
    ground: Annotated[np.ndarray, Dims("joint")]
    landings: Annotated[np.ndarray, Dims("landing", "end")]
    no_climb: Annotated[np.ndarray, Dims("piece")]
    street: int
    width: float
    figures: dict[str, Any] = field(default_factory=dict)
