"""Whether a site can be reached, which decides between a site near the start and one far under it."""

import numpy as np

from pipeline import BuildError
from pipeline.stages.geometry.areas import Area
from pipeline.stages.roads.deck.start import Yard, lay_yard
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.land import Land
from pipeline.stages.roads.way.request import Pose, Search


def has_way(land: Land, yard: Yard, search: Search, start: np.ndarray, at: np.ndarray) -> bool:
    """Whether the search finds a way from the start to a site, whatever the heading of its street."""
    try:
        heading, floor = lay_yard(land.terrain, start, at, yard)
        gate = Pose(tuple(start), heading, floor.level)
        find_way(land.terrain, gate, Pose(tuple(at)), search, keep_out=[*land.closed, Area.of(floor)], advise=False)
    except BuildError:
        return False
    return True
