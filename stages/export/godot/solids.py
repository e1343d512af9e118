"""What a part gives to stand on and to walk into."""

from collections import Counter
from typing import Any

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import axes_of
from pipeline.stages.export.godot.resource import resource
from pipeline.stages.export.godot.tscn import Scene, call, resource_name, vector
from pipeline.stages.model.mesh import Mesh

SHAPE = "ConcavePolygonShape3D"
SLIVER = 1e-8  # m²; a smaller triangle has no normal in single precision


def add_box_shapes(scene: Scene, boxes: xr.Dataset, body: str) -> None:
    """One BoxShape3D a box, named for its tag, as in floor_12."""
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


def add_mesh_shape(scene: Scene, name: str, mesh: Mesh, body: str, **properties: Any) -> None:
    """The mesh's own triangles, which are solid from the side that is drawn."""
    corners = mesh.positions.astype(np.float32)[mesh.triangles[:, ::-1]]  # Godot's are clockwise.
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    if len(corners := corners[areas > SLIVER]):
        shape = scene.attach(SHAPE, resource_name(f"{body}/{name}"), resource(SHAPE, {"data": corners.reshape(-1, 3)}))
        metadata = {"tag": "mesh", "material": mesh.material}
        scene.node(name, "CollisionShape3D", body, metadata=metadata, shape=shape, **properties)
