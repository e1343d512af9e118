"""Where a new road may begin: at a free gate, at a junction on a road that it has met, or at a via point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import dry_at, water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.corridor import earth_limits, turns, within
from pipeline.stages.roads.alignment.limits import VERGES, point_spacing
from pipeline.stages.roads.alignment.request import Ports
from pipeline.stages.roads.alignment.wet import dry_floor_at
from pipeline.stages.roads.network.graph import arm, arms_at
from pipeline.stages.roads.network.keys import Routing
from pipeline.stages.roads.network.ways import Way, point_ids

LEAST_FORK = math.radians(55)  # between two roads that leave one node
SKEWS = np.radians([90, -90, 66, -66, 114, -114])  # at which a road may leave another
SKEW_PRICE, TILT_PRICE = 8.0, 50.0  # m, for a junction that is not square, and for one on the steepest trunk
CORNER = 3.5  # m of level, straight road beyond the trunk's edge, for the rounded corners
FROM_GATE = 14.0  # m from a gate's node to the nearest junction outside
EVERY = 10.0  # m between the junctions that are offered along a road
BESIDE = 1.5  # m from a road's edge to a place or a keep-out area
LONGEST_STUB = 60.0  # m from a gate to the open ground outside its place


@dataclass(frozen=True, eq=False)
class Openings:
    """Ports, each with the fixed points that lead to it from its node."""

    ports: Ports
    leads: list[np.ndarray]

    @classmethod
    def of(
        cls, leads: Sequence[np.ndarray], heading: object, grade: object, stub: object, cost: object, rest: float = 0.0
    ) -> Openings:
        at = np.array([lead[-1] for lead in leads]).reshape(-1, 3)
        columns = (np.broadcast_to(np.asarray(each, float), len(at)) for each in (grade, stub, cost, rest))
        return cls(Ports(at, np.asarray(heading, float).reshape(-1, 2), *columns), list(leads))

    @property
    def roots(self) -> np.ndarray:
        return np.array([lead[0] for lead in self.leads]).reshape(-1, 3)

    def __add__(self, other: Openings) -> Openings:
        return Openings(self.ports + other.ports, self.leads + other.leads)

    def where(self, chosen: np.ndarray, added: np.ndarray | float = 0.0) -> Openings:
        """Those that are `chosen`, each dearer by its `added`."""
        ports = Ports(**vars(self.ports) | {"cost": self.ports.cost + added})
        return Openings(ports[chosen], [self.leads[index] for index in np.flatnonzero(chosen)])

    def clear_of(self, shapes: Sequence[shapely.Geometry], room: float) -> Openings:
        """Those whose lead and stub pass so far from all the shapes."""
        ends = self.ports.at[:, ::2] + self.ports.heading * self.ports.stub[:, None]
        lines = shapely.linestrings(np.stack([self.roots[:, ::2], ends], axis=1))
        clear = np.ones(len(ends), dtype=bool)
        for shape in shapes:
            clear &= ~shapely.dwithin(shape, lines, room)
        return self.where(clear)


NONE = Openings.of([], [], 0.0, 0.0, 0.0)


def least_stub(kind: RoadClass) -> float:
    return 1.5 * point_spacing(kind)


def forks(arms: np.ndarray, heading: np.ndarray) -> bool:
    """Whether a road on this heading would make an acute fork with one of the arms."""
    return bool((arms @ heading > math.cos(LEAST_FORK)).any())


def gate_openings(place: Footing, name: str, kind: RoadClass, ways: Sequence[Way]) -> Openings:
    """The gates that take the class `name`, and that no road has taken or comes too near."""
    gates = [gate for gate in place.gates if name in gate.classes]
    leads, outward = [gate.lead[::-1] for gate in gates], np.array([gate.outward for gate in gates]).reshape(-1, 2)
    ahead = np.arange(least_stub(kind), LONGEST_STUB, 0.5)
    onward = np.array([lead[-1, ::2] for lead in leads]).reshape(-1, 1, 2) + ahead[:, None] * outward[:, None]
    round_place = shapely.Polygon(place.outline).buffer(kind.width / 2 + BESIDE + 0.6)
    outside = ~shapely.contains_xy(round_place, onward[..., 0], onward[..., 1])
    arms = {root: arms_at(ways, np.array(root)) for root in {tuple(lead[0]) for lead in leads}}
    free, grades, lengths = outside.any(1), np.zeros(len(gates)), np.zeros(len(gates))
    for i, lead in enumerate(leads):
        if len(lead) > 1:
            line = Polyline(lead)
            grades[i], lengths[i] = line.grades[-1], line.length
        free[i] &= not forks(arms[tuple(lead[0])], arm(lead) if len(lead) > 1 else outward[i])
    # A place with few gates needs room for roads to fork just outside each.
    rest = 0.0 if place.kind == "spot" else FROM_GATE + 10.0
    return Openings.of(leads, outward, grades, ahead[outside.argmax(1)], lengths, rest).where(free)


def junction_openings(
    terrain: Heightfield, way: Way, ways: Sequence[Way], places: Sequence[Footing], kind: RoadClass, routing: Routing
) -> Openings:
    """Where the way is near level and clear of other junctions, or across from one, and the ground takes a lead."""
    line = Polyline(way.points)
    tilt = np.r_[line.grades, line.grades[-1]]
    ends = np.array([point_ids(each.points[end]) for each in ways for end in (0, -1)])
    nodes = np.isin(point_ids(way.points), ends)
    bridged = np.zeros(len(nodes), dtype=bool)
    for span in way.spans:
        bridged[span.first : span.last + 1] = True
    mouth = kind.width / 2 + CORNER
    fit = ~within(line, np.abs(tilt) > routing.junction_grade, kind.width / 2 + 1.0) & ~within(line, bridged, mouth + 4)
    fit &= ~within(line, np.abs(turns(line)) * 1.2 * mouth > np.gradient(line.stations), mouth)
    gates = [point_ids(gate.lead[-1]) for place in places if place.kind != "spot" for gate in place.gates]
    spacing = np.where(np.isin(ends, gates), FROM_GATE, routing.junction_spacing)
    spaced = (np.abs(point_ids(way.points)[:, None] - ends) >= spacing).all(1)
    free = np.flatnonzero(fit & spaced)
    _, first = np.unique(line.stations[free] // EVERY, return_index=True)
    first = np.union1d(first, np.flatnonzero(np.diff(free, append=-9) != 1))  # and the end of each stretch
    fit[[0, -1]] = False
    index = np.repeat(np.r_[free[first], np.flatnonzero(fit & nodes)], len(SKEWS))
    skew = np.resize(SKEWS, len(index))

    along = np.arctan2(*line.tangents[index].T) + skew
    heading = np.c_[np.sin(along), np.cos(along)]
    grade, square = tilt[index] * np.cos(skew), np.abs(np.sin(skew))
    length = (way.width / 2 + CORNER) / square
    stub = np.maximum(((way.width + kind.width) / 2 + VERGES + 0.7) / square - length, least_stub(kind))
    shares = np.linspace(0, 1, math.ceil((way.width / 2 + CORNER) / 0.9 / point_spacing(kind)) + 1)
    step = np.c_[heading[:, 0], grade, heading[:, 1]] * length[:, None]
    leads = way.points[index, None] + shares[:, None] * step[:, None]
    _, low, high = earth_limits(terrain, leads[..., ::2], kind)
    low = np.maximum(low, dry_floor_at(terrain, leads[..., 0], leads[..., 2]))
    good = (low <= leads[..., 1]) & (leads[..., 1] <= high) & dry_at(terrain, leads[..., 0], leads[..., 2])
    good = (good & ~water_at(terrain, leads[..., 0], leads[..., 2])).all(1)
    for i in np.flatnonzero(good & nodes[index]):
        good[i] = not forks(arms_at(ways, leads[i, 0]), heading[i])
    cost = (
        routing.junction_price
        + length
        + SKEW_PRICE * (square < 0.99)
        + TILT_PRICE * (tilt[index] / routing.junction_grade) ** 2
    )
    return Openings.of(list(leads[good]), heading[good], grade[good], stub[good], cost[good])
