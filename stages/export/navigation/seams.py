"""Sews faces into one mesh. Godot joins two polygons only where both ends of an edge are the same to each.

Squares that were baked apart put different points along their common side, so each is given the other's too.
"""

import itertools
from collections import defaultdict

import numpy as np
import shapely
from scipy import sparse
from scipy.spatial import KDTree

TOUCH = 0.002  # m in plan
GRID = 1 / 32  # m; Godot takes points in one cell of 2.5 cm for the same


def sewn(faces: np.ndarray, others: np.ndarray, storey: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, triangles, and the face that each came from.

    `others` are the neighbours' points on the rim. Points less than `storey` over each other are on one floor.
    """
    points, numbers = _welded(np.concatenate([faces.reshape(-1, 3), others]), storey)
    triangles, origin = _proper(numbers[: 3 * len(faces)].reshape(-1, 3), np.arange(len(faces)))
    edges, edge_of, uses = _edges(triangles)
    open_edges = edges[uses[edge_of] == 1]
    between = _points_on(open_edges, np.union1d(open_edges, numbers[3 * len(faces) :]), points, storey)
    split = np.isin(triangles, [first for first, _ in between]).any(axis=1)
    fans = [_fan(a, b, c, between) for a, b, c in triangles[split].tolist()]
    triangles = np.concatenate([triangles[~split], *fans])
    origin = np.r_[origin[~split], np.repeat(origin[split], np.array([len(fan) for fan in fans], int))]

    points, numbers = np.unique(np.rint(points / GRID) * GRID + 0.0, axis=0, return_inverse=True)
    triangles, origin = _proper(numbers[triangles], origin)
    _, edge_of, uses = _edges(triangles)
    kept = ~_surplus(edge_of, uses)
    return points, triangles[kept], origin[kept]


def islands_of(triangles: np.ndarray) -> np.ndarray:
    """A number for each triangle, which those that are joined by edges share."""
    _, edge_of, uses = _edges(triangles)
    links = np.stack([np.arange(triangles.size) // 3, len(triangles) + edge_of], axis=1)
    return _groups(links, len(triangles) + len(uses))[: len(triangles)]


def _groups(pairs: np.ndarray, count: int) -> np.ndarray:
    graph = sparse.coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _welded(corners: np.ndarray, storey: float) -> tuple[np.ndarray, np.ndarray]:
    """The least of each cluster, which a neighbour finds too, and the number of each corner's."""
    distinct, numbers = np.unique(corners, axis=0, return_inverse=True)
    pairs = KDTree(distinct / [TOUCH, storey, TOUCH]).query_pairs(1, p=np.inf, output_type="ndarray")
    cluster = _groups(pairs, len(distinct))
    points = np.full((len(distinct), 3), np.inf)
    np.minimum.at(points, cluster, distinct)
    return points[: cluster.max(initial=-1) + 1], cluster[numbers]


def _proper(triangles: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without those that have collapsed, or that have folded onto each other."""
    corners = np.sort(triangles, axis=1)
    _, same, count = np.unique(corners, axis=0, return_inverse=True, return_counts=True)
    kept = (np.diff(corners, axis=1) > 0).all(axis=1) & (count[same] == 1)
    return triangles[kept], origin[kept]


def _edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The three sides of each in turn, the number of the edge that each side is, and how many sides each edge is."""
    sides = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64)
    _, edge_of, uses = np.unique(sides.min(axis=1) << 32 | sides.max(axis=1), return_inverse=True, return_counts=True)
    return sides, edge_of, uses


def _surplus(edge_of: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Which triangles are the third or later on an edge, of which Godot would warn."""
    order = np.argsort(edge_of, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.repeat(np.cumsum(uses) - uses, uses)
    return (rank.reshape(-1, 3) > 1).any(axis=1)


def _points_on(
    edges: np.ndarray, loose: np.ndarray, points: np.ndarray, storey: float
) -> dict[tuple[int, int], list[int]]:
    """For each edge on which some of the `loose` points lie, those points in order."""
    tree = shapely.STRtree(shapely.points(points[loose][:, ::2]))
    edge, near = tree.query(shapely.linestrings(points[edges][..., ::2]), "dwithin", TOUCH)
    first, run = points[edges[edge, 0]], points[edges[edge, 1]] - points[edges[edge, 0]]
    offset = points[loose[near]] - first
    along = (offset * run)[:, ::2].sum(axis=1) / np.maximum((run * run)[:, ::2].sum(axis=1), TOUCH**2)
    on = (along > 0) & (along < 1) & (np.abs(offset[:, 1] - along * run[:, 1]) < storey)
    on &= (edges[edge] != loose[near, None]).all(axis=1)
    between = defaultdict(list)
    for index in np.flatnonzero(on)[np.argsort(along[on], kind="stable")]:
        between[tuple(edges[edge[index]].tolist())].append(int(loose[near[index]]))
    return dict(between)


def _fan(a: int, b: int, c: int, between: dict[tuple[int, int], list[int]]) -> list[tuple[int, int, int]]:
    """A triangle, split at the points on its sides."""
    for start, end, apex in ((a, b, c), (b, c, a), (c, a, b)):
        if (start, end) in between:
            rest = {side: between[side] for side in ((end, apex), (apex, start)) if side in between}
            chain = itertools.pairwise([start, *between[start, end], end])
            return [triangle for first, second in chain for triangle in _fan(first, second, apex, rest)]
    return [(a, b, c)]
