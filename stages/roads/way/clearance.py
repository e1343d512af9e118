"""The ground under a rectangle of deck, exactly: the few points of it that a plane, level across, can touch."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline import kernel
from pipeline.stages.deck.shape import Rectangles
from pipeline.stages.geometry.ground import height_at, held_under
from pipeline.stages.model.heightfield import Heightfield


@dataclass(frozen=True)
class Outline:
    """Points of the ground: under which rectangle, how far along it, and how high. `void` marks rectangles."""

    rectangle: np.ndarray
    along: np.ndarray
    height: np.ndarray
    void: np.ndarray


def mask_of(given: np.ndarray | None) -> np.ndarray:
    """One of the terrain's masks as kernels take it: read-only, and empty where the terrain has none."""
    mask = np.zeros((0, 0), bool) if given is None else given
    mask.flags.writeable = False
    return mask


def outline(terrain: Heightfield, rectangles: Rectangles, *, river: float = 0.0, lowest: bool = False) -> Outline:
    """The upper hull of the ground under each rectangle as seen from its side, or with `lowest` the lower hull.

    The ground is flat within each triangle, so its extremes lie at the rectangle's corners, where its edges cross a
    triangle's, and at the samples inside it.
    """
    sign, length = -1.0 if lowest else 1.0, rectangles.ahead - rectangles.back
    table = np.column_stack([rectangles.origin, rectangles.heading, rectangles.back, rectangles.ahead, rectangles.half])
    middles = rectangles.origin + rectangles.heading * (rectangles.back + length / 2)[:, None]
    void, parts = np.zeros(len(table), dtype=bool), []
    for group, ground in held_under(terrain, middles, length / 2 + rectangles.half):
        own, voids = table[group], void[group]
        own[:, :2] -= ground.origin
        side = (length + 2 * rectangles.half)[group] / ground.cell + 3
        scratch = np.empty((int((side * (side + 8)).max(initial=0)), 2))
        found = np.empty((int((8 * side).sum()), 3))
        count = _hulls(
            ground.height, mask_of(ground.river), ground.cell, float(river), sign, own, scratch, found, voids
        )
        void[group], found[:count, 0] = voids, group[found[:count, 0].astype(np.int64)]
        parts.append(found[:count])
    found = np.concatenate(parts)
    rectangle, along, height = found[np.argsort(found[:, 0], kind="stable")].T
    return Outline(rectangle.astype(np.int64), along, sign * height, void)


@kernel(error_model="numpy", allocates=False)
def _hulls(
    height: np.ndarray,
    rivers: np.ndarray,
    cell: float,
    river: float,
    sign: float,
    table: np.ndarray,
    points: np.ndarray,
    found: np.ndarray,
    void: np.ndarray,
) -> int:
    total = 0
    for index in range(len(table)):
        x, z, dx, dz = table[index, 0], table[index, 1], table[index, 2], table[index, 3]
        back, ahead, half = table[index, 4], table[index, 5], table[index, 6]

        # Gather the points in plan, in cells.
        count = 0
        west = north = math.inf
        east = south = -math.inf
        for corner in range(4):
            along, across = (back if corner < 2 else ahead), (half if 0 < corner < 3 else -half)
            u, v = (x + dx * along + dz * across) / cell, (z + dz * along - dx * across) / cell
            along, across = (ahead if 0 < corner < 3 else back), (half if corner < 2 else -half)
            du, dv = (x + dx * along + dz * across) / cell - u, (z + dz * along - dx * across) / cell - v
            west, east, north, south = min(west, u), max(east, u), min(north, v), max(south, v)
            points[count, 0], points[count, 1] = u, v
            count += 1
            for family in range(3):
                first = u if family == 0 else v if family == 1 else u + v
                change = du if family == 0 else dv if family == 1 else du + dv
                for line in range(math.floor(min(first, first + change)) + 1, math.ceil(max(first, first + change))):
                    share = (line - first) / change
                    points[count, 0], points[count, 1] = u + share * du, v + share * dv
                    count += 1
        for row in range(math.ceil(north), math.floor(south) + 1):
            for col in range(math.ceil(west), math.floor(east) + 1):
                off_x, off_z = col * cell - x, row * cell - z
                if back <= off_x * dx + off_z * dz <= ahead and abs(off_x * dz - off_z * dx) <= half:
                    points[count, 0], points[count, 1] = col, row
                    count += 1

        # Turn them into (along, height).
        known = 0
        for i in range(count):
            u, v = points[i, 0], points[i, 1]
            ground = height_at(height, cell, u * cell, v * cell)
            if math.isnan(ground):
                void[index] = True
                continue
            if len(rivers) and rivers[int(v + 0.5), int(u + 0.5)]:
                ground += river
            points[known, 0], points[known, 1] = (u * cell - x) * dx + (v * cell - z) * dz, sign * ground
            known += 1

        # Wrap them, from the highest point on the back edge.
        along, top = back - 1.0, -math.inf
        while total < len(found):
            best, steepest = -1, -math.inf
            for i in range(known):
                if points[i, 0] > along + 1e-6:
                    if top == -math.inf:
                        slope = points[i, 1] - 1e6 * (points[i, 0] - back)
                    else:
                        slope = (points[i, 1] - top) / (points[i, 0] - along)
                    if slope > steepest + 1e-7 or (slope > steepest - 1e-7 and points[i, 0] > points[best, 0]):
                        best, steepest = i, slope
            if best < 0:
                break
            along, top = points[best, 0], points[best, 1]
            found[total, 0], found[total, 1], found[total, 2] = index, along, top
            total += 1
    return total
