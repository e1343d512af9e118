"""Parts as Godot nodes. Each that has shapes is a scene of its own, so that an edit rewrites few files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline import Files, file_name
from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.export.godot.instances import add_instances
from pipeline.stages.export.godot.labels import add_label
from pipeline.stages.export.godot.solids import add_box_shapes, add_mesh_shape
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Scene, call, matrix, transform, vector
from pipeline.stages.export.shapes import by_material, drawn
from pipeline.stages.export.tree import Node
from pipeline.stages.model.mesh import bounds_of
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Part, Path

IDENTITY = np.eye(4)


@dataclass(frozen=True, eq=False)
class OwnScene:
    """A node that is a scene at `file`, and the corners of its (x, z)."""

    file: str
    node: Node
    pose: np.ndarray
    under: str
    low: np.ndarray
    high: np.ndarray


class PartWriter:
    """Scenes go under `folder`, and a part's `scene` is a path from `home`. Both are paths under `out`."""

    def __init__(self, home: str, folder: str, materials: Mapping[str, str] | None = None) -> None:
        self._home, self._folder, self._materials = home, folder, materials
        self.files: Files = {}
        self.index = Index("parts")

    def write(self, path: str, node: Node, pose: np.ndarray = IDENTITY, under: str = "") -> None:
        """A scene at `path` whose root is the node."""
        kind = "StaticBody3D" if _is_body(node.part) else "Node3D"
        scene = Scene(
            path, node.name, kind, materials=self._materials, textures=f"{self._folder}/textures", **_facts(node.part)
        )
        self.fill(scene, ".", node, pose, under)
        self.files |= scene.files()

    def add_own(self, own: OwnScene) -> None:
        self.write(own.file, own.node, own.pose, own.under)
        self.index.add(own.file, own.low, own.high, own.pose)

    def fill(self, scene: Scene, at: str, node: Node, pose: np.ndarray = IDENTITY, under: str = "") -> None:
        """Give the node `at` that path in the scene all that it holds. `under` is its folder."""
        from_world = np.linalg.inv(pose)
        if node.part:
            _add_contents(scene, at, node.part, from_world)
        for child in node.children.values():
            part, path, placed = child.part, f"{under}/{file_name(child.name.lower())}", child.pose(pose)
            moved = _moved(from_world @ placed)
            if part and part.has_shapes and not part.scene:
                self.add_own(OwnScene(file := f"{self._folder}{path}.tscn", child, placed, path, *_bounds(part)))
                scene.node(child.name, parent=at, instance=scene.path_to(file), **moved)
                continue
            instance = part.scene if part else None
            if instance and "://" not in instance:
                instance = scene.path_to(f"{self._home}/{instance}")
            added = scene.node(child.name, parent=at, instance=instance, **_facts(part), **moved)
            self.fill(scene, added, child, placed, path)


def add_markers(scene: Scene, holder: str, parts: Iterable[Part]) -> None:
    for part in parts:
        for marker in part.markers:
            scene.node(
                node_name(marker.name),
                "Marker3D",
                holder,
                groups=[part.layer],
                metadata={**marker.metadata, "name": marker.name},
                transform=transform(marker.at, marker.yaw),
            )


def _bounds(part: Part) -> tuple[np.ndarray, np.ndarray]:
    points = [mesh.positions for mesh in (*part.meshes, *part.colliders)] + [each.at for each in part.instances]
    points += [] if part.boxes is None else [corners_of(part.boxes).reshape(-1, 3)]
    plan = np.concatenate(points)[:, ::2]
    return bounds_of(plan) if len(plan) else (np.array(part.at)[::2],) * 2


def _is_body(part: Part | None) -> bool:
    """A part that only collides is its own body."""
    return part is not None and bool(part.colliders) and not (part.box_count or part.meshes or part.instances)


def _facts(part: Part | None) -> dict[str, Any]:
    if part is None:
        return {}
    sized = {"size": vector(part.metadata["size"])} if part.layer == "buildings" and "size" in part.metadata else {}
    return {"groups": [part.layer], "metadata": part.metadata | sized}


def _moved(pose: np.ndarray) -> dict[str, Any]:
    return {} if np.abs(pose - IDENTITY).max() < 1e-9 else {"transform": matrix(pose)}


def _add_contents(scene: Scene, parent: str, part: Part, from_world: np.ndarray) -> None:
    moved = _moved(from_world)
    if not part.scene:
        _add_shapes(scene, parent, part, moved)
    for path in part.paths:
        _add_path(scene, parent, path, moved)
    for label in part.labels:
        add_label(scene, parent, label, from_world)


def _add_shapes(scene: Scene, parent: str, part: Part, moved: dict[str, Any]) -> None:
    if meshes := drawn(part):
        holder = scene.node("Meshes", parent=parent, **moved)
        for name, mesh in meshes.items():
            scene.mesh(name, mesh, holder, part.material(mesh.material))
    solids = by_material([*(part.meshes if part.solid else ()), *part.colliders])
    boxes = part.boxes if part.solid and part.box_count else None
    if solids or boxes is not None:
        body = parent if _is_body(part) else scene.node("Solid", "StaticBody3D", parent, **moved)
        if boxes is not None:
            add_box_shapes(scene, boxes, body)
        for name, mesh in solids.items():
            add_mesh_shape(scene, f"mesh_{name}", mesh, body, **(moved if _is_body(part) else {}))
    for instances in part.instances:
        add_instances(scene, scene.node(node_name(instances.name), parent=parent, **moved), instances, part)


def _add_path(scene: Scene, parent: str, path: Path, moved: dict[str, Any]) -> None:
    count = len(path.points)
    handles = np.hstack([np.zeros((count, 6)), path.points.round(4)])  # in, out, then the point
    data = {
        "points": call("PackedVector3Array", handles.ravel().tolist()),
        "tilts": call("PackedFloat32Array", [0] * count),
    }
    scene.node(
        node_name(path.name),
        "Path3D",
        parent,
        metadata={"name": path.name, "width": path.width, **path.metadata},
        curve=scene.internal("Curve3D", bake_interval=1.0, _data=data, point_count=count),
        **moved,
    )
