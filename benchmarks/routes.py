"""The route search, beside Dijkstra's on a grid whose edges are no steeper than the grade.

The peer solves less: its line has no headings, curves, hairpins or deck, and may turn by any angle at a node.
"""

import json
import math
import sys
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from benchmarks.measure import Bench, Row, medians, require
from pipeline import arguments, build
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import WorldSite
from pipeline.stages.places.seeds.route import route

STEP = 12.0  # m; the search's step on a hillside
ROOM = 0.5  # how far round its two ends the search first looks, in straight-line lengths
HALF_THE_NEIGHBOURS = [(0, 1), (1, -2), (1, -1), (1, 0), (1, 1), (1, 2), (2, -1), (2, 1)]


def rows(bench: Bench) -> Iterator[Row]:
    if bench.terrains is None:
        print("routes needs --terrains", file=sys.stderr)
        return
    for case in json.loads((bench.terrains / "cases.json").read_bytes()):
        ends = f"start={case['start']}", f"town.at={case['town']}"
        yield _row(bench, case["file"], [f"terrain.path={bench.terrains / case['file']}", *case["overrides"], *ends])


def _row(bench: Bench, name: str, overrides: list[str]) -> Row:
    world = build("terrain=file", *overrides, "targets=[route]", f"cache={bench.folder}", write=False)
    terrain, site = world.read("way_terrain", Heightfield), world.read("site", WorldSite)
    keywords = arguments(route, "terrain=file", *overrides)
    line = route(terrain, site, **keywords).plan[: world["route"].attrs["street"] + 1]
    ends, grade = line[[0, -1]], world.config["grade"]
    ours, theirs = float(np.hypot(*np.diff(line, axis=0).T).sum()), _dijkstra(terrain, ends, grade)
    require(ours < 2 * theirs, f"{name}: our way is {ours:.0f} m long, and the peer's {theirs:.0f} m")
    times = medians(lambda: route(terrain, site, **keywords), lambda: _dijkstra(terrain, ends, grade), rounds=3)
    found = f"{theirs:,.0f} m" if theirs < math.inf else "finds no way"
    return Row(f"Route, {name} ({ours:,.0f} m)", times[0], f"scipy's Dijkstra ({found})", times[1], 10)


def _dijkstra(terrain: Heightfield, ends: np.ndarray, grade: float) -> float:
    """The length of the shortest path over sixteen neighbours, graph building included."""
    room = ROOM * float(np.hypot(*(ends[1] - ends[0])))
    low = np.maximum(ends.min(axis=0) - room, 0)
    high = np.minimum(ends.max(axis=0) + room, terrain.extent)
    ground = ground_at(terrain, np.arange(low[0], high[0], STEP), np.arange(low[1], high[1], STEP)[:, None])
    rows, cols = ground.shape
    node = np.arange(ground.size, dtype=np.int32).reshape(rows, cols)
    sources, sinks, lengths = [], [], []
    for down, east in HALF_THE_NEIGHBOURS:
        here = np.s_[: rows - down, max(0, -east) : cols - max(0, east)]
        there = np.s_[down:, max(0, east) : cols - max(0, -east)]
        length = STEP * math.hypot(down, east)
        gentle = np.abs(ground[here] - ground[there]) <= grade * length
        sources.append(node[here][gentle])
        sinks.append(node[there][gentle])
        lengths.append(np.full(len(sinks[-1]), length))
    edges = np.concatenate(lengths), (np.concatenate(sources), np.concatenate(sinks))
    col, row = np.minimum(((ends - low) / STEP).round().astype(int), [cols - 1, rows - 1]).T
    start, goal = node[row, col]
    graph = sparse.csr_array(edges, shape=(ground.size, ground.size))
    return float(csgraph.dijkstra(graph, directed=False, indices=start)[goal])
