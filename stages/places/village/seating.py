"""Seats a building on the ground: finds its floor, its door, and an apron from there to a street."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline.stages.places.village.house import Apron, Measures, Seat
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import dot, following, normals, polygon, ring_of, round_the_rim, unit, xz

LEAST_ROOM = 2.7  # m each way of the rectangle inside
JAMB = 0.45  # m of wall, at least, beside a doorway
SUNK = 0.25  # m that a floor may lie under the high end of the street before it
SHOULDER = 0.3  # m by which a cutting's slope is rounded off
SILL = 0.05  # m of floor over the street at its door
SAG = 0.06  # m that a street may dip under the straight foot of an apron


@dataclass(frozen=True)
class Subsoil:
    """The ground under a footprint. A floor under `least` would undermine a street."""

    free: bool
    lowest: float
    usual: float
    highest: float
    least: float

    @classmethod
    def under(cls, footprint: np.ndarray, network: Network, measures: Measures) -> Subsoil:
        land, shape, smear = network.land, polygon(footprint), measures.smear
        samples = np.r_[round_the_rim(footprint), footprint.mean()]
        base = land.height(samples)
        rim = round_the_rim(ring_of(shape.buffer(smear, quad_segs=2)), 4)
        gap, nearest = network.nearest(rim)
        beds = network.y_past(nearest, dot(rim - network.points[nearest], network.tangents[nearest]))
        least = beds[gap <= network.halves[nearest] + smear + 0.2].max(initial=-np.inf) - SUNK
        if shapely.dwithin(shape, network.plaza, smear):
            least = max(least, network.level)
        dug = network.cuttings(samples, measures.setback + smear + SHOULDER)
        if shapely.dwithin(shape, network.plaza, 2 * smear):
            dug = np.minimum(dug, network.level)
        return cls(
            bool(land.read(land.clearance, samples).min() >= 1.5 and np.isfinite(base).all()),
            float(np.minimum(base, dug).min()),
            float(base.mean()),
            float(base.max()),
            float(least),
        )

    def floor(self, apron: Apron, measures: Measures) -> float | None:
        """Rather a step up from the street than a floor sunk in a bank. Nothing, if it is too high or too deep."""
        level = max(self.least, max(apron.kerb) + SILL, min(self.usual + 0.1, min(apron.kerb) + 0.25))
        fits = level - self.lowest <= measures.footing - 0.25 and self.highest - level <= measures.burial
        return level if fits else None


def seat(rings: list[np.ndarray], network: Network, measures: Measures, facing: complex | None = None) -> Seat | None:
    """For blocks whose first has the door, if they can have one. The door may be held to one `facing`."""
    main, shape = rings[0], polygon(rings[0])
    if len(rings) > 1:
        shape = shapely.union_all(shapely.buffer([polygon(ring) for ring in rings], 0.01, join_style="mitre"))
        shape = shape.buffer(-0.01, join_style="mitre").simplify(0.005)
        if shape.geom_type != "Polygon" or shape.buffer(-0.9).geom_type != "Polygon":
            return None
    footprint = ring_of(shape)
    if not (soil := Subsoil.under(footprint, network, measures)).free:
        return None
    for door, outward, apron in _doors(main, soil.least, network, measures):
        if facing is not None and dot(outward, facing) < 0.99:
            continue
        if (floor := soil.floor(apron, measures)) is None or not (room := _rectangle(main, outward, measures.wall)):
            continue
        found = Seat(footprint, floor, door, outward, *room, apron, soil.lowest, soil.highest)
        if _passes(found.at - door, outward, measures) and (len(rings) == 1 or opens_freely(found, measures)):
            return found
    return None


def opens_freely(seated: Seat, measures: Measures) -> bool:
    """Whether a building stands clear of its own apron."""
    return bool(seated.shape.intersection(seated.path(measures.door[0])).area < 0.02)


def _passes(way: complex, outward: complex, measures: Measures) -> bool:
    """Whether a body that leaves the middle of the sill this way clears the jambs."""
    turn = unit(way) / outward
    return bool(measures.door[0] / 2 * abs(turn.real) - measures.wall * abs(turn.imag) >= measures.body + 0.08)


class Aprons:
    """From each `door` to the edge of the street `along` past its point `street`. Those that `fit` can be walked."""

    def __init__(
        self,
        door: np.ndarray,
        outward: np.ndarray,
        street: np.ndarray,
        along: np.ndarray,
        least: float,
        network: Network,
        measures: Measures,
    ) -> None:
        self.network, self.street, self.along = network, street, along
        half, tangent = measures.door[0] / 2, network.tangents[street]
        centre = network.points[street] + tangent * along
        aside = 1j * tangent * np.sign(dot(door - centre, 1j * tangent))
        self.foot = centre + aside * network.halves[street]
        self.run, way = abs(self.foot - door), unit(self.foot - door)
        spread = half * dot(1j * outward, tangent)
        self.kerbs = np.stack([network.y_past(street, along + end * spread) for end in (-1, 1)], axis=1)
        self.rise = np.maximum(least, self.kerbs.max(axis=1) + SILL) - self.kerbs.min(axis=1)
        self.square_on, inward = dot(way, outward), -dot(way, aside)
        self.edge = self.foot + way * (network.halves[street] - measures.lane / 2) / np.maximum(inward, 0.5)
        self.fit = (self.run > 0.5) & (inward >= 0.5) & network.usable[street]
        self.fit &= self.kerbs.mean(axis=1) - network.y_past(street, along) <= SAG
        self.fit &= half * self.square_on >= measures.body + 0.1
        self.fit &= self.rise <= measures.ramp * (self.run * self.square_on - half * abs(dot(way, 1j * outward)))

    def __getitem__(self, index: int) -> Apron:
        street, (left, right) = self.street[index], self.kerbs[index].tolist()
        along = self.along[index] + dot(self.edge[index] - self.foot[index], self.network.tangents[street])
        y = float(self.network.y_past(street, along))
        return Apron(complex(self.foot[index]), (left, right), int(street), complex(self.edge[index]), y)


def _doors(
    ring: np.ndarray, least: float, network: Network, measures: Measures
) -> Iterator[tuple[complex, complex, Apron]]:
    """Each door from which an apron gets straight to a street, and the way that it looks, the best first."""
    sides = following(ring) - ring
    play = abs(sides) / 2 - measures.door[0] / 2 - JAMB
    side, shift = np.repeat(np.flatnonzero(play >= 0), 7), np.tile(np.linspace(-1, 1, 7), (play >= 0).sum())
    outward = normals(ring)[side]
    door = ring[side] + sides[side] / 2 + unit(sides[side]) * play[side] * shift
    gap, nearest = network.nearest(door)
    along = dot(door - network.points[nearest], network.tangents[nearest])
    aprons = Aprons(door, outward, nearest, along, least, network, measures)

    on_square = shapely.contains_xy(network.plaza, *xz(door + outward).T)
    fits = aprons.fit & (gap < measures.reach - 0.1) & (abs(along) < 0.7)
    fits &= on_square | ((aprons.square_on > 0.85) & (aprons.run < 4.5))
    cost = 3 * aprons.rise / aprons.run + 0.25 * abs(shift) + 0.1 * aprons.run
    # A door would rather be in a long wall, on the square, on a main street or on the quay.
    cost -= 0.06 * abs(sides[side]) + on_square + 0.3 * network.halves[nearest] + 0.6 * network.waterfront[nearest]
    for index in np.flatnonzero(fits)[np.argsort(cost[fits], kind="stable")]:
        yield complex(door[index]), complex(outward[index]), aprons[index]


def _rectangle(ring: np.ndarray, outward: complex, wall: float) -> tuple[complex, tuple[float, float]] | None:
    """The largest within the walls of a convex ring that is square to its front."""
    turned = (ring - ring[0]) / outward
    facing = normals(turned)
    limit = dot(turned, facing) - wall
    depths = np.linspace(turned.real.min() + wall, turned.real.max() - wall, 13)
    slack = limit - depths[:, None] * facing.real
    with np.errstate(divide="ignore", invalid="ignore"):
        bound = slack / facing.imag
    right = np.where(facing.imag > 1e-6, bound, np.inf).min(axis=1)
    left = np.where(facing.imag < -1e-6, bound, -np.inf).max(axis=1)
    right, left = np.minimum(right[:, None], right), np.maximum(left[:, None], left)
    deep = depths[:, None] - depths
    sizes = np.where(np.minimum(deep, right - left) >= LEAST_ROOM, deep * (right - left), 0)
    best = np.unravel_index(sizes.argmax(), sizes.shape)
    if not sizes[best]:
        return None
    middle = depths[list(best)].mean() + 0.5j * (left + right)[best]
    return ring[0] + middle * outward, (float((right - left)[best]), float(deep[best]))
