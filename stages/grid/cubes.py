"""Each face as a cube fitted to its quad, with only the parts that can be seen."""

from typing import NamedTuple

import numpy as np

from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.kinds import SIDES, TOPS, VOID
from pipeline.stages.grid.shape import centroids

# Faces across one mesh. Importers round positions to 16 bits of a mesh's extent, and engines cull whole meshes.
TILE = 64


class Skin(NamedTuple):
    """Polygons (polygon, 4, xyz), counter-clockwise from outside, with the face, kind and colour of each."""

    polygons: np.ndarray
    face: np.ndarray
    kind: np.ndarray
    colour: np.ndarray


def skin_of(grid: Grid) -> Skin:
    """Every top, and each side from its top down to the top beside it, or to the base where there is none."""
    kind, height = grid.kind, grid.height
    beside = np.append(height, np.nan)[grid.neighbours] if grid.beside is None else grid.beside
    beside = np.nan_to_num(beside, nan=grid.base)
    points, quads = grid.points, grid.quads

    topped = np.flatnonzero(kind != VOID)
    walled, side = np.nonzero(height[:, None] > beside)
    start, end = quads[walled, side], quads[walled, (side + 1) % 4]
    top, foot = height[walled], beside[walled, side]

    face = np.concatenate([topped, walled])
    polygons = np.empty((len(face), 4, 3))
    polygons[..., ::2] = points[np.concatenate([quads[topped, ::-1], np.column_stack([start, end, end, start])])]
    polygons[..., 1] = np.concatenate([height[topped, None].repeat(4, 1), np.column_stack([top, top, foot, foot])])
    # Faces a little unlike in tone show the grid on level ground.
    tone = 0.92 + 0.08 * (face * 0.618 % 1)
    colour = np.concatenate([TOPS[kind[topped]], SIDES[kind[walled]]]) * tone[:, None]
    return Skin(polygons, face, kind[face], colour.astype(np.uint8))


def tiles_of(grid: Grid) -> list[Skin]:
    """The skin in square parts, none empty."""
    skin = skin_of(grid)
    middles = centroids(grid.points, grid.quads)
    col, row = ((middles - middles.min(axis=0)) // (TILE * grid.cell)).T
    tile = (row * (col.max() + 1) + col)[skin.face]
    order = np.argsort(tile, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(tile[order])) + 1)
    return [Skin(*(values[part] for values in skin)) for part in parts if len(part)]


def spawn_points(grid: Grid) -> np.ndarray:
    """The middle of the top of each spawn face, as (x, y, z)."""
    faces = grid.spawns
    x, z = centroids(grid.points, grid.quads[faces]).T
    return np.column_stack([x, grid.height[faces], z])
