"""Brings a baked mesh onto its floor. Recast fits no heights inside a narrow polygon, which may span a whole bank."""

import numpy as np
import shapely

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield

TRIED = np.array([0.5, 0.25, 0.75])  # of the way along an edge
SHORTEST = 2.0  # m; no shorter edge is split
ROUNDS = 12
FLOOR = 0.5  # the least upward part of a floor's normal


def heights_on(faces: np.ndarray, plan: np.ndarray) -> np.ndarray:
    """The height of each face's plane at its own (x, z) points, (face, point, 2)."""
    normal = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    return faces[:, :1, 1] - ((plan - faces[:, :1, ::2]) * (normal[:, ::2] / normal[:, 1:2])[:, None]).sum(axis=2)


class Floors:
    """The ground, and those solid faces that look up."""

    def __init__(self, ground: Heightfield, solids: np.ndarray) -> None:
        normal = np.cross(solids[:, 1] - solids[:, 0], solids[:, 2] - solids[:, 0])
        self._ground, self._faces = ground, solids[normal[:, 1] > FLOOR * np.linalg.norm(normal, axis=1)].astype(float)
        self._tree = shapely.STRtree(shapely.polygons(self._faces[..., ::2]))

    def rise_to(self, points: np.ndarray) -> np.ndarray:
        """From each point to the floor that is nearest over or under it, or 0 if there is none."""
        rise = np.nan_to_num(ground_at(self._ground, points[:, 0], points[:, 2]) - points[:, 1], nan=np.inf)
        point, face = self._tree.query(shapely.points(points[:, ::2]), "intersects")
        others = heights_on(self._faces[face], points[point, None, ::2])[:, 0] - points[point, 1]
        point, rise = np.r_[np.arange(len(points)), point], np.r_[rise, others]
        order = np.lexsort((np.abs(rise), point))
        return np.nan_to_num(rise[order][np.unique(point[order], return_index=True)[1]], posinf=0.0)


def draped(faces: np.ndarray, floors: Floors, tolerance: float) -> np.ndarray:
    """Each edge that strays is split at a point on the floor. The faces on its two sides split it alike."""
    done = []
    for _ in range(ROUNDS):
        runs = np.roll(faces, -1, axis=1) - faces
        points = faces[:, :, None] + TRIED[:, None] * runs[:, :, None]
        rise, long = np.zeros(points.shape[:3]), np.linalg.norm(runs[..., ::2], axis=2) > SHORTEST
        rise[long] = floors.rise_to(points[long].reshape(-1, 3)).reshape(-1, len(TRIED))
        strays = (np.abs(rise) > tolerance).any(axis=(1, 2))
        done.append(faces[~strays])
        face = np.flatnonzero(strays)
        side, step = divmod(np.abs(rise[face]).reshape(-1, 3 * len(TRIED)).argmax(axis=1), len(TRIED))
        new = points[face, side, step] + np.outer(rise[face, side, step], [0, 1, 0])
        start, end, apex = (faces[face, (side + turn) % 3] for turn in range(3))
        faces = np.concatenate([np.stack([start, new, apex], axis=1), np.stack([new, end, apex], axis=1)])
    return np.concatenate([*done, faces])
