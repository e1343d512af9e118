"""Ground and layers made by hand, and the stages that plant them, called directly."""

import functools

import numpy as np

from pipeline import arguments
from pipeline.stages.geometry.footprints import Footprints
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.scatter import stage as stages
from pipeline.stages.scatter.keys import LayerKeys, scatter_layers
from pipeline.stages.scatter.species import species
from pipeline.stages.scatter.stencil import stencil

defaults = functools.cache(arguments)


def ground_of(height=lambda x, z: 5 + 0 * x, side=300, cell=2.0, **fields):
    z, x = np.mgrid[0 : side + cell / 2 : cell, 0 : side + cell / 2 : cell]
    blank = {"moved": np.zeros(x.shape, np.float32), "paved": np.zeros(x.shape, bool)}
    return Ground(height(x, z), cell, **blank | fields)


class Planted:
    def __init__(self, ground, footprints=(), seed=0, **layers):
        given = {"layers": {name: LayerKeys(**keys) for name, keys in layers.items()}, "seed": seed}
        items = {item.key: item.value for item in scatter_layers(**defaults(scatter_layers) | given)}
        self.species = {name: species(key=name, item=layer) for name, layer in items.items()}
        rules = {
            name: stages.scatter_rule(self.species[name], key=name, item=layer, rounds=12)
            for name, layer in items.items()
        }
        stencils = {name: stencil(key=name, item=layer) for name, layer in items.items()}
        keys = {"verge": 1.5, "solid_within": 40.0}
        listed = stages.scatter_tiles(ground, rules, stencils, Footprints(footprints), **keys, max_instances=10**6)
        self.patches = {item.key: item.value for item in listed}
        self.tiles = {key: stages.scatter_tile(item=patch, **keys) for key, patch in self.patches.items()}
        self.all = stages.scatter(self.tiles)
        self.plan = self.all.at[:, ::2]
