"""Flat-shaded structures, gathered by material: strips, bars and coursed stone."""

from collections import defaultdict

import numpy as np

from pipeline.stages.geometry.chance import draw_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.ribbon import subdivided
from pipeline.stages.model.mesh import Mesh, flat_mesh

UP = np.array([0.0, 1.0, 0.0])
COURSE, BLOCK = 0.5, 1.2  # m; a stone's height, and its greatest length
MOST_COURSES = 24  # Taller masonry has taller stones.
DARKEST = 0.74  # of a stone's tint

type Tint = tuple[float, float, float]


def at_height(points: np.ndarray, y: np.ndarray | float) -> np.ndarray:
    moved = points.copy()
    moved[..., 1] = y
    return moved


def runs_of(flags: np.ndarray) -> list[tuple[int, int]]:
    """The start of each run of true flags, and the index after it."""
    return [(int(a), int(b)) for a, b in np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)]


class Facets:
    def __init__(self) -> None:
        self._quads: dict[str, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)

    def add(self, material: str, quads: np.ndarray, tints: np.ndarray | Tint | float = 1.0) -> None:
        self._quads[material].append((quads, np.broadcast_to(tints, (len(quads), 3))))

    def strip(self, material: str, *lines: np.ndarray, tint: Tint | float = 1.0) -> None:
        """The surface between lines of as many points. Seen from its front, each is to the right of the last."""
        left, right = np.stack(lines[:-1]), np.stack(lines[1:])
        quads = np.stack([left[:, :-1], right[:, :-1], right[:, 1:], left[:, 1:]], axis=2)
        self.add(material, quads.reshape(-1, 4, 3), tint)

    def bar(self, material: str, left: np.ndarray, right: np.ndarray, low: float, high: float) -> None:
        """The solid between two lines, from `low` to `high` metres over them."""
        corners = np.stack([left + low * UP, left + high * UP, right + high * UP, right + low * UP])
        self.strip(material, *corners, corners[0])
        self.add(material, np.stack([corners[::-1, 0], corners[:, -1]]))

    def posts(self, material: str, feet: np.ndarray, outward: np.ndarray, side: float, low: float, high: float) -> None:
        out, on = outward * side / 2, np.cross(UP, outward) * side / 2
        ring = np.stack([feet - out - on, feet + out - on, feet + out + on, feet - out + on], axis=1)
        top, bottom = ring + high * UP, ring + low * UP
        sides = np.stack([bottom, np.roll(bottom, -1, axis=1), np.roll(top, -1, axis=1), top], axis=2)
        self.add(material, np.concatenate([top, sides.reshape(-1, 4, 3)]))

    def masonry(self, top: np.ndarray, bottom: np.ndarray) -> None:
        """A face of stone in level courses between two lines. It looks to their right."""
        counts = np.maximum(np.ceil(Polyline(top).runs / (BLOCK / 2) - 1e-6), 1).astype(int)
        top, bottom = subdivided(top, counts), subdivided(bottom, counts)
        heights = np.maximum(top[:, 1] - bottom[:, 1], 1e-6)
        course = COURSE * np.ceil(heights.max() / COURSE / MOST_COURSES)
        lowest = np.floor(np.minimum(bottom[:-1, 1], bottom[1:, 1]) / course).astype(int)
        tall = np.maximum(np.ceil(np.maximum(top[:-1, 1], top[1:, 1]) / course).astype(int) - lowest, 0)
        column = np.repeat(np.arange(len(tall)), tall)
        row = np.arange(len(column)) - (np.cumsum(tall) - tall - lowest)[column]
        point, level = column[:, None] + np.array([0, 1, 1, 0]), (row[:, None] + [0, 0, 1, 1]) * course
        share = np.clip((level - bottom[point, 1]) / heights[point], 0, 1)
        quads = bottom[point] + share[..., None] * (top - bottom)[point]
        # A stone is two columns long, and each course starts one column on from the last.
        shade = draw_at(0, "stone", (column + row) // 2 + int(top[0].sum()), row)
        self.add("stone", quads, (DARKEST + (1 - DARKEST) * shade)[:, None])

    def block(self, top: np.ndarray, bottom: np.ndarray) -> None:
        """A solid of stone between two rings of four corners, each counter-clockwise from above."""
        self.add("stone", top[None])
        self.masonry(np.r_[top, top[:1]], np.r_[bottom, bottom[:1]])

    def meshes(self) -> tuple[Mesh, ...]:
        meshes = []
        for material, batches in sorted(self._quads.items()):
            quads, tints = map(np.concatenate, zip(*batches, strict=True))
            kept = np.linalg.norm(np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]), axis=1) > 1e-5
            if kept.any():
                meshes.append(flat_mesh(quads[kept], material, np.rint(255 * tints[kept]).astype(np.uint8)))
        return tuple(meshes)
