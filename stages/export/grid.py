"""The grid's scenes, for Godot and as glTF."""

from typing import Any

from pipeline import Files, stage
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.godot import tscn
from pipeline.stages.export.godot.parts import PartWriter, add_markers
from pipeline.stages.export.shapes import drawn
from pipeline.stages.export.tree import tree_of
from pipeline.stages.model.scene import Scene

type Chunk = tuple[int, int]


def export_grid(scene: Scene, scene_path: str, glb_path: str) -> Files:
    """Both have the same meshes and spawn markers. No name is a user's, so the glTF's have no endings."""
    root, folder = tree_of(scene.parts, "World").child("Grid"), scene_path.removesuffix(".tscn")
    godot, writer, gltf = tscn.Scene(scene_path, root.name), PartWriter(folder, folder), Gltf()
    writer.fill(godot, ".", root)
    add_markers(godot, godot.node("Spawns"), scene.parts)
    for part in scene.parts:
        for name, mesh in drawn(part).items():
            gltf.node(name, mesh)
    for marker in scene.markers:
        gltf.node(marker.name, at=marker.at)
    return {**godot.files(), **writer.files, glb_path: gltf.encode()}


@stage(target="grid")
def grid_files(grid_parts: Scene) -> Files:
    return export_grid(grid_parts, "grid/grid.tscn", "grid.glb")


@stage(
    target="chunks", writes=["chunks/*.tscn", "chunks/*.res", "chunks/*.tres", "chunks_glb/*.glb"], over="chunks_wanted"
)
def grid_chunk_files(grid_chunk_parts: Scene, *, key: Chunk) -> Files:
    """One chunk, in the world's coordinates."""
    return export_grid(grid_chunk_parts, f"chunks/{_name(key)}.tscn", f"chunks_glb/{_name(key)}.glb")


@stage(target="chunks")
def grid_map_files(grid_chunk: dict[Chunk, Any]) -> Files:
    """A scene that holds every chunk."""
    scene = tscn.Scene("chunks/map.tscn", "GridChunks")
    for key in sorted(grid_chunk):
        scene.node(_name(key), instance=f"{_name(key)}.tscn", metadata={"chunk": list(key)})
    return scene.files()


def _name(chunk: Chunk) -> str:
    return f"chunk_{chunk[0]}_{chunk[1]}"
