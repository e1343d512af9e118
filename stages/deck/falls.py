"""How far one would fall from an edge."""

import numpy as np

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import water_level_at
from pipeline.stages.model.heightfield import Heightfield

EDGE_STEP = 0.25  # m between the points of an edge that are looked at


def drops(terrain: Heightfield, edge: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """How far each point of an edge is over the lower of the ground under it and at `outward` from it.

    Water, a void and the map's border are a fall without end.
    """
    x, z = np.stack([edge[:, 0], edge[:, 0] + outward[:, 0]]), np.stack([edge[:, 2], edge[:, 2] + outward[:, 2]])
    ground = ground_at(terrain, x, z).min(axis=0)
    return np.where(ground >= water_level_at(terrain, x[0], z[0]), edge[:, 1] - ground, np.inf)
