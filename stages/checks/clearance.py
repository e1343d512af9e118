"""How far flat tops stand over the ground: exactly, on the triangle surface."""

import math

import numpy as np

from pipeline import kernel
from pipeline.stages.geometry.ground import ground_at, held_under
from pipeline.stages.model.heightfield import Heightfield

LEAST, MOST, RIVER = range(3)


@kernel(error_model="numpy", allocates=False, inner=True)
def _note(found: np.ndarray, kind: int, gap: float, x: float, z: float) -> None:
    if gap > found[kind, 0] if kind == MOST else gap < found[kind, 0]:
        found[kind, 0], found[kind, 1], found[kind, 2] = gap, x, z


@kernel(error_model="numpy", allocates=False)
def _scan(height: np.ndarray, river: np.ndarray, cell: float, tops: np.ndarray, found: np.ndarray) -> None:
    """The gap is linear on each triangle, so its extremes lie at the ends of the triangles' edges, cut to the top."""
    rows, cols = height.shape
    for i in range(len(tops)):
        x0, y0, z0, ux, uy, uz = tops[i, 0], tops[i, 1], tops[i, 2], tops[i, 3], tops[i, 4], tops[i, 5]
        vx, vy, vz = tops[i, 6], tops[i, 7], tops[i, 8]
        # A point is at middle + a * side + b * ahead, and is under the top where |a| and |b| are at most 1.
        area = ux * vz - uz * vx
        ax, az, bx, bz = vz / area, -vx / area, -uz / area, ux / area
        a_reach, b_reach = 1.0 + (abs(ax) + abs(az)) * cell, 1.0 + (abs(bx) + abs(bz)) * cell
        wide, deep = abs(ux) + abs(vx), abs(uz) + abs(vz)
        best = found[i]
        for row in range(max(int((z0 - deep) / cell), 0), min(int((z0 + deep) / cell) + 2, rows)):
            for col in range(max(int((x0 - wide) / cell), 0), min(int((x0 + wide) / cell) + 2, cols)):
                x, z = col * cell, row * cell
                a, b = ax * (x - x0) + az * (z - z0), bx * (x - x0) + bz * (z - z0)
                if abs(a) > a_reach or abs(b) > b_reach:
                    continue
                gap = y0 + a * uy + b * vy - height[row, col]
                if len(river) > 0 and river[row, col] and abs(a) <= 1.0 and abs(b) <= 1.0:
                    _note(best, np.int64(RIVER), gap, x, z)  # type: ignore[arg-type]  # a constant compiles twice
                for east, south in ((1, 0), (0, 1), (-1, 1)):
                    if not (0 <= col + east < cols and row + south < rows):
                        continue
                    da, db = (ax * east + az * south) * cell, (bx * east + bz * south) * cell
                    first, last = 0.0, 1.0
                    for offset, pace in ((a, da), (b, db)):
                        pace = pace if abs(pace) > 1e-15 else 1e-15
                        first = max(first, -offset / pace - 1.0 / abs(pace))
                        last = min(last, -offset / pace + 1.0 / abs(pace))
                    if first > last:
                        continue
                    gain = da * uy + db * vy - (np.float64(height[row + south, col + east]) - height[row, col])
                    for t in (first, last):
                        for kind in range(RIVER):
                            _note(best, kind, gap + t * gain, x + t * east * cell, z + t * south * cell)


def gaps_under(terrain: Heightfield, middle: np.ndarray, side: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """For tops `middle` ± `side` ± `ahead`: the LEAST and MOST height over the ground, and the least over a RIVER.

    The result is (top, kind, [height, x, z]). Where a top has no such ground under it, the height is infinite.
    """
    found = np.zeros((len(middle), 3, 3))
    found[:, :, 0] = [math.inf, -math.inf, math.inf]
    signs = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])
    corners = middle[:, None] + signs @ np.stack([side, ahead], axis=1)
    gaps = corners[..., 1] - ground_at(terrain, corners[..., 0], corners[..., 2])
    for kind, sign in ((LEAST, 1.0), (MOST, -1.0)):
        signed = np.where(np.isnan(gaps), math.inf, sign * gaps)
        found[:, kind, 0] = sign * signed.min(axis=1)
        found[:, kind, 1:] = corners[np.arange(len(middle)), signed.argmin(axis=1), ::2]
    for group, ground in held_under(terrain, middle[:, ::2], (np.abs(side) + np.abs(ahead))[:, ::2].max(axis=1)):
        river = (np.empty((0, 0), bool) if ground.river is None else ground.river).view()
        river.flags.writeable = False
        corner, own = np.insert(ground.origin, 1, 0.0), found[group]
        own[..., 1:] -= ground.origin
        _scan(ground.height, river, ground.cell, np.c_[middle[group] - corner, side[group], ahead[group]], own)
        own[..., 1:] += ground.origin
        found[group] = own
    return found


def extremes(terrain: Heightfield, gaps: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """The heights of one kind from `gaps_under` that exist, and their places on the tops."""
    gap, x, z = gaps[np.isfinite(gaps[:, kind, 0]), kind].T
    return gap, np.c_[x, np.nan_to_num(ground_at(terrain, x, z)) + gap, z]
