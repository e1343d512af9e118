"""The yard behind the start, as a place."""

import math

import numpy as np
import shapely

from pipeline.stages.deck.shape import left_of
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.model.place import Footing, Gate
from pipeline.stages.model.road import DECK

START = "start"
INSET = 0.02  # m, so that a deck from a wall leaves no crack


def yard_footing(yard: Rectangle) -> Footing:
    """It has a gate in the middle of each wall but the way's. It is level however steep the way is."""
    middle = np.insert(yard.center, 1, yard.level)
    ahead = np.array([math.sin(yard.yaw), math.cos(yard.yaw)])
    walls = {
        "left": (left_of(ahead), yard.size[0]),
        "right": (-left_of(ahead), yard.size[0]),
        "back": (-ahead, yard.size[1]),
    }
    gates = tuple(
        Gate(
            f"{START}_{name}",
            START,
            middle + np.outer([side / 2 - INSET, 0], np.insert(out, 1, 0)),
            tuple(out),
            (DECK,),
        )
        for name, (out, side) in walls.items()
    )
    return Footing(START, "spot", tuple(middle.tolist()), shapely.get_coordinates(Area.of(yard).shape)[:-1], gates)
