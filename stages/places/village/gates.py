"""Cuts streets back to what is built on, and ends the main ones at gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pipeline.stages.places.village.house import House
from pipeline.stages.places.village.network import Network, Street
from pipeline.stages.places.village.plane import polygons_in, xz

PAST_DOOR = 3  # m that a street runs on
LONGEST_LINK = 36  # m of bare lane that are kept to close a loop
EASE, LEVEL, LEAD = 8, 3, 4  # m over which a main street flattens, runs level to its junction, and on to the outline
CLOSING = 9.0  # m; bays in the outline narrower than twice this are filled


@dataclass(frozen=True, eq=False)
class Exit:
    """`lead` and its height `y` run on from the end of a street, outward."""

    street: int
    lead: np.ndarray
    y: float


def needed_lengths(network: Network, houses: Sequence[House]) -> list[int]:
    """How many points of each street serve a door, the quay, another street or a loop."""
    needed = np.zeros(len(network.streets), dtype=int)
    for house in houses:
        street = network.owner[house.seat.apron.street]
        needed[street] = max(needed[street], house.seat.apron.street - network.firsts[street] + PAST_DOOR + 1)
    for index in reversed(range(len(needed))):
        street, count = network.streets[index], len(network.streets[index].points)
        if street.quay or (street.joins and needed[index] and count - needed[index] <= LONGEST_LINK):
            needed[index] = count
        elif street.leads_out:
            needed[index] = max(needed[index], 16)
        elif needed[index]:
            needed[index] = min(max(needed[index], 11), count)
        if not needed[index]:
            continue
        for end in (0, -1) if street.joins and needed[index] == count else (0,):
            met = int(np.flatnonzero(network.points == street.points[end])[0])
            if (other := network.owner[met]) < index:
                needed[other] = max(
                    needed[other], met - network.firsts[other] + 1 + 6 * network.streets[other].leads_out
                )
    return needed.tolist()


def cut_back(network: Network, needed: Sequence[int], built: shapely.Geometry) -> tuple[Network, list[Exit]]:
    """The streets that are needed. `built` is all else that the village holds."""
    streets = [_first(street, count) for street, count in zip(network.streets, needed, strict=True)]
    outline = outline_of([street for street in streets if len(street.points)], built)
    shapely.prepare(outline)
    exits = []
    for index, street in enumerate(network.streets):
        if street.leads_out and (found := _way_out(network, street, needed[index], outline)):
            streets[index] = _first(found, len(found.points) - LEAD)
            exits.append(Exit(np.count_nonzero(needed[:index]), found.points[-LEAD - 1 :], float(found.y[-1])))
    return replace(network, streets=tuple(street for street in streets if len(street.points))), exits


def outline_of(streets: Sequence[Street], built: shapely.Geometry, exits: Sequence[Exit] = ()) -> shapely.Polygon:
    lines = [street.points for street in streets]
    for way in exits:
        lines[way.street] = np.r_[lines[way.street], way.lead[1:]]
    bands = [
        shapely.linestrings(xz(line))
        .simplify(0.1)
        .buffer(street.width / 2 + 1.5, cap_style="flat" if index in {way.street for way in exits} else "square")
        for index, (street, line) in enumerate(zip(streets, lines, strict=True))
    ]
    whole = shapely.union_all([built, *bands])
    closed = whole.union(whole.buffer(CLOSING, quad_segs=3).buffer(-CLOSING, quad_segs=3))
    return shapely.Polygon(polygons_in(closed)[0].exterior).simplify(0.25)


def _first(street: Street, count: int) -> Street:
    whole = count == len(street.points)
    return replace(street, points=street.points[:count], y=street.y[:count], usable=count, joins=street.joins and whole)


def _way_out(network: Network, street: Street, needed: int, outline: shapely.Polygon) -> Street | None:
    """The street as far as a gate: level, outside the village, near the ground and with open ground ahead."""
    land, limits, run = network.land, street.limits, EASE + LEVEL + LEAD
    base, low, high = land.bounds(street.points, limits.max_cut * 0.99, limits.max_fill * 0.99)
    easing = np.cumsum(np.clip(1 - np.arange(1, run + 1) / EASE, 0, 1))
    found = []
    for start in range(needed, len(street.points) - run - 8):
        gate = start + run
        y = street.y[start] + (street.y[start] - street.y[start - 1]) * easing
        ahead = street.points[gate] + street.tangents[gate] * np.arange(0, 24, 3)
        if ((y < low[start + 1 : gate + 1]) | (y > high[start + 1 : gate + 1])).any():
            continue
        if land.read(land.clearance, ahead).min() < street.width / 2 + 1:
            continue
        if not shapely.dwithin(
            outline, shapely.points(xz(np.r_[ahead, street.points[gate:]])), street.width / 2 + 2
        ).any():
            off = abs(y[-1] - base[gate]) + 0.3 * np.maximum(abs(land.height(ahead[-1:]) - y[-1]) - 2, 0).sum()
            found.append((off + 0.08 * start, start, y))
            if len(found) > 20:
                break
    if not found:
        return None
    _, start, y = min(found, key=lambda choice: choice[0])
    return replace(street, points=street.points[: start + run + 1], y=np.r_[street.y[: start + 1], y])
