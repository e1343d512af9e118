"""A grid as a scene: its cubes, a body for each kind of face, and its spawn markers."""

from dataclasses import replace

from pipeline import stage
from pipeline.stages.grid.cubes import spawn_points, tiles_of
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.kinds import NAMES, VOID
from pipeline.stages.model.mesh import flat_mesh
from pipeline.stages.model.scene import Marker, Part, Scene


@stage
def grid_parts(quad_grid: Grid) -> Scene:
    tiles = {f"tile_{number}": tile for number, tile in enumerate(tiles_of(quad_grid))}
    cubes = [replace(flat_mesh(tile.polygons, "#ffffff", tile.colour), name=name) for name, tile in tiles.items()]
    parts = [Part("Grid", "grid", meshes=tuple(cubes), solid=False)]
    for kind, layer in enumerate(NAMES[:VOID]):
        faces = {name: tile.polygons[tile.kind == kind] for name, tile in tiles.items()}
        shapes = tuple(replace(flat_mesh(each, "#ffffff"), name=name) for name, each in faces.items())
        parts.append(Part(f"Grid/{layer.title()}", f"grid_{layer}", colliders=shapes))
    spawns = [Marker(f"spawn_{number}", tuple(at)) for number, at in enumerate(spawn_points(quad_grid).tolist())]
    return Scene((*parts, Part("Grid/Spawns", "grid_spawns", markers=tuple(spawns))))


@stage(over="chunks_wanted")
def grid_chunk_parts(grid_chunk: Grid) -> Scene:
    return grid_parts(grid_chunk)
