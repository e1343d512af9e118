"""One search's givens."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.way.request import Pose, Search


@dataclass(frozen=True)
class Problem:
    """`stops` holds the start, the waypoints and the goal."""

    terrain: Heightfield
    start: Pose
    goal: Pose
    stops: np.ndarray
    obstacles: np.ndarray
    search: Search
