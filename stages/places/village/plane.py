"""Plan geometry. A point is the complex number x + z·i, and a ring's corners turn from +x toward +z."""

import numpy as np
import shapely
from numpy.typing import ArrayLike


def xz(points: ArrayLike) -> np.ndarray:
    return np.asarray(points, dtype=complex, order="C")[..., None].view(float)


def from_xz(pairs: ArrayLike) -> np.ndarray:
    return np.array(pairs, dtype=float, order="C").view(complex)[..., 0]


def lift(points: ArrayLike, y: ArrayLike) -> np.ndarray:
    """(x, y, z) of points at these heights."""
    plan, height = np.asarray(points), np.asarray(y)
    lifted = np.empty((*np.broadcast(plan, height).shape, 3))
    lifted[..., 0], lifted[..., 1], lifted[..., 2] = plan.real, height, plan.imag
    return lifted


def dot(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    return (np.asarray(a) * np.conj(b)).real


def unit(vectors: ArrayLike) -> np.ndarray:
    return np.asarray(vectors) / np.maximum(np.abs(vectors), 1e-12)


def following(ring: np.ndarray) -> np.ndarray:
    return np.concatenate([ring[1:], ring[:1]])


def normals(ring: np.ndarray) -> np.ndarray:
    """Outward, for the side that starts at each corner."""
    return -1j * unit(following(ring) - ring)


def area(ring: np.ndarray) -> float:
    return float((ring.conj() * following(ring)).imag.sum() / 2)


def is_convex(ring: np.ndarray) -> bool:
    sides = unit(following(ring) - ring)
    return bool(((following(sides) / sides).imag > -1e-6).all())


def clip(ring: np.ndarray, outward: complex | np.ndarray, through: complex | np.ndarray) -> np.ndarray:
    """What lies of a convex ring behind the line that passes `through` a point and faces `outward`."""
    corners, over = ring.tolist(), dot(ring - through, outward).tolist()
    kept = []
    for a, b, at_a, at_b in zip(corners, corners[1:] + corners[:1], over, over[1:] + over[:1], strict=True):
        if at_a <= 1e-9:
            kept.append(a)
        if min(at_a, at_b) < -1e-9 and max(at_a, at_b) > 1e-9:
            kept.append(a + (b - a) * at_a / (at_a - at_b))
    return np.array(kept, dtype=complex)


def offset(ring: np.ndarray, by: ArrayLike) -> np.ndarray:
    """A ring with each side moved out, and as many corners."""
    after = normals(ring)
    far_after = np.broadcast_to(by, ring.shape)
    before, far_before = np.roll(after, 1), np.roll(far_after, 1)
    sine = (after / before).imag
    straight = abs(sine) < 0.2
    mitred = 1j * (far_after * before - far_before * after) / np.where(straight, 1, sine)
    return ring + np.where(straight, (far_after * after + far_before * before) / 2, mitred)


def polygon(ring: np.ndarray) -> shapely.Polygon:
    return shapely.polygons(xz(ring))


def ring_of(shape: shapely.Polygon) -> np.ndarray:
    ring = from_xz(shapely.get_coordinates(shape.exterior)[:-1])
    return ring if area(ring) > 0 else ring[::-1]


def polygons_in(shape: shapely.Geometry, least: float = 0.01) -> list[shapely.Polygon]:
    """Those of at least this area, the largest first."""
    return sorted((part for part in shapely.get_parts(shape) if part.area >= least), key=lambda part: -part.area)


def roomiest(shape: shapely.Geometry) -> tuple[complex, float]:
    """The centre and the radius of the largest circle inside."""
    if not (pieces := polygons_in(shape, 1.0)):
        return 0j, 0.0
    at, rim = from_xz(shapely.get_coordinates(shapely.maximum_inscribed_circle(shapely.MultiPolygon(pieces), 0.15)))
    return complex(at), float(abs(rim - at))


def round_the_rim(ring: np.ndarray, pieces: int = 6) -> np.ndarray:
    """Points along every side."""
    return (ring[:, None] + (following(ring) - ring)[:, None] * np.arange(pieces) / pieces).ravel()
