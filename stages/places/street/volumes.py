"""What names a street in the scene: volumes that a game can ask about, and the name painted on its deck."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.model.landmarks import Plan, Rectangle
from pipeline.stages.model.place import Building
from pipeline.stages.model.scene import Area, Label
from pipeline.stages.places.street.plots import Frontage
from pipeline.stages.places.street.street import beside, spaced
from pipeline.stages.roads.way.land import Land

BELOW, ABOVE = 2.0, 12.0  # m that a place reaches under its lowest floor and over its highest
LONGEST_NAME = 2.26  # m along the street that a line of the town's name may take


def _volume(name: str, center: np.ndarray, size: Plan, yaw: float, heights: np.ndarray, facts: dict[str, Any]) -> Area:
    low, high = float(np.nanmin(heights)) - BELOW, float(np.nanmax(heights)) + ABOVE
    x, z = center.tolist()
    return Area(name, (x, (low + high) / 2, z), (size[0], high - low, size[1]), yaw, facts)


def street_place(front: Frontage, buildings: Sequence[Building], facts: dict[str, Any]) -> Area:
    """The street with all its buildings."""
    street = front.street
    across = 2 * (street.frontage + max(building.size[2] for building in buildings))
    heights = np.append(front.heights, [building.at[1] for building in buildings])
    middle = beside(front.at, front.heading, street.length / 2, 0.0)
    return _volume("street", middle, (across, street.length), float(yaw_of(front.heading)), heights, facts)


def mouth_place(land: Land, mouth: Rectangle, unbuilt: bool) -> Area:
    """If it is `unbuilt`, the checks keep buildings out of it."""
    center, heading = np.array(mouth.center), np.array([np.sin(mouth.yaw), np.cos(mouth.yaw)])
    across, deep = (spaced(-side / 2, side / 2, 5.0) for side in mouth.size)
    ground = land.ground(beside(center, heading, deep[:, None], across))
    return _volume("ridge_mouth", center, mouth.size, mouth.yaw, ground, {"unbuilt": unbuilt})


def painted_name(name: str, start: np.ndarray, end: np.ndarray, width: float) -> Label:
    """The town's name across one piece of its street, to be read by someone arriving."""
    step = end - start
    size = 0.75 * width, min(math.dist(start, end), LONGEST_NAME * (name.count("\n") + 1))
    rise = math.atan2(step[1], math.hypot(*step[::2]))
    return Label("Name", name, tuple((start + end) / 2), size, float(yaw_of(step[::2])), flat=True, rise=rise)
