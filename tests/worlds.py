from pipeline.stages.model.heightfield import Heightfield
from pipeline.store.codec import from_dataset


def heightfield(world, stage="terrain"):
    return from_dataset(Heightfield, world[stage])
