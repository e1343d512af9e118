"""The ground as the routers see it, without its small bumps."""

from typing import Annotated

from pipeline import Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.gaussian import blur


@stage
def smooth(terrain: Heightfield, *, sigma: Annotated[float, Range(ge=0, le=200)]) -> Heightfield:
    return Heightfield(blur(terrain.height, sigma / terrain.cell), terrain.cell)
