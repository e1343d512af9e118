"""A hexagon of triangles, merged at random into quads and subdivided so that only quads remain.

Every vertex has whole axial coordinates (q, r) on a lattice six times as fine as the triangles, which holds their
corners, edge midpoints and centres. Those coordinates are its identity, in one grid and from chunk to chunk.
"""

from typing import NamedTuple

import numpy as np

from pipeline.stages.geometry.chance import draw_at

FINE = 6
# A round looks one ring further, so the count bounds what a merge depends on. Millions of triangles settle in six.
MERGE_ROUNDS = 8
# Random merging pairs about 88% of the triangles. Those give two quads each, and the rest three.
QUADS_A_TRIANGLE = 2.12
# The side of a triangle when the mean quad has an area of 1.
TRIANGLE_SIDE = (QUADS_A_TRIANGLE * 4 / 3**0.5) ** 0.5

# The corners of the two triangles of a lattice cell. Side k runs from corner k to k + 1, and is side k of the
# triangle across it too; that triangle is the other one of the cell which is _ACROSS away.
_CORNERS = np.array([[(0, 0), (1, 0), (0, 1)], [(1, 1), (0, 1), (1, 0)]])
_ACROSS = np.array([[(0, -1), (0, 0), (-1, 0)], [(0, 1), (0, 0), (1, 0)]])


class Mesh(NamedTuple):
    lattice: np.ndarray
    quads: np.ndarray


def ring_of(q: np.ndarray, r: np.ndarray) -> np.ndarray:
    """How many steps from the origin axial coordinates are."""
    return np.maximum(np.maximum(abs(q), abs(r)), abs(q + r))


def lattice_points(lattice: np.ndarray) -> np.ndarray:
    """Where vertices stand before relaxing, as (x, z) in units of the mean quad's side."""
    q, r = lattice.T
    return np.column_stack([q + r / 2, r * (3**0.5 / 2)]) * (TRIANGLE_SIDE / FINE)


def hexagon(rings: int, seed: int, center: tuple[int, int] = (0, 0)) -> Mesh:
    """The quads within `rings` of a lattice node. Vertices and faces keep their order wherever the centre is."""
    cell, half, across = _triangles(rings)
    origin = np.array(center) - rings
    middles = (_CORNERS + np.roll(_CORNERS, -1, axis=1))[half] + 2 * (cell + origin)[:, None]
    dropped = _merge(across, draw_at(seed, "merge", middles[..., 0], middles[..., 1]))

    width = 2 * rings * FINE + 1
    flat = np.array([1, width])
    keys = _subdivide(((cell @ flat)[:, None] + (_CORNERS @ flat)[half]).astype(np.int32), dropped)
    used = np.zeros(width * width, dtype=bool)
    used[keys] = True
    vertices = np.flatnonzero(used)
    index = np.empty(len(used), dtype=np.int32)
    index[vertices] = np.arange(len(vertices))
    return Mesh(np.column_stack([vertices % width, vertices // width]) + FINE * origin, index[keys])


def _triangles(rings: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each triangle's lattice cell, which half of it, and the triangles across its sides (-1 at the rim)."""
    side = 2 * rings
    r, q, half = np.ogrid[:side, :side, :2]
    r, q, half = np.nonzero((q + r + half >= rings) & (q + r + half < 3 * rings))
    index = np.full((side + 2) ** 2 * 2, -1, dtype=np.int32)
    slot = ((r + 1) * (side + 2) + q + 1) * 2 + half
    index[slot] = np.arange(len(slot))
    offsets = _ACROSS @ (2, 2 * (side + 2)) + [[1], [-1]]
    return np.column_stack([q, r]), half, index[slot[:, None] + offsets[half]]


def _merge(across: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """The side that each triangle drops to become half of a quad, or -1.

    Two free triangles merge when the side between them has the earliest turn of both. That is the outcome of
    visiting all sides in a shuffled order, found without a loop over them.
    """
    dropped = np.full(len(across), -1)
    # The extra last entries answer for the -1 beyond the rim.
    taken = np.append(np.zeros(len(across), dtype=bool), True)
    wanted = np.full(len(taken), -1)
    free = np.arange(len(across))
    for _ in range(MERGE_ROUNDS):
        closed = taken[across[free]]
        hopeful = ~closed.all(axis=1)
        free = free[hopeful]
        wanted[free] = side = np.where(closed[hopeful], np.inf, turn[free]).argmin(axis=1)
        mutual = wanted[across[free, side]] == side
        dropped[free[mutual]] = side[mutual]
        taken[free[mutual]] = True
        free = free[~mutual]
    return dropped


def _subdivide(corner: np.ndarray, dropped: np.ndarray) -> np.ndarray:
    """A quad at each corner of each face: the corner, a side's middle, the face's centre, the other side's middle."""
    ahead, behind = np.roll(corner, -1, axis=1), np.roll(corner, 1, axis=1)
    middle = (corner + ahead) * 3
    center = np.where(dropped < 0, corner.sum(axis=1) * 2, middle[np.arange(len(corner)), dropped]).astype(np.int32)
    side = np.arange(3)
    # Where the side behind was dropped, the quad reaches over it to the partner's far corner.
    far = np.where((side - 1) % 3 == dropped[:, None], corner + behind - ahead, behind)
    quads = np.stack([corner * FINE, middle, np.broadcast_to(center[:, None], corner.shape), (corner + far) * 3], -1)
    return quads.reshape(-1, 4).compress((side != dropped[:, None]).ravel(), axis=0)


def connect(quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each face's neighbour across the side from corner k to k + 1 (-1 at the rim), and every edge once."""
    start, end = quads.ravel(), np.roll(quads, -1, axis=1).ravel()
    keys = np.minimum(start, end).astype(np.int64) << 32 | np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    twins = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[twins], order[twins + 1]
    neighbours = np.full(quads.size, -1, dtype=np.int32)
    neighbours[one], neighbours[other] = other // 4, one // 4
    once = np.delete(order, twins + 1)
    return neighbours.reshape(-1, 4), np.column_stack([start[once], end[once]])
