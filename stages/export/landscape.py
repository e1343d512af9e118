"""The terrain and its water as meshes."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pipeline.stages.export.detail import (
    ALWAYS,
    RANKS_PER_DOUBLING,
    chunk_cells,
    error_of,
    triangulate,
)
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import Mesh, flat_mesh

BY_HEIGHT = {0.0: (98, 128, 70), 0.2: (112, 130, 72), 0.5: (128, 120, 86), 0.8: (122, 108, 94), 1.0: (150, 142, 132)}
ROCK, SAND, RIVER = (124, 113, 104), (196, 182, 142), (58, 112, 140)
ROCK_SLOPES = (0.45, 0.9)  # Rise over run at which rock starts to show, and at which it is bare.
SHADING_RUN = 2.0  # m
BEACH = (1.0, 2.5)  # m over the sea
LEVEL_STEP = 2 * RANKS_PER_DOUBLING  # Each level of detail has four times the error of the last.
LEVEL_CAUTION = 6.0  # Godot allows a pixel of error, which is enough to swallow a low deck, so errors are overstated.
HORIZON = 8  # An open sea reaches this many terrains' widths past the edge.


def _samples(height: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    return height[np.clip(rows, 0, height.shape[0] - 1), np.clip(cols, 0, height.shape[1] - 1)]


def _rise(height: np.ndarray, rows: np.ndarray, cols: np.ndarray, down: int, across: int) -> np.ndarray:
    """The rise over one step, from whichever of the two neighbours have ground."""
    here = height[rows, cols]
    total, count = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
    for sign in (1, -1):
        row, col = rows + sign * down, cols + sign * across
        step = sign * (_samples(height, row, col) - here)
        known = np.isfinite(step) & (row >= 0) & (row < height.shape[0]) & (col >= 0) & (col < height.shape[1])
        total += np.where(known, step, 0)
        count += known
    return total / np.maximum(count, 1)


def _blend(colours: np.ndarray, other: tuple[int, int, int], share: np.ndarray) -> np.ndarray:
    return colours + (np.array(other) - colours) * share[:, None]


class Landscape:
    """Meshes of a `terrain`, from the `rank` of each sample in its `terrain_detail`."""

    def __init__(self, terrain: Heightfield, detail: xr.Dataset) -> None:
        self.height, self.cell = terrain.height, terrain.cell
        self.ranks = detail["rank"].values
        self.chunk = chunk_cells(self.height.shape)
        self._sea = terrain.sea_level
        self._river = terrain.river if terrain.river is not None else None
        self._lowest, self._highest = detail.attrs["land"]

    def chunks(self) -> Iterator[tuple[int, int]]:
        return np.ndindex(*((length - 1) // self.chunk for length in self.ranks.shape))

    def mesh(self, row: int, col: int, threshold: int, *, levels: bool = False) -> Mesh | None:
        """One chunk, measured from its own north-west corner, or None where it has no ground.

        Every level of detail keeps the vertices on the chunk's edge, so that neighbours meet whichever they show.
        """
        top, left, width = row * self.chunk, col * self.chunk, self.chunk + 1
        window = np.s_[top : top + width, left : left + width]
        ranks, ground = self.ranks[window], np.zeros((width, width), bool)
        inside = self.height[window]
        ground[: inside.shape[0], : inside.shape[1]] = np.isfinite(inside)
        used, whole = ranks >= threshold, ground.all()

        def triangles_of(chosen: np.ndarray) -> np.ndarray:
            triangles = triangulate(chosen)
            return triangles if whole else triangles[ground.ravel()[triangles].all(axis=1)]

        finest = triangles_of(used)
        if not len(finest):
            return None
        coarser: list[tuple[float, np.ndarray]] = []
        for rank in range(threshold + LEVEL_STEP, ALWAYS, LEVEL_STEP) if levels else ():
            chosen = used.copy()
            chosen[1:-1, 1:-1] = ranks[1:-1, 1:-1] >= rank
            triangles = triangles_of(chosen)
            if 0 < len(triangles) < 0.6 * len(coarser[-1][1] if coarser else finest):
                coarser.append((LEVEL_CAUTION * error_of(rank), triangles))
            if not (ranks[1:-1, 1:-1] >= rank).any():
                break

        vertices = np.flatnonzero(used & ground)
        number = np.empty(width * width, np.int32)
        number[vertices] = np.arange(len(vertices))
        rows, cols = np.divmod(vertices, width)
        heights, normals, colours = self._shade(rows + top, cols + left)
        positions = np.stack([cols * self.cell, heights, rows * self.cell], axis=1)
        return Mesh(positions, normals, number[finest], "ground", colours, [(e, number[t]) for e, t in coarser])

    def corner(self, row: int, col: int) -> tuple[float, float, float]:
        return col * self.chunk * self.cell, 0.0, row * self.chunk * self.cell

    def _shade(self, rows: np.ndarray, cols: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Slopes are taken over a few metres, or one bump would light a whole large triangle.
        stride = max(round(SHADING_RUN / self.cell), 1)
        heights, run = self.height[rows, cols], stride * self.cell
        east = _rise(self.height, rows, cols, 0, stride) / run
        south = _rise(self.height, rows, cols, stride, 0) / run
        slope = np.hypot(east, south)
        normals = np.stack([-east, np.ones_like(east), -south], axis=1) / np.hypot(slope, 1)[:, None]

        share = (heights - self._lowest) / max(self._highest - self._lowest, 1.0)
        colours = np.stack(
            [np.interp(share, list(BY_HEIGHT), tones) for tones in zip(*BY_HEIGHT.values(), strict=True)], 1
        )
        if self._sea is not None:
            colours = _blend(colours, SAND, np.interp(heights - self._sea, BEACH, (1, 0)))
        colours = _blend(colours, ROCK, np.interp(slope, ROCK_SLOPES, (0, 1)))
        if self._river is not None:
            colours[self._river[rows, cols]] = RIVER
        return heights, normals, colours.round().astype(np.uint8)


def water_meshes(terrain: Heightfield) -> dict[str, Mesh]:
    """The sea and each lake. A sea that surrounds the land runs on to the horizon."""
    outlines = {}
    if (sea := terrain.sea_level) is not None:
        height = terrain.height
        depth, width = (np.array(height.shape) - 1) * terrain.cell
        surrounded = not any((edge > sea).any() for edge in (height[0], height[-1], height[:, 0], height[:, -1]))
        past = HORIZON * max(width, depth) if surrounded else 0.0
        # Real data often stores the sea as ground at exactly sea level, which would flicker through the water.
        xs, zs, y = (-past, width + past), (-past, depth + past), sea + 0.05
        outlines["Sea"] = np.array([[xs[i], y, zs[j]] for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))])
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    for number, lake in enumerate(terrain.lakes):
        x, z = np.array(lake.center)[:, None] + lake.radius * np.array([np.sin(angles), np.cos(angles)])
        outlines[f"Lake_{number}"] = np.stack([x, np.full_like(x, lake.level), z], axis=1)
    return {name: flat_mesh(outline[None], "water") for name, outline in outlines.items()}
