"""Box sets as things to draw and things to stand on."""

from collections import Counter

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import axes_of, corners_of
from pipeline.stages.export.godot.tscn import Scene, call, vector
from pipeline.stages.model.mesh import Mesh, flat_mesh

FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def box_meshes(boxes: xr.Dataset) -> dict[str, Mesh]:
    """One merged mesh for each material, under a name that suits a node."""
    faces, materials = corners_of(boxes)[:, FACES], np.strings.lower(boxes["material"].values)
    return {
        name.replace("#", "colour_"): flat_mesh(faces[materials == name].reshape(-1, 4, 3), name)
        for name in np.unique(materials).tolist()
    }


def add_box_meshes(scene: Scene, boxes: xr.Dataset, parent: str = ".") -> None:
    """Draw the boxes, under `parent`/Meshes."""
    holder = scene.node("Meshes", parent=parent)
    for name, mesh in box_meshes(boxes).items():
        scene.mesh(name, mesh, holder)


def add_box_shapes(scene: Scene, boxes: xr.Dataset, parent: str = ".") -> None:
    """Make the boxes solid: `parent`/Solid holds one BoxShape3D a box, named for its tag, as in floor_12."""
    body = scene.node("Solid", "StaticBody3D", parent)
    bases = axes_of(boxes["rotation"].values).transpose(0, 2, 1).reshape(-1, 9).round(8)
    places = np.hstack([bases, boxes["center"].values.round(4)]).tolist()
    labels = (boxes[name].values.tolist() for name in ("tag", "part"))
    seen: Counter[str] = Counter()
    for place, size, tag, part in zip(places, boxes["size"].values.round(4).tolist(), *labels, strict=True):
        scene.node(
            f"{tag}_{seen[tag]}",
            "CollisionShape3D",
            body,
            groups=["slope_floors"] if (tag, part) == ("floor", "deck") else [],
            metadata={"tag": tag, "part": part},
            transform=call("Transform3D", place),
            shape=scene.internal("BoxShape3D", size=vector(size)),
        )
        seen[tag] += 1


def add_boxes(scene: Scene, boxes: xr.Dataset, parent: str = ".") -> None:
    add_box_meshes(scene, boxes, parent)
    add_box_shapes(scene, boxes, parent)
