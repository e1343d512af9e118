"""Cuts streets back to what is built on, and ends some at gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pipeline.stages.places.village.harbour import Harbour
from pipeline.stages.places.village.house import House
from pipeline.stages.places.village.network import Network, Street
from pipeline.stages.places.village.plane import polygons_in, xz
from pipeline.stages.places.village.trace import APART

PAST_DOOR = 3  # m that a street runs on
PAST_JUNCTION = 6  # m that a street runs on level before it may make for a gate
LONGEST_LINK = 36  # m of bare lane that are kept to close a loop
EASE, LEVEL, LEAD = 8, 3, 4  # m over which a main street flattens, runs level to its junction, and on to the outline
MOST_GATES = 4
GATES_APART = np.radians(50)  # seen from the square
LONGEST_SPUR = 48  # m that a lane may run on to a gate, with the open ground beyond it
FURTHER = 0.07  # what each metre further out counts against a gate
CLOSING = 9.0  # m; bays in the outline narrower than twice this are filled


@dataclass(frozen=True, eq=False)
class Exit:
    """`lead` and its height `y` run on from the end of a street, outward."""

    street: int
    lead: np.ndarray
    y: float


def _needed_lengths(network: Network, houses: Sequence[House], harbour: Harbour | None) -> list[int]:
    """How many points of each street serve a door, the quay, another street or a loop."""
    needed = np.zeros(len(network.streets), dtype=int)
    served = np.array([house.seat.apron.street for house in houses], dtype=int)
    np.maximum.at(needed, network.owner[served], served - network.firsts[network.owner[served]] + PAST_DOOR + 1)
    for quay in harbour.quays if harbour else ():
        end = int(network.nearest(quay.line[-2])[1]) + 1
        needed[network.owner[end]] = max(needed[network.owner[end]], end - network.firsts[network.owner[end]] + 1)
    for index in reversed(range(len(needed))):
        street, count = network.streets[index], len(network.streets[index].points)
        if street.joins and needed[index] and count - needed[index] <= LONGEST_LINK:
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
                    needed[other], met - network.firsts[other] + 1 + PAST_JUNCTION * network.streets[other].leads_out
                )
    return needed.tolist()


def cut_back(
    network: Network, houses: Sequence[House], harbour: Harbour | None, built: shapely.Geometry
) -> tuple[Network, list[Exit]]:
    """The streets that are needed, and their gates. `built` is all else that the village holds."""
    needed = _needed_lengths(network, houses, harbour)
    streets = [_first(street, count) for street, count in zip(network.streets, needed, strict=True)]
    outline = outline_of([street for street in streets if len(street.points)], built)
    shapely.prepare(outline)
    ways = {
        index: found
        for index, street in enumerate(network.streets)
        if street.leads_out and (found := _way_out(network, street, needed[index], outline))
    }
    # Lanes that end near the edge give gates for walkers, on the sides that have none.
    walls = shapely.union_all([house.seat.shape for house in houses])
    extra = {}
    for index, street in enumerate(streets):
        if needed[index] and len(ways) < MOST_GATES and not (index in ways or street.joins or street.quay):
            others = [each.points for other, each in (dict(enumerate(streets)) | ways).items() if other != index]
            onward = _carried_on(network.streets[index], needed[index], walls, np.concatenate([np.empty(0), *others]))
            if found := _way_out(network, onward, needed[index], outline):
                extra[index] = found
    for index, found in sorted(extra.items(), key=lambda each: len(each[1].points) - needed[each[0]]):
        gates = np.array([way.points[-1] for way in ways.values()], dtype=complex)
        apart = abs(np.angle((gates - network.centre) / (found.points[-1] - network.centre))) > GATES_APART
        if len(ways) < MOST_GATES and apart.all() and (abs(gates - found.points[-1]) > 40).all():
            ways[index] = found
    exits = []
    for index, found in sorted(ways.items()):
        streets[index] = _first(found, len(found.points) - LEAD)
        exits.append(Exit(int(np.count_nonzero(needed[:index])), found.points[-LEAD - 1 :], float(found.y[-1])))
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


def _carried_on(street: Street, needed: int, walls: shapely.Geometry, others: np.ndarray) -> Street:
    """A lane's first points, and a straight run on from there for as long as it is clear of houses and streets."""
    run = np.arange(1, LONGEST_SPUR + 1)
    onward = street.points[needed - 1] + street.tangents[needed - 1] * run
    clear = shapely.distance(walls, shapely.points(xz(onward))) >= street.width / 2 + np.minimum(1.2 + run / 4, 6)
    clear &= abs(onward[:, None] - others).min(axis=1, initial=np.inf) >= np.minimum(0.8 * run, APART)
    points = np.r_[street.points[:needed], onward[np.logical_and.accumulate(clear)]]
    return replace(street, points=points, joins=False)


def _way_out(network: Network, street: Street, needed: int, outline: shapely.Polygon) -> Street | None:
    """The street as far as a gate: level, outside the village, near the ground and with open ground ahead."""
    land, limits, last = network.land, street.limits, needed - 1
    base, low, high = land.bounds(street.points, limits.max_cut * 0.99, limits.max_fill * 0.99)
    free = land.read(land.clearance, street.points) >= street.width / 2 + 1
    outside = ~shapely.dwithin(outline, shapely.points(xz(street.points)), street.width / 2 + 2)
    y, grade = street.y[last], street.y[last] - street.y[last - 1]
    # A junction's level patch is left as it is.
    held = PAST_JUNCTION * (abs(network.junctions - street.points[last]).min() < PAST_JUNCTION - 0.5)
    best: tuple[float, np.ndarray] | None = None
    for gate in range(last + held + EASE + LEVEL + LEAD, len(street.points) - 6, 2):
        ahead = street.points[gate] + street.tangents[gate] * np.arange(0, 24, 3)
        if not free[last:gate].all() or (best and best[0] < FURTHER * gate):
            break
        if not outside[gate:].all() or land.read(land.clearance, ahead).min() < street.width / 2 + 1:
            continue
        if shapely.dwithin(outline, shapely.points(xz(ahead)), street.width / 2 + 2).any():
            continue
        # The street's grade eases into another, which makes for the ground, and that into the level.
        run, stretch = np.arange(1, gate - last + 1), slice(needed, gate + 1)
        leaving, arriving = np.clip(1 - (run - held) / EASE, 0, 1), np.clip((run[-1] - LEVEL - LEAD - run) / EASE, 0, 1)
        grades = np.linspace(-1, 1, 21)[:, None] * limits.max_grade * 0.95
        choices = y + np.cumsum((grade * leaving + grades * (1 - leaving)) * arriving, axis=1)
        choices = choices[((choices >= low[stretch]) & (choices <= high[stretch])).all(axis=1)]
        if len(choices):
            heights = choices[abs(choices[:, -1] - base[gate]).argmin()]
            climb = max(abs(float(np.nan_to_num(land.height(ahead[-1]) - heights[-1]))) - 2, 0)
            cost = 3 * max(abs(heights[-1] - base[gate]) - 0.6, 0) + 0.2 * climb + FURTHER * gate
            best = (cost, heights) if best is None or cost < best[0] else best
    if best is None:
        return None
    return replace(street, points=street.points[: needed + len(best[1])], y=np.r_[street.y[:needed], best[1]])
