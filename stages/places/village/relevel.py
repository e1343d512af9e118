"""New heights for a pinned village whose ground has been resculpted. Nothing moves in plan."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline import BuildError
from pipeline.stages.geometry.sounding import SAME, resculpted, sound
from pipeline.stages.model.pins import release
from pipeline.stages.places.village.gates import EASE, LEAD, LEVEL, Exit
from pipeline.stages.places.village.house import House, Measures, Seat
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import dot, round_the_rim, xz
from pipeline.stages.places.village.seating import SILL, Aprons, Subsoil

SPARE = 0.25  # m of footing that are kept, if they can be, for the digging round a building
SMOOTHING = (8.0, 3.0, 2.0, 1.5)  # m over which the change of height is evened out, round by round


@dataclass(frozen=True, eq=False)
class _WithLeads(Network):
    """Its streets run on to their gates, and are level there. `to_gate` counts the points left to each one's."""

    to_gate: np.ndarray = field(default_factory=lambda: np.empty(0))

    @cached_property
    def grades(self) -> np.ndarray:
        usual = super().grades
        return np.asarray(usual * np.clip((self.to_gate - LEAD - LEVEL) / (EASE / 2), 0, 1))


def _refusal(key: str, at: complex, trouble: str) -> BuildError:
    return BuildError(
        f"{key} is pinned, and its ground has changed too much near x={at.real:.0f} z={at.imag:.0f}: {trouble}. "
        f"Put the terrain back there, or {release(key)}."
    )


def relevelled(
    key: str, network: Network, exits: tuple[Exit, ...], sounded: np.ndarray
) -> tuple[Network, tuple[Exit, ...]]:
    """The streets rise and fall with their ground, as far as their grades let them."""
    terrain = network.land.terrain
    if not resculpted(terrain, xz(network.points), sounded).any():
        return network, exits
    rises = np.split(sound(terrain, xz(network.points)) - sounded, network.firsts[1:])
    streets, to_gate = list(network.streets), [np.full(len(street.points), np.inf) for street in network.streets]
    for way in exits:
        street, more = streets[way.street], len(way.lead) - 1
        points, y = np.r_[street.points, way.lead[1:]], np.r_[street.y, np.full(more, way.y)]
        streets[way.street] = replace(street, points=points, y=y)
        rises[way.street] = np.pad(rises[way.street], (0, more), mode="edge")
        to_gate[way.street] = np.arange(len(points), dtype=float)[::-1]
    whole = _WithLeads(**vars(replace(network, streets=tuple(streets))), to_gate=np.concatenate(to_gate))

    _, low, high = whole.bounds
    if (low > high).any():
        at = network.points[np.abs(sound(terrain, xz(network.points)) - sounded).argmax()]
        raise _refusal(key, at, "no heights keep its streets within their grade, cut and fill")
    y = whole.y + np.concatenate(rises)
    for sigma in SMOOTHING:
        rises = np.split(y - whole.y, whole.firsts[1:])
        y = whole.y + np.concatenate([gaussian_filter1d(own, sigma, mode="nearest") for own in rises])
        y = np.clip((whole.under(y) - whole.under(-y)) / 2, low, high)
    heights = np.split(y, whole.firsts[1:])
    levelled = (replace(street, y=own[: len(street.y)]) for street, own in zip(network.streets, heights, strict=True))
    network = replace(network, streets=tuple(levelled))
    return network, tuple(replace(way, y=float(network.streets[way.street].y[-1])) for way in exits)


def mean_ground(seat: Seat, land: Land) -> float:
    return round(float(sound(land.terrain, xz(round_the_rim(seat.footprint))).mean()), 3)


def reseated(key: str, house: House, sounded: float, before: Network, network: Network, measures: Measures) -> House:
    """With a floor and an apron for its ground and its street as they now are, if either has changed."""
    seat = house.seat
    beside = abs(network.points - seat.at) < measures.reach + abs(seat.footprint - seat.at).max()
    shift = np.abs(network.y - before.y)[beside].max(initial=0)
    if shift <= SAME and abs(mean_ground(seat, network.land) - sounded) <= SAME:
        return house
    soil = Subsoil.under(seat.footprint, network, measures)
    # The street point from which the same foot follows.
    near = np.flatnonzero(abs(network.points - seat.apron.foot) < network.halves + 1.5)
    along = dot(seat.apron.foot - network.points[near], network.tangents[near])
    aprons = Aprons(np.array(seat.door), np.array(seat.facing), near, along, soil.least, network, measures)
    misses = abs(aprons.foot - seat.apron.foot) + 1e-3 * np.abs(along)
    apron = replace(aprons[int(misses.argmin())], foot=seat.apron.foot, edge=seat.apron.edge)
    # As far over its street as it was, if its limits allow.
    lowest = max(soil.least, max(apron.kerb) + SILL, soil.highest - measures.burial)
    floor = max(
        min(seat.floor + min(apron.kerb) - min(seat.apron.kerb), soil.lowest + measures.footing - SPARE), lowest
    )
    if not floor <= soil.lowest + measures.footing:
        raise _refusal(key, seat.at, f"the floor of {house.id} would pass village.max_footing or village.max_burial")
    return replace(house, seat=replace(seat, floor=floor, apron=apron, lowest=soil.lowest, highest=soil.highest))
