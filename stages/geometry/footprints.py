"""The ground that a scene takes up, in plan."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

PLOT, PLACE, STRUCTURE = "plot", "place", "structure"


@dataclass(frozen=True, eq=False)
class Footprint:
    """A line of (x, z) that has a `width`, or else an outline.

    `kind` is the class of a road that lies on the ground, or PLOT, PLACE, or STRUCTURE for all else.
    """

    kind: str
    points: np.ndarray
    width: float = 0.0

    @functools.cached_property
    def core(self) -> shapely.Geometry:
        return shapely.LineString(self.points) if self.width else shapely.make_valid(shapely.Polygon(self.points))


@dataclass(frozen=True)
class Footprints:
    all: tuple[Footprint, ...] = ()


class FootprintIndex:
    def __init__(self, footprints: Sequence[Footprint]) -> None:
        self._all = footprints
        self._tree = shapely.STRtree([each.core for each in footprints])
        self._widest = max((each.width for each in footprints), default=0.0)

    def near(self, low: ArrayLike, high: ArrayLike, reach: float) -> tuple[Footprint, ...]:
        """At least all that come within `reach` of a rectangle, in their own order."""
        box = shapely.box(*np.ravel([low, high]))
        return tuple(self._all[i] for i in np.sort(self._tree.query(box, "dwithin", reach + self._widest / 2)))


def covered_by(footprints: Sequence[Footprint], margin: float = 0.0, tolerance: float = 0.02) -> shapely.Geometry:
    """Prepared for many queries. Each is grown by itself, so the edge does not depend on which others are given."""
    reach = [each.width / 2 + margin for each in footprints]
    cores = np.array([each.core for each in footprints], dtype=object)
    shape = shapely.union_all(
        shapely.buffer(shapely.simplify(cores, tolerance, preserve_topology=False), reach, quad_segs=6)
    )
    shapely.prepare(shape)
    return shape


def outermost(footprints: Sequence[Footprint]) -> list[Footprint]:
    """Without those that lie wholly inside a place, which add nothing to the ground that is covered."""
    cores = np.array([each.core for each in footprints], dtype=object)
    places = np.array([each.kind == PLACE for each in footprints], bool)
    outer, inner = shapely.STRtree(cores).query(cores[places], "contains_properly")
    room = shapely.distance(shapely.boundary(cores[places][outer]), cores[inner])
    hidden = set(inner[2 * room >= [footprints[index].width for index in inner]].tolist())
    return [each for index, each in enumerate(footprints) if index not in hidden]
