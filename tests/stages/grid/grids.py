"""Grids for tests, made by calling the stages with the default config and any overrides."""

from functools import cache

import numpy as np
import xarray as xr

from pipeline import arguments
from pipeline.stages.grid.chunks import grid_chunk_of_noise, grid_map
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.mesh import merge_quads
from pipeline.stages.grid.quad_grid import quad_grid_of_noise, quad_grid_on_terrain
from pipeline.stages.grid.relaxed import relax_quads
from pipeline.stages.model.heightfield import Heightfield
from pipeline.store.codec import from_dataset, to_dataset

config_of = cache(arguments)


def relaxed(rings=8, seed=0, *overrides):
    mesh = merge_quads(rings=rings, seed=seed)
    return mesh, relax_quads(mesh, **config_of(relax_quads, *overrides))


def grid_of(*overrides, rings=8, terrain=None):
    if terrain is None:
        return to_dataset(quad_grid_of_noise(*relaxed(rings), **config_of(quad_grid_of_noise, *overrides)))
    return to_dataset(quad_grid_on_terrain(*relaxed(rings), terrain, **config_of(quad_grid_on_terrain, *overrides)))


def chunk_of(key, *overrides):
    return to_dataset(grid_chunk_of_noise(**config_of(grid_chunk_of_noise, *overrides) | {"key": key}))


def typed(grid):
    """The helpers here give grids as users get them, as datasets."""
    return from_dataset(Grid, grid)


def welded(chunks):
    return to_dataset(grid_map({key: typed(chunk) for key, chunk in chunks.items()}))


def terrain_of(height, **attrs):
    """A terrain 200 m square, from a function of x and z."""
    along = np.arange(101) * 2.0
    heights = height(*np.meshgrid(along, along)).astype(np.float32)
    return Heightfield(heights, 2.0, **attrs)


def two_squares(heights):
    """Land at x from 0 to 1, and rock at x from 1 to 2."""
    return xr.Dataset(
        {
            "points": (("vertex", "xz"), np.array([(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1)], dtype=float)),
            "quads": (("face", "corner"), [(0, 1, 4, 3), (1, 2, 5, 4)]),
            "neighbours": (("face", "corner"), [(-1, 1, -1, -1), (-1, -1, -1, 0)]),
            "edges": (("edge", "end"), [(1, 4)]),
            "spawns": ("spawn", np.zeros(0, dtype=int)),
            "kind": ("face", [1, 2]),
            "height": ("face", np.array(heights, dtype=np.float32)),
        },
        attrs={"cell": 1.0, "base": 0.0},
    )


def assert_sound_disc(grid):
    """The grid is one sheet without holes, its faces wound one way, and `edges` and `neighbours` describe it."""
    quads, neighbours = grid["quads"].values.tolist(), grid["neighbours"].values.tolist()
    face_of = {(quad[k], quad[(k + 1) % 4]): face for face, quad in enumerate(quads) for k in range(4)}
    assert len(face_of) == 4 * len(quads), "two faces run the same way along an edge"
    for face, quad in enumerate(quads):
        assert neighbours[face] == [face_of.get((quad[(k + 1) % 4], quad[k]), -1) for k in range(4)]
    edges = [frozenset(edge) for edge in grid["edges"].values.tolist()]
    assert len(edges) == len(set(edges))
    assert set(edges) == set(map(frozenset, face_of))
    vertices = grid.sizes["vertex"]
    assert len(np.unique(grid["points"].values.round(6), axis=0)) == len(np.unique(quads)) == vertices
    assert vertices - len(edges) + len(quads) == 1
