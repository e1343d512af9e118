"""The sea, lakes and rivers as meshes. Each reaches a little under its shore."""

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import still_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import Mesh, flat_mesh
from pipeline.stages.model.names import node_name
from pipeline.stages.model.water import Lake, River

HORIZON = 8  # An open sea reaches this many terrains' widths past the edge.
EDGES = np.s_[:1, :], np.s_[-1:, :], np.s_[:, :1], np.s_[:, -1:]
UNDER_BANK = 0.8  # m


def water_meshes(ground: Heightfield) -> dict[str, Mesh]:
    """By the name of its node."""
    meshes = {} if ground.sea_level is None else {"Sea": _sea(ground, ground.sea_level)}
    meshes |= {f"Lake_{number}": _lake(lake) for number, lake in enumerate(ground.lakes)}
    ribbons = {node_name(f"River_{river.id}"): _river(ground, river) for river in ground.rivers}
    return meshes | {name: mesh for name, mesh in ribbons.items() if len(mesh.triangles)}


def _sea(ground: Heightfield, level: float) -> Mesh:
    """One that surrounds the land runs on to the horizon."""
    height, (width, depth) = ground.tiled("height"), ground.extent
    surrounded = not any((height[edge] > level).any() for edge in EDGES)
    past = HORIZON * max(width, depth) if surrounded else 0.0
    xs, zs = (-past, width + past), (-past, depth + past)
    return flat_mesh(np.array([[[xs[i], level, zs[j]] for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))]]), "water")


def _lake(lake: Lake) -> Mesh:
    if lake.outline:
        import shapely

        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shapely.Polygon(lake.outline)))
        faces = shapely.get_coordinates(shapely.orient_polygons(triangles, exterior_cw=True)).reshape(-1, 4, 2)[:, :3]
    else:
        angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
        faces = (lake.center + lake.radius * np.stack([np.sin(angles), np.cos(angles)], axis=1))[None]
    return flat_mesh(np.insert(faces, 1, lake.level, axis=2), "water")


def _river(ground: Heightfield, river: River) -> Mesh:
    """A ribbon, level across. Its UVs are metres across and downstream, so that a shader can make it flow."""
    line = Polyline(river.points)
    half = np.maximum(river.widths / 2, 0.75 * ground.cell) + UNDER_BANK
    # Each end runs on, to fill the round end of its bed.
    ends = np.r_[-half[0], np.zeros(len(half) - 2), half[-1]]
    across = half[:, None] * [-1, 1]
    middle, right = line.plan + ends[:, None] * line.tangents, line.tangents[:, ::-1] * [-1, 1]
    plan = middle[:, None] + across[..., None] * right[:, None]
    positions = np.insert(np.clip(plan, 0, ground.extent).reshape(-1, 2), 1, np.repeat(river.points[:, 1], 2), axis=1)
    lean = -np.gradient(river.points[:, 1], line.stations)[:, None] * line.tangents
    normals = np.insert(lean, 1, 1.0, axis=1) / np.hypot(1, np.hypot(*lean.T))[:, None]
    triangles = (2 * np.arange(len(half) - 1)[:, None, None] + np.array([[0, 1, 2], [1, 3, 2]])).reshape(-1, 3)
    # Two sheets in one plane would show through a clear material.
    doubled = positions[:, 1] <= still_level_at(ground, positions[:, 0], positions[:, 2]) + 1e-3
    triangles = triangles[~doubled[triangles].all(axis=1)]
    uvs = np.stack([across.ravel(), np.repeat(line.stations + ends, 2)], axis=1)
    return Mesh(positions, np.repeat(normals, 2, axis=0), triangles, "water", uvs=uvs)
