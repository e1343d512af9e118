"""Small terrains, the default config, and measures of a line that share no code with the solver."""

import functools

import numpy as np

from pipeline import arguments
from pipeline.stages.deck.shape import on_landing, turns
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.route import route
from pipeline.stages.roads.way.heights import lowest_deck
from pipeline.stages.roads.way.line import Line


def terrain_of(height, size=400, cell=2.0, sea_level=None, **masks):
    """`height` and each mask are functions of x and z."""
    z, x = np.mgrid[0 : size + cell / 2 : cell, 0 : size + cell / 2 : cell]
    return Heightfield(height(x, z) + 0 * x, cell, sea_level, **{name: mask(x, z) for name, mask in masks.items()})


def hills(seed, tall=25.0):
    random = np.random.default_rng(seed)
    waves = [(random.normal(0, 1 / length, 2), random.uniform(0, 6), length / 60) for length in (60, 45, 25, 12, 4)]
    return lambda x, z: sum(tall * size * np.sin(k[0] * x + k[1] * z + phase) for k, phase, size in waves)


@functools.cache
def search_config(*overrides):
    return arguments(route, "route=search", *overrides)["search"]


def deck_over(terrain, line, *overrides, **options):
    search = search_config(*overrides)
    return lowest_deck(terrain, line, search.pieces.deck, search.pieces.rules, search.lift, **options)


def straight(first, last, pieces):
    return Line(np.linspace(first, last, pieces + 1, dtype=float))


def runs_of(line):
    return np.hypot(*np.diff(line.points, axis=0).T)


def resampled(line, step=0.5):
    """Points along the line, and how far along each is."""
    along = np.r_[0, np.cumsum(runs_of(line))]
    marks = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.c_[np.interp(marks, along, line.points[:, 0]), np.interp(marks, along, line.points[:, 1])], marks


def bends_of(line):
    """Degrees at each joint off a landing."""
    level = on_landing(len(line.points), line.landings)
    return np.degrees(turns(line.points))[1:-1][~(level[:-1] & level[1:])]


def least_clearance(terrain, line, heights, half=2.5):
    """Of the top over the ground, on a fine grid under every piece."""
    share, across = np.linspace(0, 1, 57)[:, None], np.linspace(-half, half, 21)
    least = np.inf
    for a, b, low, high in zip(line.points, line.points[1:], heights, heights[1:], strict=False):
        dx, dz = (b - a) / np.hypot(*(b - a))
        x, z = a[0] + share * (b - a)[0] + across * dz, a[1] + share * (b - a)[1] - across * dx
        least = min(least, np.nanmin(low + share * (high - low) - ground_at(terrain, x, z)))
    return least
