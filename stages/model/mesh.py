"""Triangle meshes, as every writer takes them."""

from dataclasses import dataclass, field

import numpy as np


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


def linear(srgb: np.ndarray) -> np.ndarray:
    """Linear light from sRGB, both from 0 to 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
