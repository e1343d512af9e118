"""The scene as glTF nodes.

Importers act on the endings of names, such as _wheel and -col, so a name that users can choose gets an ending of ours.
"""

import re

from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.json_files import area_entry, marker_entry
from pipeline.stages.export.shapes import by_material, drawn
from pipeline.stages.export.tree import Node, tree_of
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Instances, Part, Scene


def add_scene(document: Gltf, scene: Scene) -> None:
    """Meshes are in the world's space, so a part's node has no transform."""
    parts = [part for part in scene.parts if part.layer != "buildings" or part.has_shapes]
    for node in tree_of(parts, "World").children.values():
        _add_node(document, node, None)
    for kind, key, position, entries in (
        ("building", "id", "at", scene.sections.get("buildings", [])),
        ("marker", "name", "at", map(marker_entry, scene.markers)),
        ("place", "name", "center", map(area_entry, scene.areas)),
    ):
        holder = document.node(f"{kind.title()}s")
        for entry in entries:
            name = f"{node_name(entry[key])}_{kind}"
            document.node(name, parent=holder, at=entry[position], yaw=entry["yaw"], extras=entry)


def _add_node(document: Gltf, node: Node, parent: int | None) -> None:
    name, part = node.name if re.fullmatch("[A-Za-z]+", node.name) else f"{node.name}_part", node.part
    facts = {**part.metadata, "layer": part.layer, "solid": part.solid} if part else None
    holder = document.node(name, parent=parent, extras=facts)
    if part:
        _add_contents(document, part, node.name.lower(), holder)
    for child in node.children.values():
        _add_node(document, child, holder)


def _add_contents(document: Gltf, part: Part, stem: str, parent: int) -> None:
    for material, mesh in drawn(part).items():
        name = f"{stem}_{material}_mesh"
        document.node(name, document.mesh(name, [mesh], part.material), parent=parent)
    for instances in part.instances:
        _add_instances(document, instances, part, parent)
    for path in part.paths:
        name, facts = f"{node_name(path.name)}_path", {**path.metadata, "name": path.name, "width": path.width}
        document.node(name, document.line(name, path.points), parent=parent, extras=facts)
    for label in part.labels:
        facts = {"name": label.name, "text": label.text, "size": label.size, "flat": label.flat}
        document.node(f"{node_name(label.name)}_label", parent=parent, at=label.at, yaw=label.yaw, extras=facts)


def _add_instances(document: Gltf, instances: Instances, part: Part, parent: int) -> None:
    name = node_name(instances.name)
    holder = document.node(f"{name}_instances", parent=parent)
    mesh = document.mesh(f"{name}_mesh", by_material(instances.meshes).values(), part.material)
    document.copies(name, mesh, holder, instances.at, instances.yaw, instances.scale)
