"""The ground as Godot draws it. A work item writes a block's chunks, so that an edit redoes and rewrites few."""

import numpy as np

from pipeline import Files, Item, stage
from pipeline.stages.export.detail import chunk_cells
from pipeline.stages.export.godot.own_art import OwnArtConfig
from pipeline.stages.export.godot.resource import mesh_resource, resource
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Document, Scene, transform
from pipeline.stages.export.landscape import Block, Detail, chunk_name, corner_of, landscape_blocks
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.mesh import flat_mesh

FOLDER = "godot/world/terrain"


def _file(name: str) -> str:
    return f"meshes/{name.lower()}.res"


@stage
def drawn_blocks(ground: Ground, terrain_detail: Detail) -> list[Item[Block]]:
    return landscape_blocks(ground, terrain_detail)


@stage(target="godot", over="drawn_blocks")
def terrain_mesh_files(*, item: Block) -> Files:
    """A chunk with no ground has an empty mesh."""
    return {
        f"{FOLDER}/{_file(chunk_name(*chunk))}": mesh_resource(mesh) if mesh else resource("ArrayMesh", {})
        for chunk, mesh in item.meshes(levels=True).items()
    }


@stage(target="godot")
def terrain_scene_files(ground: Ground, *, art: OwnArtConfig) -> Files:
    scene, side, index = Scene(f"{FOLDER}/meshes.tscn", "Meshes"), chunk_cells(ground.shape), Index("ground")
    shared, sample = Document(f"{FOLDER}/ground.tres"), flat_mesh(np.eye(3)[None], "ground", np.zeros((1, 3), np.uint8))
    files = shared.as_resource("StandardMaterial3D", **shared.material_properties(sample))
    for row, col in np.ndindex(*(-(-(length - 1) // side) for length in ground.shape)):
        name, corner = chunk_name(row, col), np.array(corner_of(row, col, side * ground.cell))
        own = Scene(path := f"{FOLDER}/meshes/{name.lower()}.tscn", name, "MeshInstance3D")
        material = own.external("Material", art.replaced.get("ground", "../ground.tres"))
        mesh = own.external("ArrayMesh", own.path_to(f"{FOLDER}/{_file(name)}"))
        own.set_on_root({"transform": transform(corner), "mesh": mesh, "surface_material_override/0": material})
        files |= own.files()
        scene.node(name, instance=scene.path_to(path))
        index.add(path, corner[::2], np.minimum(corner[::2] + side * ground.cell, ground.extent))
    water = Scene(f"{FOLDER}/water.tscn", "Water", materials=art.replaced)
    for name, surface in water_meshes(ground).items():
        water.mesh(name, surface, cast_shadow=0)
    return files | scene.files() | water.files() | index.files()
