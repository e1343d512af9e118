"""Grounds to build on, and villages laid out on them once for all tests."""

from functools import cache

import numpy as np
import shapely

from pipeline import arguments
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Site
from pipeline.stages.places.layout import place
from pipeline.stages.places.village.lay import lay_village

Z, X = np.mgrid[0:601:5, 0:601:5]
ROLLING = 1.5 * np.sin(X / 37) * np.cos(Z / 53)
GROUNDS = {
    "plain": Heightfield(20 + 0.3 * ROLLING, 5),
    "hill": Heightfield(20 + 0.36 * X + ROLLING, 5),
    "harbour": Heightfield(0.06 * (345 - Z + 12 * np.sin(X / 45)), 5, sea_level=0),
}
NOWHERE = shapely.Polygon()


@cache
def keys(*overrides):
    return arguments(place, *overrides)


def lay(terrain, buildings=24, seed=1, room=170.0, keep_out=NOWHERE, overrides=(), **options):
    site, given = Site("v", "village", (300.0, 300.0), "V", seed, room, buildings, options), keys(*overrides)
    return lay_village(terrain, site, given["classes"], given["character"], keep_out, given["village"])


@cache
def village(setting):
    return lay(GROUNDS[setting])


def records(buildings):
    return {each.id: vars(each) | {"footprint": each.footprint.tolist()} for each in buildings}


def lines(laid):
    return {street.id: street.points.tolist() for street in laid.streets}
