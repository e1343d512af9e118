"""world.tscn: the scene that a game instances."""

from dataclasses import replace
from typing import Annotated, Any

from pipeline import Files, Key, stage
from pipeline.stages.export.godot import tscn
from pipeline.stages.export.godot.building_scenes import BuildingScenes, with_buildings_replaced
from pipeline.stages.export.godot.districts import DistrictWriter
from pipeline.stages.export.godot.own_art import OwnArtConfig
from pipeline.stages.export.godot.parts import add_markers
from pipeline.stages.export.godot.tscn import transform, vector
from pipeline.stages.export.tree import tree_of
from pipeline.stages.model.materials import MATERIALS
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scatter import Species
from pipeline.stages.model.scene import Scene

UNMARKED = Scene()
FOLDER = "godot/world"


@stage(target="godot")
def world_scene_files(
    scene: Scene,
    building_scenes: BuildingScenes,
    species: dict[str, Species],
    fault_marks: Scene = UNMARKED,
    *,
    art: OwnArtConfig,
    navmesh: Annotated[bool, Key("export.navmesh")] = False,
) -> Files:
    scene = replace(scene, parts=(*scene.parts, *fault_marks.parts))
    plants = (
        mesh.material for kind in species.values() for each in kind.variants for mesh in (each.plain, *each.meshes)
    )
    art.check({*MATERIALS, *(name for part in scene.parts for name in part.materials), *plants})
    world = tscn.Scene(f"{FOLDER}/world.tscn", "World")
    terrain = world.node("Terrain")
    world.node("Meshes", parent=terrain, instance="terrain/meshes.tscn")
    world.node("Solid", parent=terrain, instance="terrain/solid.tscn")
    world.node("Water", instance="terrain/water.tscn")
    if species:
        world.node("Scatter", instance="scatter/scatter.tscn")
    if navmesh:
        world.node("Navigation", instance="navigation/navigation.tscn")

    writer = DistrictWriter(FOLDER, f"{FOLDER}/parts", art.replaced)
    writer.fill(world, ".", tree_of(with_buildings_replaced(scene.parts, building_scenes, art), "World"))
    writer.finish()

    add_markers(world, world.node("Markers"), scene.parts)
    holder = world.node("Places")
    for part in scene.parts:
        for area in part.areas:
            facts: dict[str, Any] = {"groups": [part.layer], "metadata": {**area.metadata, "name": area.name}}
            node = world.node(
                node_name(area.name), "Area3D", holder, **facts, transform=transform(area.center, area.yaw)
            )
            world.node("Shape", "CollisionShape3D", node, shape=world.internal("BoxShape3D", size=vector(area.size)))
    return world.files() | writer.files | writer.index.files()
