"""The ramp from a sill to the street, in its building's frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.boxes import rotation_of, slabs_between
from pipeline.stages.places.street.forms import Box

OVERLAP = 0.01  # m that each slab runs on at both ends, so that no ray finds a crack
POST = 0.16  # m square
POST_SPACING = 2.6  # m
BAR = 0.1  # m square
BAR_SPACING = 0.5  # m


@dataclass(frozen=True)
class Apron:
    """It runs from the sill at (0, 0, `sill`) to the street's edge, which is `length` further on and `rise` higher.

    `street_slope` is how the street's edge rises along +x.
    """

    sill: float
    length: float
    width: float
    rise: float
    street_slope: float

    def top(self, x: float, share: float) -> float:
        """The height of the twisted surface that the slabs follow, `share` of the way to the street."""
        return share * (self.rise + x * self.street_slope)


def apron_slabs(apron: Apron, thickness: float, lip: float) -> Iterator[Box]:
    """A sill is level and a street may slope, so the apron is cut into slabs that each tilt a little more.

    Their centre lines meet exactly, and their edges miss one another by at most half of `lip`.
    """
    count = max(math.ceil(abs(apron.street_slope) * apron.width / lip), 1)
    pitch = apron.rise / apron.length
    for index in range(count):
        share = (index + 0.5) / count
        roll = math.atan(apron.street_slope * share)
        # The box is pitched, then rolled about the level z axis, which keeps its ends square to the street.
        tilt = math.atan(pitch * math.cos(roll))
        x, _, _, w = rotation_of(0.0, tilt)
        sin, cos = math.sin(roll / 2), math.cos(roll / 2)
        normal = np.array([-math.sin(roll) * math.cos(tilt), math.cos(roll) * math.cos(tilt), -math.sin(tilt)])
        middle = np.array([0.0, apron.top(0.0, share), apron.sill + share * apron.length])
        size = [apron.width / math.cos(roll), thickness, (apron.length / count + 2 * OVERLAP) / math.cos(tilt)]
        yield Box(middle - normal * thickness / 2, size, "floor", "concrete", [cos * x, sin * x, sin * w, cos * w])


def apron_rail(apron: Apron, side: int, height: float, depth: float) -> Iterator[Box]:
    """A fence along one edge, `height` high. Its posts go `depth` down, and so also carry the apron."""
    x, inset = side * apron.width / 2, POST / 2 / apron.length
    shares = np.linspace(inset, 1 - inset, math.ceil(apron.length / POST_SPACING) + 1)
    feet = np.array([[x, apron.top(x, share), apron.sill + share * apron.length] for share in shares])
    for foot in feet:
        top, bottom = height + BAR, -depth
        yield Box(np.add(foot, [0, (top + bottom) / 2, 0]), [POST, top - bottom, POST], "wall", "boards")
    levels = np.outer(np.linspace(0, height, math.ceil(height / BAR_SPACING) + 1)[1:], [0, 1, 0])
    for center, size, rotation in zip(*slabs_between(feet[0] + levels, feet[-1] + levels, BAR, BAR), strict=True):
        yield Box(center, size, "wall", "boards", rotation)
