"""What a body meets as it passes through a mesh: the surface underfoot, and the room round it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stages.model.mesh import Mesh

SOUGHT = 0.75  # m over and under a path within which its surface is looked for
ROOMY = 20.0  # m of clearance where nothing is near


@dataclass(frozen=True, eq=False)
class Obstacles:
    """`triangles` are (triangle, corner, xyz), each within `low` and `high`, which are (xyz, triangle)."""

    triangles: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> Obstacles:
        triangles = np.concatenate([mesh.positions[mesh.triangles] for mesh in meshes]).astype(float)
        return cls(triangles, triangles.min(axis=1).T.copy(), triangles.max(axis=1).T.copy())

    def near(self, path: np.ndarray, aside: float, height: float) -> Obstacles:
        margin = np.array([aside, SOUGHT, aside])
        low, high = path.min(axis=0) - margin, path.max(axis=0) + margin + np.array([0, height, 0])
        kept = ((self.high >= low[:, None]) & (self.low <= high[:, None])).all(axis=0)
        return Obstacles(self.triangles[kept], self.low[:, kept], self.high[:, kept])

    def underfoot(self, path: np.ndarray) -> np.ndarray:
        """The highest surface that faces up at each point of (x, y, z), or NaN."""
        a, b, c = np.moveaxis(self.triangles, 1, 0)
        twice = np.cross(b - a, c - a)[:, 1]
        up = self.triangles[twice > 1e-6]
        spokes = up - path[:, None, None]
        ahead, behind = np.roll(spokes, -1, axis=2), np.roll(spokes, 1, axis=2)
        weights = (ahead[..., 2] * behind[..., 0] - ahead[..., 0] * behind[..., 2]) / twice[twice > 1e-6, None]
        over = (weights * spokes[..., 1]).sum(axis=2)
        highest = np.where((weights >= -1e-3).all(axis=2) & (abs(over) <= SOUGHT), over, -np.inf).max(
            axis=1, initial=-np.inf
        )
        return np.where(np.isfinite(highest), path[:, 1] + highest, np.nan)

    def clearance(self, path: np.ndarray, lowest: float, highest: float) -> np.ndarray:
        """From each point to the nearest wall that is cut at one of three heights over it."""
        a, b, c = np.moveaxis(self.triangles, 1, 0)
        normals = np.cross(b - a, c - a)
        walls = self.triangles[abs(normals[:, 1]) < 0.7 * np.linalg.norm(normals, axis=1)]
        walls = np.take_along_axis(walls, walls[..., 1].argsort(axis=1)[..., None], axis=1)
        eyes = (path[:, None] + np.linspace(lowest, highest, 3)[:, None] * [0, 1, 0]).reshape(-1, 3)
        eye, wall = np.nonzero((walls[:, 0, 1] < eyes[:, 1:2]) & (walls[:, 2, 1] > eyes[:, 1:2]))
        bottom, middle, top = np.moveaxis(walls[wall] - eyes[eye, None], 1, 0)
        other = np.where(middle[:, 1:2] > 0, bottom, top)
        start, end = (
            (p + (q - p) * (p[:, 1] / (p[:, 1] - q[:, 1]))[:, None])[:, ::2]
            for p, q in ((bottom, top), (middle, other))
        )
        along = end - start
        share = np.clip(-(start * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        found = np.full(len(eyes), ROOMY)
        np.minimum.at(found, eye, np.hypot(*(start + along * share[:, None]).T))
        return found.reshape(len(path), -1).min(axis=1)
