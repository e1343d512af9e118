"""Where the play project's sun stands."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline import stage
from pipeline.stages.model.scene import Scene

ASIDE, STEP = 55, 15  # Degrees. It moves in steps, so that a small edit leaves the project as it was.


@dataclass(frozen=True)
class Sunlight:
    yaw_degrees: int


@stage
def sunlight(scene: Scene) -> Sunlight:
    """To one side of the way down from the highest place to the lowest, so that the slope between them is lit."""
    points = np.array([*(each.at for each in scene.markers), *(each.center for each in scene.areas)] or [(0, 0, 0)])
    east, _, south = points[points[:, 1].argmin()] - points[points[:, 1].argmax()]
    return Sunlight(STEP * round(math.degrees(math.atan2(east, south)) / STEP) + ASIDE)
