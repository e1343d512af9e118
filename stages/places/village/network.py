"""A village's streets, and the heights that they can take together.

Grades, cuts and fills bound differences between heights, so shortest paths give the highest and the lowest that each
point can lie. A street is added only if those do not cross, and the heights are chosen between them at the end.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.grades import beyond_discs, lower
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.nearby import FAR, Nearby
from pipeline.stages.places.village.plane import dot, following, normals, polygon, unit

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
    _alone: dict[Street, np.ndarray] = field(default_factory=dict)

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
    def _nearby(self) -> Nearby:
        return Nearby(self.points)

    def nearest(self, points: np.ndarray | complex, most: float = FAR) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest point of a street, and its index."""
        return self._nearby.nearest(points, most)

    def within(self, at: complex, reach: float) -> np.ndarray:
        """The indices of the points of streets that are so near."""
        return (abs(self.points - at) <= reach).nonzero()[0]

    @cached_property
    def lasts(self) -> np.ndarray:
        return np.append(self.firsts[1:], len(self.points)) - 1

    @cached_property
    def links(self) -> np.ndarray:
        """Pairs of indices that are one point."""
        ends = np.concatenate([self.firsts, self.lasts])
        end, other = np.divmod((self.points[ends, None] == self.points).ravel().nonzero()[0], len(self.points))
        return np.column_stack([ends[end], other])[ends[end] != other]

    @cached_property
    def junctions(self) -> np.ndarray:
        return np.unique(np.r_[self.points[self.links[:, 0]], self.centre])

    @cached_property
    def _paved(self) -> np.ndarray:
        near = self.points[self.within(self.centre, self.rim)]
        return near[dot(near[:, None] - self.square, normals(self.square)).max(axis=1) <= 2.0]

    @cached_property
    def grades(self) -> np.ndarray:
        """The steepest that the piece after each point may be."""
        patches = np.concatenate([self.points[self.links[:, 0]], self._paved])
        radii = np.concatenate([self.halves[self.links].max(axis=1) + PATCH, np.zeros(len(self._paved))])
        steepest = np.array([street.limits.max_grade * SPARE for street in self.streets])
        beyond = np.full(len(self.points), steepest.max() / EASING)
        beyond_discs(self.points, patches, radii, beyond)
        return (np.minimum(beyond, following(beyond)) * EASING).clip(0, steepest[self.owner])

    @cached_property
    def _rises(self) -> np.ndarray:
        rises = self.grades[:-1] * abs(self.points[1:] - self.points[:-1])
        rises[self.lasts[:-1]] = np.inf
        return rises

    def under(self, ceiling: np.ndarray, ease: float = 1.0) -> np.ndarray:
        """The highest heights under `ceiling` that keep to the share `ease` of every grade."""
        y = np.array(ceiling)
        lower(y, self._rises * ease, self.links)
        return y

    def _bounds_alone(self, street: Street) -> np.ndarray:
        """As `bounds`, but for grades. They are kept for the networks that grow from this one."""
        if street not in self._alone:
            land, points, limits = self.land, street.points, street.limits
            base, low, high = land.bounds(points, limits.max_cut * SPARE, limits.max_fill * SPARE)
            # A street set into a slope leaves less of a drop under the houses below it.
            wish = base - 2 * (abs(land.read(land.uphill, points)) - 0.12).clip(0, 0.4)
            if land.water is not None:
                top = land.water + self.quay
                wish = np.where(land.read(land.shore, points) < 14, top, np.maximum(wish, top))
            self._alone[street] = np.array([wish, np.fmin(low, 1e5), np.fmax(high, -1e5)])
        return self._alone[street]

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The height that each point would like, and the lowest and the highest that it can have."""
        wish, low, high = np.concatenate([self._bounds_alone(street) for street in self.streets], axis=1)
        return wish, -self.under(-low), self.under(high)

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
        at = np.minimum(np.maximum(index + along, self.firsts[street]), self.lasts[street])
        return np.interp(at, self._indices, self.y)

    @cached_property
    def _indices(self) -> np.ndarray:
        return np.arange(len(self.points), dtype=float)

    @cached_property
    def _cut(self) -> tuple[np.ndarray, ...]:
        """The points with one more past the end of each street, and their heights and half widths."""
        index = np.concatenate([np.arange(len(self.points)), self.lasts])
        past = self.points[self.lasts] + self.tangents[self.lasts] * (TURNING + 1)
        return np.concatenate([self.points, past]), self.y[index], self.halves[index]

    def cuttings(self, points: np.ndarray, margin: float) -> np.ndarray:
        """The highest ground that any street's cutting leaves at points that lie close together."""
        line, y, halves = self._cut
        near = (abs(line - points[-1]) < 30).nonzero()[0]
        beyond = np.maximum(abs(points[:, None] - line[near]) - (halves[near] + margin), 0)
        return np.asarray((y[near] + beyond).min(axis=1, initial=np.inf))

    def ground(self, points: np.ndarray, margin: float) -> np.ndarray:
        """About where the ground lies once the streets are dug, with beds `margin` wider than they on each side."""
        gap, nearest = self.nearest(points)
        beyond = np.maximum(gap - self.halves[nearest] - margin, 0)
        return np.clip(self.land.height(points), self.y[nearest] - beyond / 1.5, self.y[nearest] + beyond)
