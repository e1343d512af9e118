"""A part's shapes as triangles, as every exporter draws them."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import corners_of, make_boxes, rotation_of
from pipeline.stages.model.mesh import Mesh, flat_mesh, join_meshes, mesh_name
from pipeline.stages.model.scene import Instances, Part

FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def box_meshes(boxes: xr.Dataset | None) -> list[Mesh]:
    """One mesh for each material."""
    if boxes is None:
        return []
    faces, materials = corners_of(boxes)[:, FACES], boxes["material"].values
    return [flat_mesh(faces[materials == name].reshape(-1, 4, 3), name) for name in np.unique(materials).tolist()]


def by_material(meshes: Iterable[Mesh]) -> dict[str, Mesh]:
    """One merged mesh for each material or `name`, with UVs, under a name that suits a node."""
    groups = defaultdict(list)
    for mesh in meshes:
        if len(mesh.triangles):
            groups[mesh_name(mesh)].append(mesh)
    return {name: join_meshes(group) for name, group in sorted(groups.items())}


def drawn(part: Part) -> dict[str, Mesh]:
    return by_material([*box_meshes(part.boxes), *part.meshes])


def stand_ins(instances: Instances) -> xr.Dataset:
    """The box that stands on the foot of each copy of a solid shape."""
    size = np.multiply.outer(instances.scale, instances.solid or (0.0, 0.0, 0.0))
    center = instances.at + size * [0, 0.5, 0]
    return make_boxes(center, size, rotation_of(instances.yaw), tag="wall", material="ground")


def poses(at: np.ndarray, yaw: np.ndarray | float, scale: np.ndarray | float = 1.0) -> np.ndarray:
    """4 × 4 matrices that scale, turn about +y, then move."""
    matrices = np.zeros((*np.shape(yaw), 4, 4))
    matrices[..., 0, 0] = matrices[..., 2, 2] = np.cos(yaw) * scale
    matrices[..., 0, 2] = np.sin(yaw) * scale
    matrices[..., 2, 0] = -matrices[..., 0, 2]
    matrices[..., 1, 1], matrices[..., :3, 3], matrices[..., 3, 3] = scale, at, 1.0
    return matrices
