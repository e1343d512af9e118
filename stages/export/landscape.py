"""The ground as meshes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Dims, Item
from pipeline.stages.export.detail import ALWAYS, RANKS_PER_DOUBLING, blocks_of, chunk_cells, error_of, triangulate
from pipeline.stages.export.land_colours import halo_of, shade
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.masks import Tints
from pipeline.stages.model.mesh import Mesh

LEVEL_STEP = 2 * RANKS_PER_DOUBLING  # Each level of detail has four times the error of the last.
LEVEL_CAUTION = 6.0  # Godot allows a pixel of error, which is enough to swallow a low deck, so errors are overstated.


@dataclass(frozen=True, eq=False, kw_only=True)
class Detail(Tints):
    """Each sample's `rank`, the `threshold` from which one is drawn in Godot, and the `land`'s lowest and highest."""

    rank: Annotated[np.ndarray, Dims("row", "col")]
    threshold: int
    land: tuple[float, float]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Chunk:
    """All that one mesh depends on. The chunk's first sample is `first` in `ground`, which has a halo."""

    ground: Ground
    first: tuple[int, int]
    detail: Detail

    def part(self, top: int, left: int, deep: int, wide: int) -> Chunk:
        """So many cells of it."""
        halo, (row, col) = halo_of(self.ground.cell), (self.first[0] + top, self.first[1] + left)
        ground = self.ground.window(slice(row - halo, row + deep + 1 + halo), slice(col - halo, col + wide + 1 + halo))
        own = slice(top, top + deep + 1), slice(left, left + wide + 1)
        held = (name for name in ("rank", "wooded", "wet") if vars(self.detail)[name] is not None)
        arrays = {name: self.detail.tiled(name).window(*own) for name in held}
        return Chunk(ground, (min(row, halo), min(col, halo)), self.detail.replaced(**arrays, notes=()))


@dataclass(frozen=True, eq=False)
class Block:
    """The chunks of one work item, by row and column, and the `area` that they cover. Each is `side` cells."""

    area: Chunk
    side: int
    chunks: tuple[tuple[int, int], ...]

    def meshes(self, *, levels: bool = False) -> dict[tuple[int, int], Mesh | None]:
        (top, left), side, threshold = self.chunks[0], self.side, self.area.detail.threshold
        parts = {at: self.area.part((at[0] - top) * side, (at[1] - left) * side, side, side) for at in self.chunks}
        return {at: chunk_mesh(part, threshold, levels=levels) for at, part in parts.items()}


def corner_of(row: int, col: int, metres: float) -> tuple[float, float, float]:
    """Of a chunk that is so many metres a side."""
    return col * metres, 0.0, row * metres


def chunk_name(row: int, col: int) -> str:
    return f"Chunk_{row}_{col}"


def landscape_blocks(ground: Ground, detail: Detail) -> list[Item[Block]]:
    """The ground in blocks of chunks, so that an edit meshes few again."""
    whole, side, items = Chunk(ground, (0, 0), detail), chunk_cells(ground.shape), []
    for key, corners in blocks_of(ground.shape, side).items():
        (top, left), (bottom, right) = corners[0], corners[-1]
        area = whole.part(top, left, bottom - top + side, right - left + side)
        items.append(Item(key, Block(area, side, tuple((row // side, col // side) for row, col in corners))))
    return items


def chunk_mesh(chunk: Chunk, threshold: int, *, levels: bool = False) -> Mesh | None:
    """Measured from the chunk's own north-west corner, or None where it has no ground.

    Every level of detail keeps the vertices on the chunk's edge, so that neighbours meet whichever they show.
    """
    ranks, (top, left), cell = chunk.detail.rank, chunk.first, chunk.ground.cell
    width = len(ranks)
    inside, ground = chunk.ground.height[top : top + width, left : left + width], np.zeros((width, width), bool)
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
    tints = (np.zeros(1) if mask is None else mask[rows, cols] for mask in (chunk.detail.wooded, chunk.detail.wet))
    normals, colours = shade(chunk.ground, rows + top, cols + left, chunk.detail.land, *tints)
    positions = np.stack([cols * cell, inside[rows, cols], rows * cell], axis=1)
    uvs = positions[:, ::2] + (np.multiply((left, top), cell) + chunk.ground.origin)
    return Mesh(positions, normals, number[finest], "ground", colours, [(e, number[t]) for e, t in coarser], uvs)
