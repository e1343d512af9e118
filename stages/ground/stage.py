"""The `ground` stage: the finished ground that every export uses."""

import numpy as np

from pipeline import stage
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield


@stage
def ground(terrain: Heightfield) -> Ground:
    return Ground(**vars(terrain) | {"notes": ()}, moved=np.zeros(terrain.height.shape, np.float32))
