"""Triangle meshes, as every writer takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.stages.model.names import node_name

LEVEL = 0.3  # the sine of the steepest face that counts as level


@dataclass(frozen=True)
class Mesh:
    """Triangles wind counter-clockwise seen from outside. `colours` are sRGB bytes, three a vertex.

    `material` is a name that `material_of` knows, or "#rrggbb"; vertex colours multiply it.
    `levels` are coarser sets of triangles over the same vertices, finest first, each with its error in metres.
    """

    positions: np.ndarray
    normals: np.ndarray
    triangles: np.ndarray
    material: str
    colours: np.ndarray | None = None
    levels: list[tuple[float, np.ndarray]] = field(default_factory=list)
    uvs: np.ndarray | None = None  # in metres
    name: str | None = None  # its node's; a part's meshes that have none are merged by material
    owners: np.ndarray | None = None  # for each triangle, an index into its part's `owners`, or -1


def mesh_name(mesh: Mesh) -> str:
    """The name of the node that draws it."""
    colour = mesh.material.startswith("#")
    return node_name(mesh.name or (f"colour_{mesh.material[1:].lower()}" if colour else mesh.material))


def bounds_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest corner. numpy finds them ten times as fast in long rows as in long columns."""
    axes = np.ascontiguousarray(points.T)
    return axes.min(axis=1), axes.max(axis=1)


def flat_mesh(polygons: np.ndarray, material: str, colours: np.ndarray | None = None) -> Mesh:
    """A flat-shaded mesh from convex polygons, (face, corner, 3), and optionally one colour a face."""
    faces, corners, _ = polygons.shape
    spokes = polygons[:, 1:] - polygons[:, :1]
    normals = np.cross(spokes[:, :-1], spokes[:, 1:]).sum(axis=1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, corners - 1)])
    return Mesh(
        positions=polygons.reshape(-1, 3),
        normals=np.repeat(normals, corners, axis=0),
        triangles=(np.arange(faces)[:, None, None] * corners + fan).reshape(-1, 3),
        material=material,
        colours=None if colours is None else np.repeat(colours, corners, axis=0),
    )


def with_uvs(mesh: Mesh) -> Mesh:
    """The mesh with UVs in metres. If it has none, each vertex is projected onto its own plane, with v downhill."""
    if mesh.uvs is not None:
        return mesh
    x, _, z = mesh.normals.T
    tilt = np.hypot(x, z)[:, None]
    # Near level, downhill swings wildly from vertex to vertex, so such faces are projected from above.
    steep = tilt > LEVEL
    across = np.where(steep, np.stack([z, np.zeros_like(x), -x], axis=1) / np.maximum(tilt, LEVEL), [1.0, 0.0, 0.0])
    down = np.where(steep, np.cross(across, mesh.normals), [0.0, 0.0, 1.0])
    return replace(mesh, uvs=np.stack([(mesh.positions * axis).sum(axis=1) for axis in (across, down)], axis=1))


def join_meshes(meshes: Sequence[Mesh]) -> Mesh:
    """Meshes of one material as one, with UVs. Only a mesh that stands alone keeps its levels of detail."""
    meshes = [with_uvs(mesh) for mesh in meshes]
    if len(meshes) == 1:
        return meshes[0]
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    tints = [np.full(mesh.positions.shape, 255, np.uint8) if mesh.colours is None else mesh.colours for mesh in meshes]
    return Mesh(
        positions=np.concatenate([mesh.positions for mesh in meshes]),
        normals=np.concatenate([mesh.normals for mesh in meshes]),
        triangles=np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
        material=meshes[0].material,
        name=meshes[0].name,
        colours=np.concatenate(tints) if any(mesh.colours is not None for mesh in meshes) else None,
        uvs=np.concatenate([mesh.uvs for mesh in meshes if mesh.uvs is not None]),
    )


def linear(srgb: np.ndarray) -> np.ndarray:
    """Linear light from sRGB, both from 0 to 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def srgb(light: np.ndarray) -> np.ndarray:
    """The inverse of `linear`."""
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
