"""Copies of one shape, as MultiMeshes. They are split into tiles, since Godot culls a MultiMesh as a whole."""

from dataclasses import replace

import numpy as np

from pipeline.stages.export.godot.resource import array_mesh, resource
from pipeline.stages.export.godot.solids import add_mesh_shape
from pipeline.stages.export.godot.tscn import Scene, resource_name
from pipeline.stages.export.shapes import box_meshes, by_material, poses, stand_ins
from pipeline.stages.model.scene import Instances, Part

TILE = 256.0  # m
TRANSFORM_3D = 1


def add_instances(scene: Scene, holder: str, instances: Instances, part: Part) -> None:
    """Under `holder`, a node a tile, with a MultiMeshInstance3D for each material and a body if they are solid."""
    meshes = by_material(instances.meshes)
    shapes = {name: array_mesh(mesh) for name, mesh in meshes.items()}
    tiles, tile_of = np.unique((instances.at[:, ::2] // TILE).astype(int), axis=0, return_inverse=True)
    for number, (col, row) in enumerate(tiles.tolist()):
        chosen = tile_of == number
        some = replace(instances, at=instances.at[chosen], yaw=instances.yaw[chosen], scale=instances.scale[chosen])
        tile = scene.node(f"Tile_{col}_{row}", parent=holder)
        buffer = poses(some.at, some.yaw, some.scale)[:, :3].ravel()
        for name, mesh in meshes.items():
            properties = {
                "transform_format": TRANSFORM_3D,
                "instance_count": len(some.at),
                "mesh": shapes[name],
                "buffer": buffer,
            }
            copies = scene.attach("MultiMesh", resource_name(f"{tile}/{name}"), resource("MultiMesh", properties))
            material = scene.material(mesh, part.material(mesh.material))
            scene.node(name, "MultiMeshInstance3D", tile, material_override=material, multimesh=copies)
        if instances.solid:
            # One shape for all, since the time to load a body grows with the square of its shapes.
            body = scene.node("Solid", "StaticBody3D", tile)
            add_mesh_shape(scene, "boxes", box_meshes(stand_ins(some))[0], body)
