"""The part of the world that a picture shows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.model.heightfield import Heightfield


class Frame(NamedTuple):
    """West, north, east and south edges, in metres."""

    x0: float
    z0: float
    x1: float
    z1: float

    @property
    def size(self) -> tuple[float, float]:
        return self.x1 - self.x0, self.z1 - self.z0

    def pixels(self, longest: int) -> tuple[int, int]:
        """Width and height of a picture of it."""
        across, down = (max(2, round(side * longest / max(self.size))) for side in self.size)
        return across, down


def whole(terrain: Heightfield) -> Frame:
    return Frame(0.0, 0.0, *terrain.extent.tolist())


def around(
    points: ArrayLike, within: Frame, *, margin: float = 0.12, least: float = 200.0, aspect: float = 1.0
) -> Frame:
    """A frame `aspect` times as wide as it is deep round (x, z) points, slid onto the map `within` where it fits.

    It moves in steps, so that points that shift a little keep their frame.
    """
    at = np.reshape(points, (-1, 2))
    low, high = at.min(axis=0), at.max(axis=0)
    proportions = np.array([aspect, 1.0])
    depth = max(float(((high - low) / proportions).max()) * (1 + 2 * margin), least)
    depth = 2 ** (math.ceil(math.log2(depth) * 4) / 4)
    size = proportions * min(depth, float((within.size / proportions).max()))
    step = depth * margin / 2
    corner = np.round((low + high) / 2 / step) * step - size / 2
    spare = within.size - size
    corner = within[:2] + np.where(spare > 0, np.clip(corner - within[:2], 0, np.maximum(spare, 0)), spare / 2)
    return Frame(*map(float, (*corner, *(corner + size))))


def round_step(span: float, count: float) -> float:
    """The least of 1, 2, 5, 10, 20... that cuts `span` into at most `count` parts."""
    least = max(span, 1e-6) / max(count, 1)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
