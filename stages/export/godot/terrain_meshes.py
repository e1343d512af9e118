"""The ground as Godot draws it. A work item writes a block's chunks, so that an edit redoes and rewrites few."""

import numpy as np

from pipeline import Files, Item, stage
from pipeline.stages.export.detail import blocks_of
from pipeline.stages.export.godot.own_art import OwnArtConfig
from pipeline.stages.export.godot.resource import mesh_resource, resource
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Document, Scene, transform
from pipeline.stages.export.landscape import Chunk, Detail, Landscape, chunk_mesh
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.mesh import flat_mesh

FOLDER = "godot/world/terrain"


def _name(row: int, col: int) -> str:
    return f"Chunk_{row}_{col}"


def _file(name: str) -> str:
    return f"meshes/{name.lower()}.res"


@stage
def drawn_blocks(ground: Ground, terrain_detail: Detail) -> list[Item[dict[str, Chunk]]]:
    landscape, items = Landscape(ground, terrain_detail), []
    for key, corners in blocks_of(ground.shape, landscape.chunk).items():
        chunks = [(top // landscape.chunk, left // landscape.chunk) for top, left in corners]
        items.append(Item(key, {_name(*chunk): landscape.chunk_at(*chunk) for chunk in chunks}))
    return items


@stage(target="godot", over="drawn_blocks")
def terrain_mesh_files(*, item: dict[str, Chunk]) -> Files:
    """A chunk with no ground has an empty mesh."""
    files = {}
    for name, chunk in item.items():
        mesh = chunk_mesh(chunk, chunk.detail.threshold, levels=True)
        files[f"{FOLDER}/{_file(name)}"] = mesh_resource(mesh) if mesh else resource("ArrayMesh", {})
    return files


@stage(target="godot")
def terrain_scene_files(ground: Ground, terrain_detail: Detail, *, art: OwnArtConfig) -> Files:
    scene, landscape, index = (
        Scene(f"{FOLDER}/meshes.tscn", "Meshes"),
        Landscape(ground, terrain_detail),
        Index("ground"),
    )
    shared, sample = Document(f"{FOLDER}/ground.tres"), flat_mesh(np.eye(3)[None], "ground", np.zeros((1, 3), np.uint8))
    files = shared.as_resource("StandardMaterial3D", **shared.material_properties(sample))
    for chunk in landscape.chunks():
        name, corner = _name(*chunk), np.array(landscape.corner(*chunk))
        own = Scene(path := f"{FOLDER}/meshes/{name.lower()}.tscn", name, "MeshInstance3D")
        material = own.external("Material", art.replaced.get("ground", "../ground.tres"))
        mesh = own.external("ArrayMesh", own.path_to(f"{FOLDER}/{_file(name)}"))
        own.set_on_root({"transform": transform(corner), "mesh": mesh, "surface_material_override/0": material})
        files |= own.files()
        scene.node(name, instance=scene.path_to(path))
        index.add(path, corner[::2], np.minimum(corner[::2] + landscape.chunk * ground.cell, ground.extent))
    water = Scene(f"{FOLDER}/water.tscn", "Water", materials=art.replaced)
    for name, surface in water_meshes(ground).items():
        water.mesh(name, surface, cast_shadow=0)
    return files | scene.files() | water.files() | index.files()
