"""Hex chunks, each an exact cut from one grid that has no edge.

Merging looks a bounded distance and so does relaxing. A chunk is therefore worked out with a margin that wide, and
the margin is thrown away: what is left is the same to the bit as in any other chunk's margin, or in a larger chunk.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pipeline import InputError
from pipeline.stages.grid.chunk_keys import Chunk
from pipeline.stages.grid.cover import Cover, Layout, covered
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.relax import Relaxation
from pipeline.stages.grid.topology import FINE, MERGE_ROUNDS, Mesh, connect, hexagon, lattice_points, ring_of

# The margin grows with the iterations, so a chunk's cost grows with their cube.
MOST_ITERATIONS = 200
# Rings that hold a chunk's own faces, which overhang its hexagon, and the faces beside those.
FRINGE = 3


def chunk_center(chunk: Chunk, rings: int) -> tuple[int, int]:
    """The lattice node at a chunk's centre. q runs 30 degrees from +x toward +z, and r along +z."""
    q, r = chunk
    return rings * (q - r), rings * (q + 2 * r)


def build_chunk(
    chunk: Chunk,
    rings: int,
    relaxation: Relaxation,
    layout: Layout,
    cover_of: Callable[[np.ndarray, np.ndarray], Cover],
) -> Grid:
    iterations = relaxation.method.iterations
    if iterations > MOST_ITERATIONS:
        raise InputError(
            f"grid.{relaxation.name}.iterations must be at most {MOST_ITERATIONS} for chunks, got {iterations}."
        )
    center = chunk_center(chunk, rings)
    # No face spans more than one ring, so that is as far as a pull travels in an iteration.
    wide = hexagon(rings + FRINGE + iterations + MERGE_ROUNDS, layout.seed, center)
    points = relaxation.method.relax(lattice_points(wide.lattice), wide.quads)

    kept, near = _select(wide, _within(wide, center, rings + FRINGE))
    points = points[kept]
    relaxation.check(points, near.quads)
    cover = cover_of(points, near.quads)

    faces = _within(near, center, rings)
    kept, own = _select(near, faces)
    beside = cover.height[connect(near.quads)[0][faces]]
    own_cover = Cover(cover.points[kept], cover.kind[faces], cover.height[faces], cover.base)
    grid = covered(own.quads, *connect(own.quads), own_cover, layout, chunk)
    return replace(grid, lattice=own.lattice, beside=beside)


def weld(chunks: Sequence[Grid]) -> Grid:
    """One grid from chunks, in which shared vertices and edges exist once and neighbours cross the borders."""
    vertices, faces = (
        np.cumsum([0, *counts[:-1]], dtype=np.int32)
        for counts in ([len(chunk.points) for chunk in chunks], [len(chunk.quads) for chunk in chunks])
    )
    lattice = np.concatenate([chunk.lattice for chunk in chunks if chunk.lattice is not None])
    _, first, index = np.unique(lattice @ (1, 1j), return_index=True, return_inverse=True)
    quads = np.concatenate([index[chunk.quads + start] for chunk, start in zip(chunks, vertices, strict=True)])
    quads = quads.astype(np.int32)
    return Grid(
        np.concatenate([chunk.points for chunk in chunks])[first],
        quads,
        *connect(quads),
        kind=np.concatenate([chunk.kind for chunk in chunks]),
        height=np.concatenate([chunk.height for chunk in chunks]),
        spawns=np.concatenate([chunk.spawns + start for chunk, start in zip(chunks, faces, strict=True)]),
        cell=chunks[0].cell,
        base=chunks[0].base,
        lattice=lattice[first],
    )


def _within(mesh: Mesh, center: tuple[int, int], rings: int) -> np.ndarray:
    """The faces cut from triangles of a hexagon. A face's first three corners lie in that triangle."""
    q, r = (along[mesh.quads[:, :3]].sum(axis=1) for along in (mesh.lattice - FINE * np.array(center)).T)
    return ring_of(q, r) < 3 * FINE * rings


def _select(mesh: Mesh, faces: np.ndarray) -> tuple[np.ndarray, Mesh]:
    """The vertices that some faces use, and the mesh of those alone."""
    kept, quads = np.unique(mesh.quads[faces], return_inverse=True)
    return kept, Mesh(mesh.lattice[kept], quads.reshape(-1, 4).astype(np.int32))
