"""Plots: what the streets and the square leave of the grid's faces."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely

from pipeline.stages.places.village.lattice import Grid
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import area, clip, dot, following, is_convex, normals, polygon, unit, xz

LEAST_SIDE = 1.0  # m
SHARPEST = np.radians(58)


@dataclass(frozen=True, eq=False)
class Plots:
    grid: Grid
    network: Network
    setback: float
    quays: shapely.Geometry
    _found: dict[int, np.ndarray | None] = field(default_factory=dict)

    @cached_property
    def corridors(self) -> shapely.Geometry:
        """The streets with their setbacks, and the square."""
        bands = [
            shapely.linestrings(xz(street.points)).simplify(0.03).buffer(street.width / 2 + self.setback, quad_segs=3)
            for street in self.network.streets
        ]
        shape = shapely.union_all([*bands, self.network.plaza])
        shapely.prepare(shape)
        return shape

    @cached_property
    def fronting(self) -> np.ndarray:
        """Which faces touch a street or the square."""
        grid = self.grid
        corners, widest = grid.points[grid.quads], self.network.halves.max() + self.setback
        apart = np.minimum(
            self.network.nearest(grid.middles, 4 * grid.face)[0] - widest,
            abs(grid.middles - self.network.centre) - self.network.rim,
        )
        near = apart <= abs(corners - grid.middles[:, None]).max(axis=1) + 1
        near[near] = shapely.dwithin(self.corridors, shapely.polygons(xz(corners[near])), 0.5)
        return near

    def shallower(self, ring: np.ndarray, depth: float) -> np.ndarray:
        """No more than `depth` from its front on the nearest street."""
        away = unit(ring.mean() - self.network.points[self.network.nearest(ring.mean())[1]])
        back = -normals(ring)[(dot(normals(ring), -away) * np.minimum(abs(following(ring) - ring), 4)).argmax()]
        return without_short_sides(clip(ring, back, back * (dot(ring, back).min() + depth)))

    def of(self, face: int) -> np.ndarray | None:
        """A convex ring, or nothing where too little is left."""
        if face not in self._found:
            self._found[face] = self._carve(self.grid.points[self.grid.quads[face]])
        return self._found[face]

    def _carve(self, ring: np.ndarray) -> np.ndarray | None:
        network = self.network
        ring = ring[abs(following(ring) - ring) > 1e-6]
        if len(ring) < 3 or not polygon(ring).is_valid:
            return None
        near = network.within(ring.mean(), abs(ring - ring.mean()).max() + 8)
        points, clear = network.points[near], network.halves[near] + self.setback
        for _ in range(4):
            depth = clear - shapely.distance(polygon(ring), shapely.points(xz(points)))
            if depth.max(initial=0) < 0.02:
                break
            own = (depth > 0) & (network.owner[near] == network.owner[near[depth.argmax()]])
            ring = _behind(ring, points[own], float(clear[own][0]), network.tangents[near[own]])
            if len(ring) < 3 or area(ring) < 6:
                return None
        else:
            return None
        if shapely.intersection(polygon(ring), network.plaza).area > 0.05:
            sides = zip(normals(network.square), network.square, strict=True)
            ring = max((clip(ring, -outward, corner) for outward, corner in sides), key=area)
        ring = _blunted(without_short_sides(ring))
        if len(ring) < 3 or self.quays.intersects(polygon(ring)):
            return None
        return ring if area(ring) >= 6 and is_convex(ring) else None


def _behind(ring: np.ndarray, points: np.ndarray, clear: float, tangents: np.ndarray) -> np.ndarray:
    """The most of a ring that a straight front, about parallel to a street, keeps `clear` of its points."""
    across = 1j * unit(tangents.sum())
    toward = unit(points.mean() - ring.mean())
    cuts = [clip(ring, way, way * (dot(points, way).min() - clear)) for way in (across, -across, toward)]
    return max(cuts[:2], key=area) if max(map(area, cuts[:2])) > 0.6 * area(cuts[2]) else cuts[2]


def _blunted(ring: np.ndarray) -> np.ndarray:
    """With its sharp corners cut off."""
    for corner, ahead, behind in zip(ring, unit(following(ring) - ring), unit(np.roll(ring, 1) - ring), strict=True):
        if 0 < (angle := abs(np.angle(ahead * behind.conjugate()))) < SHARPEST and len(ring):
            inward = unit(ahead + behind)
            ring = clip(ring, -inward, corner + inward * 1.0 / np.tan(angle / 2))
    return ring


def without_short_sides(ring: np.ndarray) -> np.ndarray:
    """Drops corners, so that a convex ring only shrinks."""
    while len(ring) > 3:
        ahead, behind = following(ring) - ring, ring - np.roll(ring, 1)
        lost = abs((ahead * behind.conj()).imag) / 2
        lost[(np.minimum(abs(ahead), abs(behind)) >= LEAST_SIDE) & (lost > 0.15)] = np.inf
        if np.isinf(lost.min()):
            break
        ring = np.delete(ring, lost.argmin())
    return ring
