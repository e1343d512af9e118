import numpy as np

from pipeline import arguments
from pipeline.stages.ground.stage import ground_tile
from pipeline.stages.ground.tiles import blank_ground, finish, tile_of
from pipeline.stages.ground.works import Works
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.water.stage import watered

SIDE = 600


def land(height, cell=6.0, **fields):
    z, x = np.mgrid[0 : SIDE + 1 : cell, 0 : SIDE + 1 : cell]
    fields = {name: value(x, z) if callable(value) else value for name, value in fields.items()}
    return Heightfield(height(x, z), cell, **fields)


def valley(x, z):
    """Falls to the east along z = 300, through 0 at x = 550."""
    return 0.03 * (550 - x) + 0.12 * (np.hypot(z - 300, 15) - 15)


def forked(x, z):
    """With a side valley from the north, which joins at x = 400."""
    return valley(x, z) - 0.06 * np.clip(300 - z, 0, 150) * np.clip(1 - np.abs(x - 400) / 90, 0, 1)


def with_rivers(terrain, *overrides):
    return watered(terrain, **arguments(watered, *overrides))


def dug(terrain, works=None):
    """The finished ground at 1 m."""
    blank, keys = blank_ground(terrain, 1.0, tuple(terrain.extent[::-1].astype(int) + 1)), arguments(ground_tile)
    tiles = [tile_of(terrain, blank, window, works or Works(), keys["sea_depth"]) for window in blank.tiles().values()]
    return blank.patched(finish(tile, **keys) for tile in tiles)
