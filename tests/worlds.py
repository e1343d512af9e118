import numpy as np

from pipeline.stages.export.json_files import markers_document
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene
from pipeline.store.codec import from_dataset


def heightfield(world, stage="terrain"):
    return from_dataset(Heightfield, world[stage])


def small_level(folder):
    """Overrides for three spots round a low hill on 400 m of ground, with a road and a track that joins it."""
    z, x = np.mgrid[0:401:4, 0:401:4]
    np.save(folder / "hill.npy", (10 + 0.02 * x + 8 * np.exp(-((x - 200) ** 2 + (z - 120) ** 2) / 70**2)).astype("f4"))
    return [
        *("terrain=file", f"terrain.path={folder / 'hill.npy'}", "terrain.cell=4"),
        "places={west:{at:[70,220]},east:{at:[330,240]},top:{at:[200,110]}}",
        "roads={main:{from:west,to:east,class:road},climb:{from:top,to:main,class:track}}",
    ]


def markers_of(world):
    """What markers.json holds."""
    return markers_document(world.read("scene", Scene))
