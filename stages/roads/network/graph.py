"""The roads that a link has met, as a graph with a node at each of their points."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from pipeline.stages.model.place import Footing
from pipeline.stages.roads.network.ways import Way, point_ids

ARM = 5.0  # m


class Graph:
    """Only the `usable` ways are edges. A place joins the ends of its gates' leads to its middle."""

    def __init__(self, ways: Sequence[Way], usable: Sequence[bool], places: Sequence[Footing], sharing: float) -> None:
        inner = [np.array([gate.lead[-1], place.at]) for place in places for gate in place.gates]
        everything = np.vstack([np.zeros((0, 3)), *(way.points for way in ways), *inner, *([p.at] for p in places)])
        self._ids, first = np.unique(point_ids(everything), return_index=True)
        self.points = everything[first]
        lines = [way.points for way, used in zip(ways, usable, strict=True) if used] + inner
        pairs = np.vstack([np.zeros((0, 2), int), *(np.c_[n[:-1], n[1:]] for n in map(self.nodes, lines))])
        pairs = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
        self._pairs = np.r_[pairs, pairs[:, ::-1]]
        self._costs = sharing * np.abs(np.diff(self._ids[self._pairs])[:, 0])

    def nodes(self, points: np.ndarray) -> np.ndarray:
        """The nodes at these points, all of which must be in the graph."""
        return np.searchsorted(self._ids, point_ids(np.asarray(points)))

    def holds(self, points: np.ndarray) -> np.ndarray:
        return np.isin(point_ids(points), self._ids)

    def flood(self, nodes: np.ndarray, costs: np.ndarray | float = 0.0) -> Flood:
        """From the nearest of some nodes, each with a cost to begin with."""
        size = len(self.points)
        begun = np.full(size, np.inf)
        np.minimum.at(begun, nodes, costs)
        seeds = np.flatnonzero(np.isfinite(begun))
        tails, heads = np.r_[self._pairs, np.c_[np.full(len(seeds), size), seeds]].T
        edges = sparse.csr_array((np.r_[self._costs, begun[seeds] + 1.0], (tails, heads)), (size + 1, size + 1))
        distance, before = dijkstra(edges, indices=size, return_predecessors=True)
        return Flood(self, distance[:-1] - 1.0, before)


class Flood:
    def __init__(self, graph: Graph, costs: np.ndarray, before: np.ndarray) -> None:
        self.costs, self._graph, self._before = costs, graph, before

    def back_from(self, node: int) -> np.ndarray:
        """The points from this node to where the flood began."""
        path = [node]
        while self._before[path[-1]] < len(self.costs):
            path.append(self._before[path[-1]])
        return self._graph.points[path]


def arm(points: np.ndarray) -> np.ndarray:
    """The unit (x, z) on which a line leaves its first point, over the first few metres."""
    away = points[1:12, ::2] - points[0, ::2]
    far = np.hypot(*away.T)
    index = min(int(np.searchsorted(far, ARM)), len(far) - 1)
    return np.asarray(away[index] / far[index])


def arms_at(ways: Sequence[Way], point: np.ndarray) -> np.ndarray:
    """The arm of each road that leaves this point."""
    sides = (
        side
        for way in ways
        for index in np.flatnonzero((way.points[:, 0] == point[0]) & (way.points[:, 2] == point[2]))
        for side in (way.points[index:], way.points[index::-1])
    )
    return np.array([arm(side) for side in sides if len(side) > 1]).reshape(-1, 2)
