"""The middle lines of a mask of rivers."""

import math
from collections.abc import Iterator

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.water.line import Line
from pipeline.stages.water.surface import still_water

MOST_MARKED = 4_000_000  # samples
SHORTEST = 3  # samples that a branch must add to those before it
MARGIN = 2.0  # samples beside a branch's water that count as its own
AROUND = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])


def branches(terrain: Heightfield) -> Iterator[tuple[Line, int | None]]:
    """Each from its source downstream, with the number of the earlier one that it ends on, if any."""
    marks = _Marks(terrain)
    if not len(marks.at):
        return
    # Seen from any one end, every other is the source of a branch. The lowest end of all is the mouth.
    distance, _ = marks.paths_to(marks.least(marks.height))
    first = marks.least(-distance)
    ends = np.full(len(marks.at), np.inf)
    tips = np.r_[first, [path[0] for path, _ in marks.branches(first)]].astype(int)
    ends[tips] = marks.height[tips]
    for path, joined in marks.branches(marks.least(ends)):
        line = Line(marks.at[path, ::-1] * terrain.cell, (2 * marks.inland[path] + 1.4) * terrain.cell)
        yield (_into_still_water(terrain, line) if joined is None else line), joined


def _into_still_water(terrain: Heightfield, line: Line) -> Line:
    """A mask may stop just short of the shore."""
    steps = np.linspace(0, line.widths.max() + 2 * terrain.cell, 8)
    beyond = line.plan[-1] + (steps[:, None, None] * AROUND).reshape(-1, 2)
    wet = np.flatnonzero(np.isfinite(still_water(terrain, beyond)))
    return line.then(beyond[wet[:1]]) if len(wet) and wet[0] else line


class _Marks:
    """The marked samples as a graph. Each is `at` a row and column, and lies `inland` samples from the mask's edge."""

    def __init__(self, terrain: Heightfield) -> None:
        from scipy import sparse, spatial
        from scipy.sparse import csgraph

        mask, cols = terrain.tiled("river"), terrain.shape[1] + 2
        at = np.vstack([np.argwhere(mask[part]) + [axis.start for axis in part] for part in terrain.tiles().values()])
        if len(at) > MOST_MARKED:
            raise InputError(
                f"terrain.river_mask marks {len(at):,} samples, and the limit is {MOST_MARKED:,}. "
                "Rivers are its light parts; invert it if they are dark."
            )
        at = at[np.argsort(at @ (cols, 1))]
        height = ground_at(terrain, *(at[:, ::-1] * terrain.cell).T)
        self.at, self.height = at[np.isfinite(height)], height[np.isfinite(height)]
        if not len(self.at):
            return
        keys = self.at @ (cols, 1)
        wanted = keys[:, None] + AROUND @ (cols, 1)
        others = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        linked = keys[others] == wanted
        own, side = np.nonzero(linked)
        lengths, pairs, shape = np.where(side < 4, 1, math.sqrt(2)), (own, others[linked]), (len(keys), len(keys))
        plain = sparse.csr_array((lengths, pairs), shape)
        self.inland = csgraph.dijkstra(plain, indices=np.flatnonzero(~linked[:, :4].all(axis=1)), min_only=True)
        self._graph = sparse.csr_array((lengths / (1 + self.inland[own] + self.inland[pairs[1]]) ** 2, pairs), shape)
        self._piece = csgraph.connected_components(plain, directed=False)[1]
        self._tree = spatial.KDTree(self.at)

    def least(self, values: np.ndarray) -> np.ndarray:
        """The sample with the least value in each piece of the mask."""
        order = np.lexsort((values, self._piece))
        return order[np.diff(self._piece[order], prepend=-1) > 0]

    def paths_to(self, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's cost along the middle of the mask, and its next sample; negative at a root."""
        from scipy.sparse import csgraph

        cost, onward, _ = csgraph.dijkstra(self._graph, indices=roots, min_only=True, return_predecessors=True)
        return cost, onward

    def branches(self, roots: np.ndarray) -> list[tuple[list[int], int | None]]:
        """To a root or an earlier branch, from the sample with most water on its way that no branch covers yet."""
        from scipy import sparse
        from scipy.sparse import csgraph

        _, onward = self.paths_to(roots)
        own = np.flatnonzero(onward >= 0)
        tree = sparse.csr_array((1 + self.inland[own], (onward[own], own)), self._graph.shape)
        cost = csgraph.dijkstra(tree, indices=roots, min_only=True)
        covered, owner = np.zeros(len(cost), bool), np.full(len(cost), -1)
        found: list[tuple[list[int], int | None]] = []
        for start in np.argsort(-cost, kind="stable").tolist():
            if covered[start]:
                continue
            path = [start]
            while owner[path[-1]] < 0 and onward[path[-1]] >= 0:
                path.append(int(onward[path[-1]]))
            if (~covered[path]).sum() >= SHORTEST:
                joined = int(owner[path[-1]])
                owner[path[:-1] if joined >= 0 else path] = len(found)
                found.append((path, joined if joined >= 0 else None))
            near = self._tree.query_ball_point(self.at[path], 1.3 * self.inland[path] + MARGIN)
            covered[np.concatenate(near).astype(int)] = True
        return found
