"""Which places to join, beyond the named roads: a cheapest spanning tree, then loops that save a long detour."""

import heapq
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from pipeline.stages.roads.network.keys import Joining
from pipeline.stages.roads.search.spread import FORD_PRICE

type Pair = tuple[str, str]


def joins(
    at: Mapping[str, np.ndarray], named: Sequence[Pair], cost: Callable[[str, str], float], joining: Joining
) -> tuple[dict[Pair, float], dict[Pair, float]]:
    """The pairs of the tree and of the loops, with their costs. `cost` is at least the distance."""
    names = sorted(at)
    index, groups = {name: number for number, name in enumerate(names)}, DisjointSet(names)
    for pair in named:
        groups.merge(*pair)
    apart = [pair for pair in _neighbours(names, at) if not groups.connected(*pair)]
    costs: dict[Pair, float] = {}

    tree: dict[Pair, float] = {}
    queue = sorted((math.dist(at[a], at[b]), (a, b)) for a, b in apart)
    while queue:
        _, pair = heapq.heappop(queue)
        if groups.connected(*pair):
            continue
        if pair in costs:
            groups.merge(*pair)
            tree[pair] = costs[pair]
        else:
            costs[pair] = cost(*pair)
            heapq.heappush(queue, (costs[pair], pair))

    loops: dict[Pair, float] = {}
    if not (joining.loop_detour and tree):
        return tree, loops
    edges = np.zeros((len(names), len(names)))
    for a, b in (*named, *tree):
        edges[index[a], index[b]] = costs.get((a, b)) or cost(a, b)

    round_about = dijkstra(edges, directed=False)
    for a, b in sorted(apart, key=lambda pair: (math.dist(at[pair[0]], at[pair[1]]), pair)):
        i, j = index[a], index[b]
        if round_about[i, j] > longest_detour(math.dist(at[a], at[b]), joining):
            direct = costs.get((a, b)) or cost(a, b)
            if direct < FORD_PRICE and round_about[i, j] > longest_detour(direct, joining):
                loops[a, b] = direct
                by_loop = round_about[:, i, None] + direct + round_about[j]
                round_about = np.minimum(round_about, np.minimum(by_loop, by_loop.T))
    return tree, loops


def longest_detour(direct: float, joining: Joining) -> float:
    """The longest way round that will do for two places, given what a road of their own would cost."""
    return max(joining.loop_detour * direct, direct + joining.loop_saving) if joining.loop_detour else FORD_PRICE


def _neighbours(names: list[str], at: Mapping[str, np.ndarray]) -> list[Pair]:
    """The edges of the Delaunay triangulation, which hold every short way round water or a ridge."""
    if len(names) < 5:
        return list(combinations(names, 2))
    # Joggling copes with places in a row.
    triangles = Delaunay([at[name] for name in names], qhull_options="QJ").simplices
    return sorted({(names[a], names[b]) for triangle in triangles for a, b in combinations(sorted(triangle), 2)})
