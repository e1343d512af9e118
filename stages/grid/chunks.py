"""The stages of the endless grid: one task a chunk, and the map that they make together."""

from dataclasses import replace
from functools import partial

from pipeline import stage
from pipeline.stages.grid.chunk_keys import Chunk
from pipeline.stages.grid.cover import DrapeConfig, Layout, NoiseConfig, cover_with_noise, cover_with_terrain
from pipeline.stages.grid.endless import build_chunk, weld
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.keys import Rings
from pipeline.stages.grid.kinds import VOID
from pipeline.stages.grid.relax import Relaxation
from pipeline.stages.model.heightfield import Heightfield


@stage(name="grid_chunk", config="grid", when={"grid.ground": "noise"}, over="chunks_wanted")
def grid_chunk_of_noise(
    *, key: Chunk, rings: Rings, relaxation: Relaxation, layout: Layout, noise: NoiseConfig
) -> Grid:
    """One chunk, with water, land and rock from noise."""
    return build_chunk(key, rings, relaxation, layout, partial(cover_with_noise, layout=layout, noise=noise))


@stage(name="grid_chunk", config="grid", when={"grid.ground": "terrain"}, over="chunks_wanted")
def grid_chunk_on_terrain(
    terrain: Heightfield, *, key: Chunk, rings: Rings, relaxation: Relaxation, layout: Layout, drape: DrapeConfig
) -> Grid:
    """One chunk, laid over the world's terrain."""
    cover_of = partial(cover_with_terrain, layout=layout, drape=drape, terrain=terrain)
    return build_chunk(key, rings, relaxation, layout, cover_of)


@stage
def grid_map(grid_chunk: dict[Chunk, Grid]) -> Grid:
    """Every chunk that was asked for, as one grid."""
    grid = weld([grid_chunk[key] for key in sorted(grid_chunk)])
    empty = sum((chunk.kind == VOID).all() for chunk in grid_chunk.values())
    notes = [f"No ground lies under {empty} of the {len(grid_chunk)} chunks."] if empty else []
    return replace(grid, figures={"chunks": len(grid_chunk), "map_quads": len(grid.quads)}, notes=tuple(notes))
