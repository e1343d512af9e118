"""The finished hexagon. It reads the world's terrain only under grid.ground=terrain."""

from dataclasses import replace

import xarray as xr

from pipeline import InputError, stage
from pipeline.stages.grid.cover import (
    Cover,
    DrapeConfig,
    Layout,
    NoiseConfig,
    cover_with_noise,
    cover_with_terrain,
    covered,
)
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.kinds import VOID
from pipeline.stages.model.heightfield import Heightfield


@stage(name="quad_grid", config="grid", when={"grid.ground": "noise"})
def quad_grid_of_noise(merge_quads: xr.Dataset, relax_quads: xr.Dataset, *, layout: Layout, noise: NoiseConfig) -> Grid:
    """The irregular grid, with water, land and rock from noise."""
    cover = cover_with_noise(relax_quads["points"].values, merge_quads["quads"].values, layout, noise)
    return _finish(merge_quads, cover, layout)


@stage(name="quad_grid", config="grid", when={"grid.ground": "terrain"})
def quad_grid_on_terrain(
    merge_quads: xr.Dataset, relax_quads: xr.Dataset, terrain: Heightfield, *, layout: Layout, drape: DrapeConfig
) -> Grid:
    """The irregular grid, laid over the world's terrain."""
    cover = cover_with_terrain(relax_quads["points"].values, merge_quads["quads"].values, layout, drape, terrain)
    if (cover.kind == VOID).all():
        raise InputError(
            f"No face of the grid has ground under it. The terrain runs from [0, 0] to"
            f" [{terrain.extent[0]:g}, {terrain.extent[1]:g}]: change grid.at or grid.cell."
        )
    return _finish(merge_quads, cover, layout)


def _finish(mesh: xr.Dataset, cover: Cover, layout: Layout) -> Grid:
    grid = covered(mesh["quads"].values, mesh["neighbours"].values, mesh["edges"].values, cover, layout)
    if (found := len(grid.spawns)) < layout.inhabitants:
        return replace(grid, notes=(f"The grid has land for {found} of its {layout.inhabitants} inhabitants.",))
    return grid
