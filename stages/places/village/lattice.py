"""The irregular grid under a village, and how it gives way to the streets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from pipeline.stages.geometry.chance import draw_at
from pipeline.stages.grid.relax import Balanced
from pipeline.stages.grid.topology import TRIANGLE_SIDE, connect, hexagon, lattice_points
from pipeline.stages.places.village.nearby import Nearby
from pipeline.stages.places.village.network import Street
from pipeline.stages.places.village.plane import from_xz, unit, xz

FITTING_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` are the lattice coordinates that name each face: the sum of its corners'."""

    seed: int
    face: float
    points: np.ndarray
    quads: np.ndarray
    cells: np.ndarray
    neighbours: np.ndarray
    edges: np.ndarray

    @cached_property
    def middles(self) -> np.ndarray:
        return self.points[self.quads].mean(axis=1)

    @cached_property
    def _lines(self) -> Nearby:
        a, b = self.points[self.edges.T]
        return Nearby(np.r_[self.points, (a + (b - a) * np.arange(1, 5)[:, None] / 5).ravel()])

    def off_lines(self, points: np.ndarray) -> np.ndarray:
        """About how far each point is from the nearest edge."""
        return self._lines.nearest(points)[0]

    def chance(self, purpose: str) -> np.ndarray:
        """A number in [0, 1) for each face."""
        return draw_at(self.seed, purpose, *self.cells.T)

    def name(self, face: int) -> str:
        q, r = self.cells[face]
        return f"{'we'[int(q >= 0)]}{abs(q)}{'ns'[int(r >= 0)]}{abs(r)}"


def lay_grid(seed: int, centre: complex, radius: float, along: complex, face: float, relaxation: Balanced) -> Grid:
    """The lattice's rows run `along`, so that the contours find edges to follow."""
    mesh = hexagon(int(radius / (face * TRIANGLE_SIDE * 3**0.5 / 2)) + 2, seed)
    points = centre + from_xz(relaxation.relax(lattice_points(mesh.lattice), mesh.quads)) * face * along
    return Grid(seed, face, points, mesh.quads, mesh.lattice[mesh.quads].sum(axis=1), *connect(mesh.quads))


def open_square(grid: Grid, centre: complex, rim: np.ndarray, radius: float) -> Grid:
    """Round the vertices of the `rim` toward a circle, and move the rest out to match."""
    away = grid.points - centre
    more = radius - abs(away[rim]).mean()
    points = grid.points + unit(away) * more * np.exp(-np.maximum(abs(away) - grid.face, 0) / (5 * grid.face))
    points[rim] = centre + unit(away[rim]) * (0.6 * radius + 0.4 * abs(points[rim] - centre))
    return replace(grid, points=points)


def fit_grid(grid: Grid, streets: Sequence[Street], held: np.ndarray, depth: float, relaxation: Balanced) -> Grid:
    """Draw a line of edges onto each street, and relax the rest, keeping faces `depth` deep beyond a street's edge.

    The vertices `held` stay where they are, unless a street takes them.
    """
    trees = [Nearby(street.points) for street in streets]
    owner = np.full(len(grid.points), -1)
    fixed = {int(vertex): grid.points[vertex] for vertex in held}
    for index, (street, tree) in enumerate(zip(streets, trees, strict=True)):
        path = _edges_along(grid, street, tree)
        path = path[owner[path] < 0]
        owner[path] = index
        fixed = {vertex: at for vertex, at in fixed.items() if owner[vertex] < 0}
    for street in streets:
        for end in street.points[[0, -1] if street.joins else [0]]:
            vertex = int(abs(grid.points - end).argmin())
            if owner[vertex] >= 0:
                fixed.setdefault(vertex, end)

    line = np.concatenate([street.points for street in streets])
    room = np.concatenate([np.full(len(street.points), street.width / 2 + depth) for street in streets])
    everything, free = Nearby(line), np.flatnonzero(owner < 0)
    points, brief = grid.points.copy(), replace(relaxation, iterations=2)
    for turn in range(FITTING_ROUNDS):
        if turn:
            pull = from_xz(brief.relax(xz(points / grid.face), grid.quads)) * grid.face - points
            # Faces that a street has torn would pull without bound.
            points += unit(pull) * np.minimum(abs(pull), 1.0)
        gap, nearest = everything.nearest(points[free], room.max())
        close, nearest = free[np.isfinite(gap)], nearest[np.isfinite(gap)]
        away = points[close] - line[nearest]
        points[close] += 0.6 * unit(away) * np.maximum(room[nearest] - abs(away), 0)
        for index, (street, tree) in enumerate(zip(streets, trees, strict=True)):
            points[owner == index] = street.points[tree.nearest(points[owner == index])[1]]
        points[list(fixed)] = list(fixed.values())
    return replace(grid, points=points)


def _edges_along(grid: Grid, street: Street, tree: Nearby) -> np.ndarray:
    """The vertices of the line of edges that keeps nearest to a street."""
    a, b = grid.edges.T
    off = np.minimum(tree.nearest(grid.points, 2 * grid.face)[0], 4 * grid.face)
    graph = csr_array((2 + off[a] ** 2 + off[b] ** 2, (a, b)), shape=(len(off), len(off)))
    first, last = (int(abs(grid.points - end).argmin()) for end in street.points[[0, -1]])
    before = dijkstra(graph, directed=False, indices=first, return_predecessors=True)[1]
    path = [last]
    while path[-1] != first:
        path.append(before[path[-1]])
    return np.array(path)
