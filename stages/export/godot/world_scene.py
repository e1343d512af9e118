"""world.tscn: the scene that a game instances."""

from pipeline import Files, stage
from pipeline.stages.export.godot import tscn
from pipeline.stages.export.godot.building_scenes import BuildingScenes, with_forms_replaced
from pipeline.stages.export.godot.parts import PartWriter
from pipeline.stages.export.godot.tscn import transform, vector
from pipeline.stages.export.tree import tree_of
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Scene

FOLDER = "godot/world"


@stage(target="godot")
def world_scene_files(scene: Scene, building_scenes: BuildingScenes) -> Files:
    world = tscn.Scene(f"{FOLDER}/world.tscn", "World")
    terrain = world.node("Terrain")
    world.node("Meshes", parent=terrain, instance="terrain/meshes.tscn")
    world.node("Solid", parent=terrain, instance="terrain/solid.tscn")
    world.node("Water", instance="terrain/water.tscn")

    writer = PartWriter(FOLDER, f"{FOLDER}/parts")
    writer.fill(world, ".", tree_of(with_forms_replaced(scene.parts, building_scenes.paths), "World"))

    holder = world.node("Markers")
    for marker in scene.markers:
        metadata, place = {"name": marker.name, **marker.metadata}, transform(marker.at, marker.yaw)
        world.node(node_name(marker.name), "Marker3D", holder, metadata=metadata, transform=place)
    holder = world.node("Places")
    for area in scene.areas:
        metadata, place = {"name": area.name, **area.metadata}, transform(area.center, area.yaw)
        node = world.node(node_name(area.name), "Area3D", holder, metadata=metadata, transform=place)
        world.node("Shape", "CollisionShape3D", node, shape=world.internal("BoxShape3D", size=vector(area.size)))
    return world.files() | writer.files
