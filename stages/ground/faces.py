"""Triangles laid on the ground's samples. Their x and z are in cells from the map's first sample."""

import math

import numpy as np

from pipeline import kernel

EDGE = 1e-9  # A sample this share outside a triangle is on its edge.
NEAR = 1.0  # m; ground further under a face is not paved by it


@kernel(error_model="numpy", allocates=False, inner=True)
def _plane(faces: np.ndarray, i: int) -> tuple[float, float, float]:
    """Twice the face's signed area, and its rise for a cell in x and in z."""
    bx, by, bz = faces[i, 1, 0] - faces[i, 0, 0], faces[i, 1, 1] - faces[i, 0, 1], faces[i, 1, 2] - faces[i, 0, 2]
    cx, cy, cz = faces[i, 2, 0] - faces[i, 0, 0], faces[i, 2, 1] - faces[i, 0, 1], faces[i, 2, 2] - faces[i, 0, 2]
    area = bx * cz - bz * cx
    return area, (by * cz - cy * bz) / area, (cy * bx - by * cx) / area


@kernel(error_model="numpy", allocates=False)
def rasterise(faces: np.ndarray, top: int, left: int, lowest: bool, heights: np.ndarray) -> None:
    """Give each sample under a face the height of the `lowest` such face, or else of the last."""
    rows, cols = heights.shape
    for i in range(len(faces)):
        area, east, south = _plane(faces, i)
        if abs(area) < EDGE:
            continue
        ax, bx, cx = faces[i, 0, 0], faces[i, 1, 0], faces[i, 2, 0]
        az, bz, cz = faces[i, 0, 2], faces[i, 1, 2], faces[i, 2, 2]
        for z in range(max(math.ceil(min(az, bz, cz)), top), min(math.floor(max(az, bz, cz)) + 1, top + rows)):
            for x in range(max(math.ceil(min(ax, bx, cx)), left), min(math.floor(max(ax, bx, cx)) + 1, left + cols)):
                b = ((x - ax) * (cz - az) - (z - az) * (cx - ax)) / area
                c = ((z - az) * (bx - ax) - (x - ax) * (bz - az)) / area
                if min(b, c, 1.0 - b - c) >= -EDGE:
                    y = faces[i, 0, 1] + east * (x - ax) + south * (z - az)
                    if not (lowest and heights[z - top, x - left] <= y):
                        heights[z - top, x - left] = y


@kernel(error_model="numpy", allocates=False, inner=True)
def _press_at(
    u: float, y: float, v: float, east: float, south: float, top: int, left: int,
    ground: np.ndarray, pressed: np.ndarray, paved: np.ndarray,
) -> None:  # fmt: skip
    """Bring the ground at one point down to `y`, by lowering the corners of its triangle that are over the plane."""
    col, row = math.floor(u), math.floor(v)
    u, v, col, row = u - col, v - row, col - left, row - top
    if not (0 <= row < ground.shape[0] - 1 and 0 <= col < ground.shape[1] - 1):
        return
    far = int(u + v > 1.0)
    down, across = (0, 1, far), (1, 0, far)
    shares = (1.0 - v, 1.0 - u, u + v - 1.0) if far else (u, v, 1.0 - u - v)
    excess, standing = 0.0, 0.0
    for k in range(3):
        over = ground[row + down[k], col + across[k]] - (y + east * (across[k] - u) + south * (down[k] - v))
        excess += shares[k] * over
        standing += shares[k] * max(over, 0.0)
    for k in range(3):
        if shares[k] > EDGE and excess > -NEAR:
            r, c = row + down[k], col + across[k]
            paved[r, c] = True
            over = ground[r, c] - (y + east * (across[k] - u) + south * (down[k] - v))
            if excess > EDGE and over > 0.0:
                pressed[r, c] = min(pressed[r, c], ground[r, c] - over * excess / standing)


@kernel(error_model="numpy", allocates=False)
def press(faces: np.ndarray, top: int, left: int, ground: np.ndarray, pressed: np.ndarray, paved: np.ndarray) -> None:
    """Lower `pressed`, a copy of `ground`, until its triangles cross no face's edge, and mark what lies close under.

    Two sets of triangles are furthest apart at a corner or where edges cross. The samples that lie under a face are the
    caller's to lower. Each point is judged on `ground`, so the faces' order does not matter.
    """
    for i in range(len(faces)):
        area, east, south = _plane(faces, i)
        if abs(area) < EDGE:
            continue
        for corner in range(3):
            x, y, z = faces[i, corner, 0], faces[i, corner, 1], faces[i, corner, 2]
            dx, dz = faces[i, (corner + 1) % 3, 0] - x, faces[i, (corner + 1) % 3, 2] - z
            _press_at(x, y, z, east, south, top, left, ground, pressed, paved)
            for start, step in ((x, dx), (z, dz), (x + z, dx + dz)):
                for line in range(math.floor(min(start, start + step)) + 1, math.ceil(max(start, start + step))):
                    t = (line - start) / step
                    level = y + t * (east * dx + south * dz)
                    _press_at(x + t * dx, level, z + t * dz, east, south, top, left, ground, pressed, paved)
