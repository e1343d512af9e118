"""The places at which a deck may begin or end: on another deck, or at a gate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.shape import Rules, left_of, on_landing, runs_and_headings, turns
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.model.place import Gate

THRESHOLD = 1.0  # m of level deck at each end of a spur, so that no parapet leans from a ramp over the floor beyond
EASE = 0.03  # rise over run added to the way's last ramp where a spur carries it on, to lift it off the ground
MOST_INSET = 0.175  # m by which a bend of the way may push a spur, and so its parapets, inside the way's edge
CLIMBS = (0, 1, 3, 6, 12)  # pieces at the steepest ramp that are tried off the far end, to get over ground that rises
CLIMB_PIECE = 2.0  # m
CLIMB_PRICE = 5.0  # m of spur that is sooner laid than 1 m of such a ramp


@dataclass(frozen=True)
class Ends:
    """Places where a spur may end: points (x, y, z) on the edge of a level floor, the heading (dx, dz) off that
    floor, and the `price` of each in metres of spur. `index` is the way's joint or the plinth's gate.

    Off the way's far end, the spur must first ease to that level. Each of `leads` has its joints before `at`, if any.
    """

    index: np.ndarray
    at: np.ndarray
    outward: np.ndarray
    price: np.ndarray
    leads: np.ndarray

    def __getitem__(self, chosen: np.ndarray | int) -> Ends:
        return Ends(*(field[chosen] for field in vars(self).values()))


@dataclass(frozen=True)
class Terminal:
    """A place or a road at one end of a deck. `name` is for messages, and `ground` is what a place covers."""

    name: str
    ends: Ends
    ground: Area | None = None


def leads_of(count: int, *last: np.ndarray) -> np.ndarray:
    """The `leads` of `count` ends that have none, and then of those that have these."""
    leads = np.empty(count + len(last), dtype=object)
    for index, lead in enumerate([np.zeros((0, 3))] * count + list(last)):
        leads[index] = lead
    return leads


def junctions(points: np.ndarray, landings: np.ndarray, street: int, width: float, rules: Rules, price: float) -> Ends:
    """Both edges wherever the way is straight and level enough to meet a spur without a lip, each landing's far
    wall, and the way's far end. Each costs `price` for each metre of way between it and the street.
    """
    plan, heights = points[:, ::2], points[:, 1]
    runs, heading = runs_and_headings(plan)
    along = np.r_[0.0, np.cumsum(runs)]
    level = (along > width) & (along < along[-1] - width)
    for offset in np.linspace(-width / 2, width / 2, 5):
        level &= np.abs(np.interp(along + offset, along, heights) - heights) < 0.8 * rules.lip
    turned = np.r_[0.0, np.cumsum(np.abs(turns(plan)))]
    straight = turned[np.searchsorted(along, along + width / 2)] - turned[np.searchsorted(along, along - width / 2)]
    beside = np.flatnonzero((level & (straight * width / 2 < MOST_INSET))[:-1] & ~on_landing(len(plan), landings))

    stubs = landings[:, 0]
    index = np.r_[beside, beside, stubs + 1, stubs + 2]
    left = left_of(heading[beside])
    outward = np.r_[left, -left, heading[stubs], heading[stubs]]
    # Far enough inside the edge that the way's bend there opens no crack.
    inset = np.r_[straight[beside], straight[beside], np.zeros(2 * len(stubs))] + 0.01
    at = points[index] + np.insert(outward, 1, 0.0, axis=1) * (width / 2 * (1 - inset))[:, None]
    prices, ramps = price * np.abs(along - along[street]), list(_ramps_on(points, rules))
    far = np.full(len(ramps), len(runs))
    return Ends(
        np.r_[index, far],
        np.vstack([at, *(ramp[-1] for ramp in ramps)]),
        np.r_[outward, heading[far - 1]],
        np.r_[prices[index], prices[far] + [CLIMB_PRICE * CLIMB_PIECE * (len(ramp) - 2) for ramp in ramps]],
        leads_of(len(index), *(ramp[:-1] for ramp in ramps)),
    )


def floor_ends(at: np.ndarray, outward: np.ndarray) -> Ends:
    """Ends that cost nothing, and need no ramp."""
    return Ends(np.arange(len(at)), at, outward, np.zeros(len(at)), leads_of(len(at)))


def gate_ends(gates: Sequence[Gate]) -> Ends:
    at, outward = [gate.lead[0] for gate in gates], [gate.outward for gate in gates]
    return floor_ends(np.reshape(at, (-1, 3)), np.reshape(outward, (-1, 2)))


def yard_junctions(yard: Rectangle) -> Ends:
    """The middle of each wall of the yard but the gate's. The yard is level however steep the way is."""
    ahead = np.array([math.sin(yard.yaw), math.cos(yard.yaw)])
    outward = np.array([left_of(ahead), -left_of(ahead), -ahead])
    plan = yard.center + outward * (np.array(yard.size)[[0, 0, 1], None] / 2 - 0.02)
    return Ends(np.zeros(3, dtype=int), np.insert(plan, 1, yard.level, axis=1), outward, np.zeros(3), leads_of(3))


def _ramps_on(points: np.ndarray, rules: Rules) -> Iterator[np.ndarray]:
    """Lines that carry the way straight on past its far end, each higher than the last, and ease off toward level."""
    (run,), (heading,) = runs_and_headings(points[-2:, ::2])
    steepest, step = 0.99 * rules.ramp_limit, 0.9 * rules.crest
    last = (points[-1, 1] - points[-2, 1]) / run
    first = min(last + EASE, max(last, steepest))
    for climb in CLIMBS:
        slopes = [steepest] * climb or [first]
        easing = math.floor(max(slopes[-1], 0.0) / step)
        slopes += [slopes[-1] - step * count for count in range(1, easing + 1)]
        steps = np.insert(np.tile(heading, (len(slopes), 1)), 1, slopes, axis=1) * CLIMB_PIECE
        yield points[-1] + np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)
