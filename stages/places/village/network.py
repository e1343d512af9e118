"""A village's streets, and the heights that they can take together.

Grades, cuts and fills bound differences between heights, so shortest paths give the highest and the lowest that each
point can lie. A street is added only if those do not cross, and the heights are chosen between them at the end.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.plane import polygon, unit, xz

EASING = 0.04  # grade gained for each metre from a junction's level patch
PATCH = 1.5  # m that the level patch reaches past the edge of a junction's widest street
TURNING = 3  # m of paving past a dead end
SPARE = 0.97  # the share of a class's limits that is used


@dataclass(frozen=True, eq=False)
class Street:
    """A line of points about a metre apart. It starts at the square or on an earlier street, and one that `joins` ends
    on one too. Houses and lanes keep to its first `usable` points: the rest prove that a road can leave that way.
    """

    points: np.ndarray
    limits: RoadClass
    usable: int
    joins: bool = False
    quay: bool = False
    y: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def width(self) -> float:
        return self.limits.width

    @property
    def leads_out(self) -> bool:
        return self.usable < len(self.points)

    @cached_property
    def tangents(self) -> np.ndarray:
        return unit(np.gradient(self.points))


@dataclass(frozen=True, eq=False)
class Network:
    """Arrays run over the points of all streets in turn, so a junction is in them once for each of its streets."""

    land: Land
    centre: complex
    square: np.ndarray
    quay: float
    streets: tuple[Street, ...] = ()

    @cached_property
    def points(self) -> np.ndarray:
        return np.concatenate([street.points for street in self.streets])

    @cached_property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.streets)), [len(street.points) for street in self.streets])

    @cached_property
    def firsts(self) -> np.ndarray:
        return np.searchsorted(self.owner, np.arange(len(self.streets)))

    @cached_property
    def tangents(self) -> np.ndarray:
        return np.concatenate([street.tangents for street in self.streets])

    @cached_property
    def halves(self) -> np.ndarray:
        return np.array([street.width / 2 for street in self.streets])[self.owner]

    @cached_property
    def usable(self) -> np.ndarray:
        return np.concatenate([np.arange(len(street.points)) < street.usable for street in self.streets])

    @cached_property
    def waterfront(self) -> np.ndarray:
        return np.array([street.quay for street in self.streets])[self.owner]

    @cached_property
    def rim(self) -> float:
        """How far lanes keep from the middle of the square."""
        return float(abs(self.square - self.centre).max() + 5)

    @cached_property
    def plaza(self) -> shapely.Polygon:
        """The square's shape."""
        return polygon(self.square)

    @cached_property
    def y(self) -> np.ndarray:
        return np.concatenate([street.y for street in self.streets])

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(xz(self.points), leafsize=32, balanced_tree=False)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest point of a street, and its index."""
        return self.tree.query(xz(points))

    @cached_property
    def links(self) -> np.ndarray:
        """Pairs of indices that are one point."""
        return self.tree.query_pairs(1e-6, output_type="ndarray")

    @cached_property
    def junctions(self) -> np.ndarray:
        return np.unique(np.r_[self.points[self.links[:, 0]], self.centre])

    @cached_property
    def _paved(self) -> np.ndarray:
        return shapely.contains_xy(self.plaza.buffer(2.0), self.points.real, self.points.imag)

    @cached_property
    def grades(self) -> np.ndarray:
        """The steepest that the piece after each point may be."""
        patches = np.r_[self.points[self.links[:, 0]], self.points[self._paved]]
        radii = np.r_[self.halves[self.links].max(axis=1) + PATCH, np.zeros(self._paved.sum())]
        beyond = (abs(self.points[:, None] - patches) - radii).min(axis=1)
        steepest = np.array([street.limits.max_grade for street in self.streets])[self.owner]
        return np.clip(np.minimum(beyond, np.roll(beyond, -1)) * EASING, 0, steepest * SPARE)

    @cached_property
    def _graph(self) -> csr_array:
        first = np.flatnonzero(np.diff(self.owner) == 0)
        rises = np.r_[self.grades[first] * abs(np.diff(self.points))[first], np.zeros(len(self.links))] + 1e-9
        a, b = np.r_[first, self.links[:, 0]], np.r_[first + 1, self.links[:, 1]]
        return csr_array((np.r_[rises, rises], (np.r_[a, b], np.r_[b, a])), shape=(len(self.points),) * 2)

    def under(self, ceiling: np.ndarray, ease: float = 1.0) -> np.ndarray:
        """The highest heights under `ceiling` that keep to the share `ease` of every grade."""
        graph, count, least = self._graph, len(ceiling), ceiling.min() - 1
        sourced = csr_array(
            (
                np.r_[graph.data * ease, ceiling - least],
                np.r_[graph.indices, np.arange(count)],
                np.r_[graph.indptr, graph.nnz + count],
            ),
            shape=(count + 1, count + 1),
        )
        return np.asarray(dijkstra(sourced, indices=count)[:-1] + least)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The height that each point would like, and the lowest and the highest that it can have."""
        cut, fill = np.array([(street.limits.max_cut, street.limits.max_fill) for street in self.streets])[self.owner].T
        base, low, high = self.land.bounds(self.points, cut * SPARE, fill * SPARE)
        # A street set into a slope leaves less of a drop under the houses below it.
        wish = base - 2 * np.clip(abs(self.land.read(self.land.uphill, self.points)) - 0.12, 0, 0.4)
        if self.land.water is not None:
            top = self.land.water + self.quay
            wish = np.where(self.land.read(self.land.shore, self.points) < 14, top, np.maximum(wish, top))
        return wish, -self.under(-np.nan_to_num(low, nan=1e5)), self.under(np.nan_to_num(high, nan=-1e5))

    def joined_by(self, street: Street) -> Network | None:
        """With one more street, if all can then keep their limits."""
        grown = replace(self, streets=(*self.streets, street))
        _, low, high = grown.bounds
        return grown if (low <= high).all() else None

    def levelled(self) -> Network:
        """With heights that are smooth and near the ground."""
        y, low, high = self.bounds
        for sigma, ease in ((3.0, 0.8), (2.5, 0.9), (2.0, 1.0), (1.5, 1.0)):
            y = np.concatenate([gaussian_filter1d(own, sigma, mode="nearest") for own in np.split(y, self.firsts[1:])])
            y = np.clip((self.under(y, ease) - self.under(-y, ease)) / 2, low, high)
        heights = np.split(y, self.firsts[1:])
        return replace(self, streets=tuple(replace(s, y=own) for s, own in zip(self.streets, heights, strict=True)))

    @property
    def level(self) -> float:
        """The square's."""
        return float(self.streets[0].y[0])

    def y_past(self, index: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The height of the street of each point, `along` past it."""
        street = self.owner[index]
        at = np.minimum(
            np.maximum(index + along, self.firsts[street]), np.searchsorted(self.owner, street, "right") - 1
        )
        return np.interp(at, np.arange(len(self.y)), self.y)

    def cuttings(self, points: np.ndarray, margin: float) -> np.ndarray:
        """The highest ground that any street's cutting leaves at points that lie close together."""
        near = np.flatnonzero(abs(self.points - points.mean()) < 30)
        ends = near[np.isin(near + 1, self.firsts) | (near + 1 == len(self.points))]
        line = np.r_[self.points[near], self.points[ends] + self.tangents[ends] * (TURNING + 1)]
        near = np.r_[near, ends]
        beyond = np.maximum(abs(points[:, None] - line) - self.halves[near] - margin, 0)
        return np.asarray((self.y[near] + beyond).min(axis=1, initial=np.inf))

    def ground(self, points: np.ndarray, margin: float) -> np.ndarray:
        """About where the ground lies once the streets are dug, with beds `margin` wider than they on each side."""
        gap, nearest = self.nearest(points)
        beyond = np.maximum(gap - self.halves[nearest] - margin, 0)
        return np.clip(self.land.height(points), self.y[nearest] - beyond / 1.5, self.y[nearest] + beyond)
