"""What the built-in island says about itself, so that the seeds' world need not search for it."""

from dataclasses import dataclass

type Plan = tuple[float, float]


@dataclass(frozen=True)
class Rectangle:
    """`size` is [across, deep], and at yaw 0 across lies along x. `level` is its floor, where it has one."""

    center: Plan
    size: Plan
    yaw: float = 0.0
    level: float = 0.0


@dataclass(frozen=True)
class TownSite:
    at: Plan
    heading: Plan
    waypoints: tuple[Plan, ...] = ()


@dataclass(frozen=True)
class Landmarks:
    summit: Plan
    start: Plan
    start_heading: Plan
    yard: Rectangle
    sites: dict[str, TownSite]
    mouth: Rectangle
    city_ground: Rectangle
