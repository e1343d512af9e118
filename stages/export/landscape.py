"""The ground as meshes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Dims, Tiled
from pipeline.stages.export.detail import ALWAYS, RANKS_PER_DOUBLING, chunk_cells, error_of, triangulate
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


class Landscape:
    """The `ground` in chunks. `ranks` may be replaced, to draw some samples that `detail` would leave out."""

    def __init__(self, ground: Ground, detail: Detail) -> None:
        self.cell, self.chunk = ground.cell, chunk_cells(ground.shape)
        self._ground, self._detail = ground, detail

    @property
    def ranks(self) -> Tiled:
        return self._detail.tiled("rank")

    @ranks.setter
    def ranks(self, ranks: Tiled) -> None:
        self._detail = self._detail.replaced(rank=ranks)

    def chunks(self) -> Iterator[tuple[int, ...]]:
        return np.ndindex(*(-(-(length - 1) // self.chunk) for length in self._ground.shape))

    def corner(self, row: int, col: int) -> tuple[float, float, float]:
        return col * self.chunk * self.cell, 0.0, row * self.chunk * self.cell

    def chunk_at(self, row: int, col: int) -> Chunk:
        halo, firsts = halo_of(self.cell), (row * self.chunk, col * self.chunk)
        ground = self._ground.window(*(slice(first - halo, first + self.chunk + 1 + halo) for first in firsts))
        own = [slice(first, first + self.chunk + 1) for first in firsts]
        held = (name for name in ("rank", "wooded", "wet") if vars(self._detail)[name] is not None)
        arrays = {name: self._detail.tiled(name).window(*own) for name in held}
        return Chunk(ground, (min(firsts[0], halo), min(firsts[1], halo)), self._detail.replaced(**arrays, notes=()))

    def mesh(self, row: int, col: int, threshold: int, *, levels: bool = False) -> Mesh | None:
        return chunk_mesh(self.chunk_at(row, col), threshold, levels=levels)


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
