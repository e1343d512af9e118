"""Where along a street a footprint can stand, and how high its floor must be."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.shape import Rectangles, left_of
from pipeline.stages.places.street.street import SIDES, Street, beside, spaced
from pipeline.stages.roads.way.clearance import outline
from pipeline.stages.roads.way.land import Land


@dataclass(frozen=True)
class Frontage:
    """A street as it lies on the land: its near end, its heading, and the height of each joint."""

    land: Land
    street: Street
    at: np.ndarray
    heading: np.ndarray
    heights: np.ndarray

    @property
    def doors(self) -> np.ndarray:
        """How far up the street a door may be: at the middle of a piece, so that its apron meets one plane."""
        return (self.street.stations[:-1] + self.street.stations[1:]) / 2

    @property
    def door_heights(self) -> np.ndarray:
        return (self.heights[:-1] + self.heights[1:]) / 2

    @property
    def slopes(self) -> np.ndarray:
        return np.diff(self.heights) / np.diff(self.street.stations)

    def ground(self, along: np.ndarray, out: np.ndarray) -> np.ndarray:
        """As (side, door, along, out): the ground `along` the street from each door, and `out` from the centre line."""
        left = np.multiply.outer(list(SIDES.values()), out)[:, None, None]
        return self.land.for_plots(beside(self.at, self.heading, (self.doors[:, None] + along)[..., None], left))

    def highest(self, across: float, deep: float) -> np.ndarray:
        """As (side, door): the highest ground under a footprint, exactly."""
        left = np.array(list(SIDES.values()))[:, None] * (self.street.frontage + deep / 2)
        middles = beside(self.at, self.heading, self.doors, left).reshape(-1, 2)
        each = np.ones(len(middles))
        headings = self.heading * each[:, None]
        footprints = Rectangles(each, middles, headings, -each * across / 2, each * across / 2, each * deep / 2)
        under = outline(self.land.terrain, footprints)
        highest = np.full(len(middles), -np.inf)
        np.maximum.at(highest, under.rectangle, under.height)
        return np.where(under.void, np.nan, highest).reshape(len(SIDES), -1)

    def least_rise(self, width: float) -> np.ndarray:
        """As (side, door): how far an apron must rise from the street to the sill, to stay over the ground.

        It tilts with the street at one end and is level at the other, so it is tried in strips that are nearly level.
        """
        street, slopes = self.street, self.slopes
        strips = max(math.ceil(np.abs(slopes).max() * width / (street.rules.lip / 2)), 1)
        side, door, strip = np.indices((len(SIDES), len(slopes), strips)).reshape(3, -1)
        left, sideways = np.array(list(SIDES.values()))[side], ((strip + 0.5) / strips - 0.5) * width
        edges = beside(self.at, self.heading, self.doors[door] + sideways, left * street.width / 2)
        each, half = np.ones(len(edges)), width / strips / 2
        outward = left[:, None] * left_of(self.heading)
        under = outline(self.land.terrain, Rectangles(each, edges, outward, 0 * each, street.apron * each, half * each))
        side, door, sideways = (values[under.rectangle] for values in (side, door, sideways))
        share = np.maximum(under.along / street.apron, 1e-6)
        top = self.door_heights[door] + slopes[door] * sideways * (1 - share) + np.abs(slopes[door]) * half
        rise = np.full((len(SIDES), len(slopes)), -np.inf)
        np.maximum.at(rise, (side, door), (under.height - top) / share)
        return rise


@dataclass(frozen=True)
class Plots:
    """For one footprint, by (side, door): whether it fits, its floor's height, and the lowest ground under it."""

    fits: np.ndarray
    floor: np.ndarray
    lowest: np.ndarray


def survey_plots(front: Frontage, across: float, deep: float, apron_width: float, ramp: float, step: float) -> Plots:
    """Try a footprint at every door, looking each `step` for ground that is not free.

    The floor is the lowest that clears the ground, keeps its apron over the ground, and is no further under the street
    than an apron may fall. The plot fits if an apron can also climb to it.
    """
    street = front.street
    under = front.ground(spaced(-across / 2, across / 2, 2 * step), street.frontage + spaced(0, deep, 2 * step))
    lowest = under.min(axis=(2, 3))

    sideways, outward = spaced(-apron_width / 2, apron_width / 2, step), spaced(0, street.apron, step)[1:]
    free = np.isfinite(lowest + front.ground(sideways, street.width / 2 + outward).min(axis=(2, 3)))
    most_rise = street.apron * np.sqrt(np.maximum(ramp**2 - front.slopes**2, 0))
    least_rise = np.maximum(front.least_rise(apron_width), -most_rise)

    floor = np.maximum(front.highest(across, deep) + street.floor_lift, front.door_heights + least_rise)
    on_street = (front.doors - across / 2 >= street.first_plot) & (front.doors + across / 2 <= street.length)
    climbable = (floor <= front.door_heights + most_rise) & (np.abs(front.slopes) <= ramp)
    return Plots(on_street & climbable & free, floor, lowest)
