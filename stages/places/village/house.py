"""A building's record, and how one is seated on the ground with a door to the street."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from pipeline.stages.model.character import Character
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import (
    dot,
    following,
    normals,
    polygon,
    ring_of,
    round_the_rim,
    unit,
    xz,
)
from pipeline.stages.places.village.settings import Village

LEAST_ROOM = 2.7  # m each way of the rectangle inside
JAMB = 0.45  # m of wall, at least, beside a doorway
SUNK = 0.25  # m that a floor may lie under the high end of the street before it
SILL = 0.05  # m of floor over the street beside it


@dataclass(frozen=True)
class Measures:
    """In metres, but for the `ramp`'s rise over run. `smear` is how far the ground's cells spread a step in it."""

    wall: float
    door: tuple[float, float]
    storey: float
    body: float
    ramp: float
    reach: float
    footing: float
    burial: float
    smear: float

    @classmethod
    def of(cls, config: Village, character: Character, ground_cell: float) -> Measures:
        door = max(config.door[0], 2 * character.radius + 0.7), max(config.door[1], character.height + 0.45)
        return cls(
            config.wall,
            door,
            max(config.storey, door[1] + 0.5),
            character.radius,
            min(0.5, 0.65 * math.tan(math.radians(character.slope_limit))),
            config.door_reach,
            config.max_footing,
            config.max_burial,
            ground_cell * 2**0.5,
        )


@dataclass(frozen=True, eq=False)
class Block:
    """A convex ring under one roof, whose ridge runs about `along`. `blind` is the height that hides each side."""

    ring: np.ndarray
    storeys: int
    along: complex
    blind: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Seat:
    """`room` is the [across, deep] of a rectangle round `at`. The apron ends `kerb_at` from the centre line of
    the street, by its point `street`, with its two corners at the heights `kerb`.
    """

    footprint: np.ndarray
    floor: float
    door: complex
    facing: complex
    at: complex
    room: tuple[float, float]
    apron: complex
    kerb: tuple[float, float]
    kerb_at: float
    street: int
    lowest: float
    highest: float

    @cached_property
    def shape(self) -> shapely.Polygon:
        return polygon(self.footprint)

    def path(self, width: float) -> shapely.Polygon:
        """From the sill to the street."""
        aside = 0.5j * width * self.facing
        return polygon(np.array([self.door - aside, self.apron - aside, self.apron + aside, self.door + aside]))


@dataclass(frozen=True, eq=False)
class House:
    """All that a building's shape follows from. Its door is in its first block."""

    id: str
    form: str
    blocks: tuple[Block, ...]
    seat: Seat
    seed: int
    sign: str = ""


def seat(rings: list[np.ndarray], network: Network, measures: Measures, facing: complex | None = None) -> Seat | None:
    """Find the floor and the door for some blocks, if they can have any. The door may be held to one `facing`."""
    main, land = rings[0], network.land
    shape = polygon(main)
    if len(rings) > 1:
        shape = shapely.union_all(shapely.buffer([polygon(ring) for ring in rings], 0.01, join_style="mitre"))
        shape = shape.buffer(-0.01, join_style="mitre").simplify(0.005)
        if shape.geom_type != "Polygon" or shape.buffer(-0.9).geom_type != "Polygon":
            return None
    footprint = ring_of(shape)
    under = np.r_[round_the_rim(footprint), main.mean()]
    base = land.height(under)
    if land.read(land.clearance, under).min() < 1.5 or np.isnan(base).any():
        return None

    floor = _highest_bed(shape, network, measures.smear) - SUNK
    lowest = float(np.minimum(base, network.ground(under, measures.smear)).min())
    for door, outward, apron, kerb, street in _doors(main, floor, network, measures):
        if facing is not None and dot(outward, facing) < 0.99:
            continue
        # Rather a step up from the street than a floor sunk in a bank.
        level = max(floor, max(kerb) + SILL, min(float(np.median(base)) + 0.1, min(kerb) + 0.25))
        if level - lowest > measures.footing - 0.2 or base.max() - level > measures.burial:
            continue
        if (room := _rectangle(main, outward, measures.wall)) is None:
            continue
        at, size = room
        if _passes(at - door, outward, measures) and (
            len(rings) == 1 or not shape.intersects(shapely.linestrings(xz([door + 0.1 * outward, apron])))
        ):
            return Seat(
                footprint,
                level,
                door,
                outward,
                at,
                size,
                apron,
                kerb,
                float(network.halves[street]),
                street,
                lowest,
                float(base.max()),
            )
    return None


def _passes(way: complex, outward: complex, measures: Measures) -> bool:
    """Whether a body that leaves the middle of the sill this way clears the jambs."""
    turn = unit(way) / outward
    return bool(measures.door[0] / 2 * abs(turn.real) - measures.wall * abs(turn.imag) >= measures.body + 0.08)


def _highest_bed(shape: shapely.Polygon, network: Network, smear: float) -> float:
    """The highest street whose bed shares a cell of the ground with this shape."""
    rim = round_the_rim(ring_of(shape.buffer(smear, quad_segs=2)), 4)
    gap, nearest = network.nearest(rim)
    touching = gap <= network.halves[nearest] + smear + 0.2
    along = dot(rim - network.points[nearest], network.tangents[nearest])
    highest = float(_height_along(network, nearest, along)[touching].max(initial=-np.inf))
    return max(highest, network.level) if shapely.dwithin(shape, polygon(network.square), smear) else highest


def _height_along(network: Network, index: np.ndarray, along: np.ndarray) -> np.ndarray:
    first = network.firsts[network.owner[index]]
    last = np.searchsorted(network.owner, network.owner[index], side="right") - 1
    return np.interp(np.clip(index + along, first, last), np.arange(len(network.y)), network.y)


def _doors(
    ring: np.ndarray, floor: float, network: Network, measures: Measures
) -> list[tuple[complex, complex, complex, tuple[float, float], int]]:
    """Each door from which an apron gets to a street, the best first."""
    half, sides = measures.door[0] / 2, following(ring) - ring
    play = abs(sides) / 2 - half - JAMB
    side, shift = np.repeat(np.flatnonzero(play >= 0), 7), np.tile(np.linspace(-1, 1, 7), (play >= 0).sum())
    outward = normals(ring)[side]
    door = ring[side] + sides[side] / 2 + unit(sides[side]) * play[side] * shift
    gap, nearest = network.nearest(door)
    centre, tangent = network.points[nearest], network.tangents[nearest]
    along = dot(door - centre, tangent)
    way = unit(centre + tangent * along - door)
    apron = centre + tangent * along - way * network.halves[nearest]
    run, spread = abs(apron - door), half * np.sign(dot(1j * outward, tangent))
    kerbs = np.stack([_height_along(network, nearest, along + end * spread) for end in (-1, 1)], axis=1)
    rise = np.maximum(floor, kerbs.max(axis=1) + SILL) - kerbs.min(axis=1)

    square = polygon(network.square)
    paved = shapely.contains_xy(square, *xz(door + outward).T)
    square_on = dot(way, outward)
    fits = (gap < measures.reach - 0.1) & network.usable[nearest] & (abs(along) < 0.7) & (run > 0.5)
    fits &= (square_on > np.where(paved, 0.66, 0.85)) & (paved | (run < 4.5))
    fits &= rise <= measures.ramp * (run * square_on - half * abs(dot(way, 1j * outward)))
    cost = (
        3 * rise / run + 0.25 * abs(shift) - 0.06 * abs(sides[side]) - paved - 0.3 * network.halves[nearest] + 0.1 * run
    )
    order = np.flatnonzero(fits)[np.argsort(cost[fits], kind="stable")]
    return [(door[i], outward[i], apron[i], (float(kerbs[i, 0]), float(kerbs[i, 1])), int(nearest[i])) for i in order]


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
