"""The places at which a deck may begin or end: at a gate, on another deck, or beside a road in the ground."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.shape import Rules, left_of, on_landing, turns
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Gate
from pipeline.stages.model.road import Road

THRESHOLD = 1.0  # m of level deck at each end, so that no parapet leans from a ramp over the floor beyond
EASE = 0.03  # rise over run added to a deck's last ramp where another carries it on, to lift it off the ground
MOST_INSET = 0.175  # m by which a bend may push a branch, and so its parapets, inside the edge
CLIMBS = (0, 1, 3, 6, 12)  # pieces at the steepest ramp that are tried off the far end, to get over ground that rises
CLIMB_PIECE = 2.0  # m
CLIMB_PRICE = 5.0  # m of deck that is sooner laid than 1 m of such a ramp
BANK, BANK_GRADE = 5.5, 0.15  # m and rise over run of the bank of earth that lifts an end clear of the ground
CLEAR = 0.2  # m by which it does
EVERY = 12.0  # m between the ends that are offered along a road in the ground
APART = 20.0  # m from those to the road's own ends and bridges
TILT_PRICE = 600.0  # m of deck for each unit of that road's grade


@dataclass(frozen=True)
class Ends:
    """Points (x, y, z) on the edge of a level floor, the heading (dx, dz) off it, and the `price` of each in metres.

    `index` is the joint or the gate. Each of `approaches` leads on that floor from a node, and stops short of the
    edge. Off a deck's far end, the next must first ease to level: each of `leads` has those joints before `at`.
    """

    index: np.ndarray
    at: np.ndarray
    outward: np.ndarray
    price: np.ndarray
    approaches: np.ndarray
    leads: np.ndarray

    @classmethod
    def of(cls, ends: Iterable[tuple[int, np.ndarray, Sequence[float], float, np.ndarray, np.ndarray]]) -> Ends:
        rows = list(ends)
        index, at, outward, price, *lines = zip(*rows, strict=True) if rows else [()] * 6
        ragged = [np.fromiter(each, dtype=object, count=len(rows)) for each in lines]
        return cls(
            np.array(index, int), np.reshape(at, (-1, 3)), np.reshape(outward, (-1, 2)), np.array(price), *ragged
        )

    def __getitem__(self, chosen: np.ndarray | int) -> Ends:
        return Ends(*(field[chosen] for field in vars(self).values()))

    def __add__(self, other: Ends) -> Ends:
        return Ends(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Terminal:
    """A place or a road at one end of a deck. `name` is for messages, and `ground` is what a place covers.

    The deck keeps `elbow` metres from the end that it takes, lest it undercut the bank there.
    """

    name: str
    ends: Ends
    ground: Area | None = None
    elbow: float = 0.0


NO_LINE = np.zeros((0, 3))


def gate_ends(gates: Sequence[Gate], dug: Heightfield | None = None) -> Ends:
    """Where the ground is `dug`, a gate that it lies too close under gets a bank to lead up to the deck."""
    ends = []
    for index, gate in enumerate(gates):
        at, approach = gate.lead[0], gate.lead[:0:-1]
        if dug is not None and _clear_level(dug, at, gate.outward) > at[1]:
            at, approach = _banked(dug, at, gate.outward), gate.lead[::-1]
        ends.append((index, at, gate.outward, 0.0, approach, NO_LINE))
    return Ends.of(ends)


def road_ends(road: Road, ground: Heightfield) -> Ends:
    """Square to both sides of a road in the ground, at the top of a bank that takes up its slope."""
    line = Polyline(road.points)
    busy = np.array(
        [0.0, line.length, *(at for span in road.spans for at in line.stations[span.first : span.last + 1])]
    )
    free = np.flatnonzero(np.abs(line.stations[:, None] - busy).min(axis=1) >= min(APART, line.length / 3))
    ends = []
    for index in free[np.unique(line.stations[free] // EVERY, return_index=True)[1]].tolist():
        for outward in left_of(line.tangents[index]) * [[1], [-1]]:
            edge = road.points[index] + np.insert(outward, 1, 0.0) * road.width / 2
            price, approach = TILT_PRICE * abs(line.grades[index]), np.array([road.points[index], edge])
            ends.append((index, _banked(ground, edge, outward), outward, price, approach, NO_LINE))
    return Ends.of(ends)


def _banked(ground: Heightfield, foot: np.ndarray, outward: Sequence[float]) -> np.ndarray:
    top = foot + np.insert(outward, 1, 0.0) * BANK
    top[1] = np.clip(_clear_level(ground, top, outward), foot[1] - BANK * BANK_GRADE, foot[1] + BANK * BANK_GRADE)
    return top


def _clear_level(ground: Heightfield, at: np.ndarray, outward: Sequence[float]) -> float:
    along, across = np.mgrid[0:4, -3:4].reshape(2, -1, 1)
    x, z = (at[::2] + along * np.array(outward) + across * left_of(np.array(outward))).T
    return float(np.nan_to_num(ground_at(ground, x, z), nan=-np.inf).max()) + CLEAR


def deck_ends(points: np.ndarray, landings: np.ndarray, width: float, rules: Rules, prices: np.ndarray) -> Ends:
    """Both edges wherever a deck is straight and level enough to meet another without a lip, and each landing's far
    wall. `prices` has one for each joint.
    """
    line, heights = Polyline(points), points[:, 1]
    along, heading = line.stations, line.headings
    level = (along > width) & (along < along[-1] - width)
    for offset in np.linspace(-width / 2, width / 2, 5):
        level &= np.abs(np.interp(along + offset, along, heights) - heights) < 0.8 * rules.lip
    turned = np.r_[0.0, np.cumsum(np.abs(turns(line.plan)))]
    straight = turned[np.searchsorted(along, along + width / 2)] - turned[np.searchsorted(along, along - width / 2)]
    beside = np.flatnonzero((level & (straight * width / 2 < MOST_INSET))[:-1] & ~on_landing(len(points), landings))

    stubs = landings[:, 0]
    # A junction lies at a landing's first or last joint, so that no road ends halfway across one.
    index, node = np.r_[beside, beside, stubs + 1, stubs + 2], np.r_[beside, beside, stubs, stubs + 3]
    left = left_of(heading[beside])
    outward = np.r_[left, -left, heading[stubs], heading[stubs]]
    # Far enough inside the edge that the bend there opens no crack.
    inset = np.r_[straight[beside], straight[beside], np.zeros(2 * len(stubs))] + 0.01
    at = points[index] + np.insert(outward, 1, 0.0, axis=1) * (width / 2 * (1 - inset))[:, None]
    return Ends.of(zip(index, at, outward, prices[index], points[node, None], [NO_LINE] * len(at), strict=True))


def far_ends(points: np.ndarray, rules: Rules, price: float) -> Ends:
    """Straight on from a deck's dead end, each after a longer climb."""
    heading = Polyline(points[-2:]).headings[0]
    return Ends.of(
        (len(points) - 1, ramp[-1], heading, price + CLIMB_PRICE * CLIMB_PIECE * (len(ramp) - 2), NO_LINE, ramp[:-1])
        for ramp in _ramps_on(points, rules)
    )


def _ramps_on(points: np.ndarray, rules: Rules) -> Iterator[np.ndarray]:
    """Lines that carry a deck straight on past its far end, each higher than the last, and ease off toward level."""
    piece = Polyline(points[-2:])
    steepest, step, last = 0.99 * rules.ramp_limit, 0.9 * rules.crest, piece.grades[0]
    first = min(last + EASE, max(last, steepest))
    for climb in CLIMBS:
        slopes = [steepest] * climb or [first]
        easing = math.floor(max(slopes[-1], 0.0) / step)
        slopes += [slopes[-1] - step * count for count in range(1, easing + 1)]
        steps = np.insert(np.tile(piece.headings, (len(slopes), 1)), 1, slopes, axis=1) * CLIMB_PIECE
        yield points[-1] + np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)
