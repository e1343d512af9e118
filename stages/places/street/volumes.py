"""Named boxes that a game can ask about: is the party in the street, or in the ridge's mouth?"""

from typing import Any

import numpy as np

from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.places.street.plots import Frontage
from pipeline.stages.places.street.street import beside, spaced
from pipeline.stages.roads.way.land import Land

BELOW, ABOVE = 2.0, 12.0  # m that a place reaches under its lowest floor and over its highest


def place(name: str, center: np.ndarray, size: list[float], yaw: float, heights: np.ndarray) -> dict[str, Any]:
    low, high = float(np.nanmin(heights)) - BELOW, float(np.nanmax(heights)) + ABOVE
    x, z = center.tolist()
    return {"name": name, "center": [x, (low + high) / 2, z], "size": [size[0], high - low, size[1]], "yaw": yaw}


def street_place(front: Frontage, buildings: list[dict[str, Any]]) -> dict[str, Any]:
    """The street with all its buildings."""
    street = front.street
    across = 2 * (street.frontage + max(building["size"][2] for building in buildings))
    heights = np.append(front.heights, [building["at"][1] for building in buildings])
    middle = beside(front.at, front.heading, street.length / 2, 0.0)
    return place("street", middle, [across, street.length], float(yaw_of(front.heading)), heights)


def mouth_place(land: Land, mouth: Rectangle) -> dict[str, Any]:
    center, heading = np.array(mouth.center), np.array([np.sin(mouth.yaw), np.cos(mouth.yaw)])
    across, deep = (spaced(-side / 2, side / 2, 5.0) for side in mouth.size)
    ground = land.ground(beside(center, heading, deep[:, None], across))
    return place("ridge_mouth", center, list(mouth.size), mouth.yaw, ground)
