"""The grid's cubes as glTF and as a Godot scene with collision."""

import numpy as np
import xarray as xr

from pipeline import Files, stage
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.godot.resource import resource
from pipeline.stages.export.godot.tscn import Scene, transform
from pipeline.stages.grid.chunk_keys import Chunk, chunks_wanted
from pipeline.stages.grid.cubes import spawn_points, tiles_of
from pipeline.stages.grid.kinds import NAMES
from pipeline.stages.grid.picture import grid_picture
from pipeline.stages.model.mesh import flat_mesh
from pipeline.stages.pictures.canvas import png

CLOCKWISE_TRIANGLES = [0, 2, 1, 0, 3, 2]
SHAPE = "ConcavePolygonShape3D"


def export_grid(grid: xr.Dataset, scene_path: str, glb_path: str) -> Files:
    """Both have the same meshes and spawn markers. The scene also has a body for each kind of face."""
    scene, gltf = Scene(scene_path, "Grid"), Gltf()
    meshes, spawns = scene.node("Meshes"), scene.node("Spawns")
    bodies = [scene.node(name.title(), "StaticBody3D", groups=[f"grid_{name}"]) for name in NAMES[:3]]
    for number, tile in enumerate(tiles_of(grid)):
        name = f"tile_{number}"
        mesh = flat_mesh(tile.polygons, "#ffffff", tile.colour)
        scene.mesh(name, mesh, meshes)
        gltf.node(name, mesh)
        for kind in np.unique(tile.kind).tolist():
            triangles = tile.polygons[tile.kind == kind][:, CLOCKWISE_TRIANGLES].reshape(-1, 3)
            shape = scene.attach(SHAPE, f"{NAMES[kind]}_{number}.res", resource(SHAPE, {"data": triangles}))
            scene.node(name, "CollisionShape3D", bodies[kind], shape=shape)
    for number, at in enumerate(spawn_points(grid).tolist()):
        scene.node(f"spawn_{number}", "Marker3D", spawns, groups=["grid_spawns"], transform=transform(at))
        gltf.node(f"spawn_{number}", at=at)
    return {**scene.files(), glb_path: gltf.encode()}


@stage(target="grid")
def grid_files(quad_grid: xr.Dataset) -> Files:
    """The hexagon as a scene, a glTF and a picture."""
    return {**export_grid(quad_grid, "grid/grid.tscn", "grid.glb"), "grid.png": _png(quad_grid)}


@stage(target="chunks", writes=["chunks/*.tscn", "chunks/*.res", "chunks_glb/*.glb"], each=chunks_wanted)
def grid_chunk_files(grid_chunk: xr.Dataset, *, key: Chunk) -> Files:
    """One chunk as a scene and a glTF, in the world's coordinates."""
    return export_grid(grid_chunk, f"chunks/{_name(key)}.tscn", f"chunks_glb/{_name(key)}.glb")


@stage(target="chunks")
def grid_map_files(grid_chunk: dict[Chunk, xr.Dataset], grid_map: xr.Dataset) -> Files:
    """A scene that holds every chunk, and a picture of them."""
    scene = Scene("chunks/map.tscn", "GridChunks")
    for key in sorted(grid_chunk):
        scene.node(_name(key), instance=f"{_name(key)}.tscn", metadata={"chunk": list(key)})
    return {**scene.files(), "chunks.png": _png(grid_map)}


def _name(chunk: Chunk) -> str:
    return f"chunk_{chunk[0]}_{chunk[1]}"


def _png(grid: xr.Dataset) -> bytes:
    """About 20 pixels a face, within bounds."""
    across = np.ptp(grid["points"].values, axis=0).max() / grid.attrs["cell"]
    return png(grid_picture(grid, int(np.clip(20 * across, 900, 2400))))
