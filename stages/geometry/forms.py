"""Short ways to make what a part holds."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import Mesh, flat_mesh
from pipeline.stages.model.scene import Instances


def on_ground(ground: Heightfield, plan: ArrayLike, lift: float = 0.0) -> np.ndarray:
    """(x, y, z) for each (x, z), `lift` metres over the ground."""
    x, z = np.moveaxis(np.asarray(plan, dtype=np.float64), -1, 0)
    return np.stack([x, ground_at(ground, x, z) + lift, z], axis=-1)


def ring(center: ArrayLike, radius: ArrayLike, count: int) -> np.ndarray:
    """So many (x, z) round a point, counter-clockwise from above. `radius` is one number, or one for each."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return center + np.reshape(radius, (-1, 1)) * np.column_stack([np.sin(angles), np.cos(angles)])


def mesh_of(positions: ArrayLike, triangles: ArrayLike, material: str) -> Mesh:
    """A flat-shaded mesh. Triangles wind counter-clockwise seen from outside, and those with no area are dropped."""
    corners = np.asarray(positions, dtype=np.float64)[np.asarray(triangles)]
    return flat_mesh(corners[np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)).any(axis=1)], material)


def cone(
    radius: float, height: float, material: str, *, top: float = 0.0, sides: int = 8, at: ArrayLike = (0, 0, 0)
) -> Mesh:
    """A closed cone whose foot's middle is `at`. With a `top` radius it is cut short, or is a prism."""
    rims = [np.insert(ring((0, 0), wide, sides), 1, y, axis=1) for wide, y in ((radius, 0.0), (top, height))]
    positions = np.vstack([*rims, [0, 0, 0], [0, height, 0]]) + at
    low, foot = np.arange(sides), np.full(sides, 2 * sides)
    after = np.roll(low, -1)
    faces = [(low, after, after + sides), (low, after + sides, low + sides), (foot, after, low)]
    return mesh_of(positions, np.hstack([*faces, (foot + 1, low + sides, after + sides)]).T, material)


def copies(
    name: str,
    meshes: Iterable[Mesh],
    at: ArrayLike,
    *,
    yaw: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    solid: tuple[float, float, float] | None = None,
) -> Instances:
    """A copy of the meshes at each point. `yaw` and `scale` are one number, or one for each."""
    points = np.asarray(at, dtype=np.float64).reshape(-1, 3)
    turns, scales = (np.broadcast_to(np.asarray(each, dtype=np.float64), len(points)) for each in (yaw, scale))
    return Instances(name, tuple(meshes), points, turns, scales, solid)
