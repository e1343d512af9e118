"""A pinned road, put back as it was. Where its ground or its ends have changed it keeps its plan and is relevelled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.sounding import resculpted
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import RoadPin, release
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, RoadClass, Span
from pipeline.stages.roads.alignment.corridor import corridor, within
from pipeline.stages.roads.alignment.profile import NoProfile, Rest, Tie, fit_profile, runs_of
from pipeline.stages.roads.network.minding import Surroundings
from pipeline.stages.roads.network.ports import CORNER
from pipeline.stages.roads.network.refusal import NotLaid, point_text
from pipeline.stages.roads.network.ways import Laid, Way, point_ids

MARGINS = (40.0, 160.0, math.inf)  # m on each side of a change over which new heights are sought, in turn
REST_REACH = 10.0  # m on each side of a junction that stay near level
UNMOVED = 1e-6  # m


def restore_link(
    terrain: Heightfield,
    name: str,
    pin: RoadPin,
    around: Surroundings,
    classes: Mapping[str, RoadClass],
    junction_grade: float,
) -> Laid:
    kind = None if pin.class_ == DECK else classes[pin.class_]
    width = float(kind.width if kind else pin.width or 0)
    trunks = [way for laid in around.earlier.values() for way in laid.ways]
    ways: list[Way] = []
    for kept in pin.ways:
        table, spans = np.array(kept.points), tuple(Span("bridge", *each) for each in kept.bridges)
        way = Way(name, pin.class_, width, table[:, :3].copy(), spans, kept.landings)
        head, tail = (_lead(way.points[::step], list(around.places.values()), trunks + ways) for step in (1, -1))
        if kind is None:
            way = _tilted(way, head[0] - way.points[0, 1], tail[0] - way.points[-1, 1])
        else:
            stale = resculpted(terrain, table[:, :3:2], table[:, 3])
            way = _Levelling(terrain, way, kind, pin.junctions, junction_grade).between(head, tail, stale)
        ways.append(way)
    route = _route(pin, {name: ways} | {each: laid.ways for each, laid in around.earlier.items()}, around.places)
    on_route = point_ids(route)
    uses = {way.link for way in trunks if kind and np.isin(point_ids(way.points[1:-1]), on_route).any()}
    places = [each for each, place in around.places.items() if point_ids(np.array(place.at)) in on_route]
    return Laid(name, pin.class_, pin.named, tuple(ways), route, tuple(sorted(uses)), tuple(sorted(places)))


def _route(pin: RoadPin, ways: Mapping[str, Sequence[Way]], places: Mapping[str, Footing]) -> np.ndarray:
    return np.vstack(
        [
            places[step].at if isinstance(step, str) else ways[step.road][step.way].points[step.indices]
            for step in pin.route
        ]
    )


def _lead(points: np.ndarray, places: Sequence[Footing], trunks: Sequence[Way]) -> np.ndarray:
    """The heights of a way's first points, which are those of the gate or the road that it leaves."""
    spot, y = point_ids(points[0]), points[:, 1]

    def leading(marked: np.ndarray) -> int:
        return max(int(np.logical_and.accumulate(marked[: len(marked) // 2]).sum()), 1)

    for place in places:
        for node in (np.array(place.at), *(gate.lead[-1] for gate in place.gates)):
            if point_ids(node) == spot:
                inside = shapely.dwithin(shapely.Polygon(place.outline), shapely.points(points[:, ::2]), 1.0)
                count = leading(inside & (np.abs(y - y[0]) <= UNMOVED))
                return y[:count] if abs(node[1] - y[0]) <= UNMOVED else np.full(count, node[1])
    for trunk in trunks:
        for index in np.flatnonzero(point_ids(trunk.points[1:-1]) == spot) + 1:
            line, offsets = Polyline(trunk.points), points[:, ::2] - points[0, ::2]
            along, across = ((offsets @ axis) for axis in (line.tangents[index], line.tangents[index, ::-1] * (1, -1)))
            count = leading(np.abs(across) <= trunk.width / 2 + CORNER + 0.01)
            level = trunk.points[index, 1]
            return y[:count] if abs(level - y[0]) <= UNMOVED else level + line.grades[index] * along[:count]
    return y[:1]


def _tilted(deck: Way, first: float, last: float) -> Way:
    """A deck stands on piers, which take up a change in the ground. It only follows its two ends."""
    if not (first or last):
        return deck
    line, points = Polyline(deck.points), deck.points.copy()
    climbing = np.zeros(len(line.runs))
    for span in deck.spans:
        climbing[span.first : span.last] = (line.runs * (np.abs(line.grades) + 1e-6))[span.first : span.last]
    points[:, 1] += first + (last - first) * np.r_[0, np.cumsum(climbing)] / max(climbing.sum(), 1e-12)
    return replace(deck, points=points)


@dataclass(frozen=True, eq=False)
class _Levelling:
    terrain: Heightfield
    way: Way
    kind: RoadClass
    junctions: Sequence[tuple[float, float]]
    junction_grade: float

    def between(self, head: np.ndarray, tail: np.ndarray, stale: np.ndarray) -> Way:
        """With these heights at its ends, and new ones round the `stale` points, over as little of it as will do."""
        points, line = self.way.points.copy(), Polyline(self.way.points)
        points[: len(head), 1], points[-len(tail) :, 1] = head, tail[::-1]
        stale = stale | (points[:, 1] != self.way.points[:, 1])
        if not stale.any():
            return self.way
        free = np.zeros(len(points), dtype=bool)
        free[len(head) - 1 : len(points) - len(tail) + 1] = True
        for margin in MARGINS:
            redone = within(line, stale, margin)
            for span in self.way.spans:
                redone[span.first : span.last + 1] = redone[span.first : span.last + 1].any()
            try:
                return self._refitted(points.copy(), redone & free)
            except NoProfile as failure:
                at = failure.at
        key, kind = f"roads.{self.way.link}", self.kind
        raise NotLaid(
            f"{key} is pinned, and its ground has changed too much near {point_text(at)}: no heights keep a "
            f"{self.way.road_class}'s grade of {kind.max_grade:g}, {kind.max_cut:g} m of cut and {kind.max_fill:g} m "
            f"of fill. Put the terrain back there, or {release(key)}.",
            at,
        )

    def _refitted(self, points: np.ndarray, redone: np.ndarray) -> Way:
        grades, bridged = np.r_[0.0, Polyline(points).grades, 0.0], np.zeros(len(points), dtype=bool)
        for span in self.way.spans:
            bridged[span.first : span.last + 1] = True
        spans = [span for span in self.way.spans if not redone[span.first : span.last + 1].any()]
        joined = np.isin(point_ids(points), [complex(*at) for at in self.junctions])
        for first, last in (run for run in runs_of(redone) if run[1] > run[0] + 1):
            run = slice(first, last + 1)
            room = corridor(self.terrain, Polyline(points[run, ::2]), self.kind, bridged[run])
            stations, gentle = room.line.stations[joined[run]], 0.95 * self.junction_grade
            rests = [Rest(station - REST_REACH, station + REST_REACH, gentle) for station in stations]
            ties = Tie(points[first, 1], grades[first]), Tie(points[last, 1], grades[last + 1])
            profile = fit_profile(room, self.kind, *ties, rests)
            points[run] = profile.points
            spans += [Span("bridge", span.first + first, span.last + first) for span in profile.spans]
        return replace(self.way, points=points, spans=tuple(sorted(spans, key=lambda span: span.first)))
