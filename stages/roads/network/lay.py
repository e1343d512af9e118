"""One link, laid among the links before it.

It is first laid as if it were alone. Whatever it then runs into is added to what it minds, and it is laid again. So
its line depends on nothing that it never met, and an edit elsewhere leaves it as it was.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.find import NoStretch
from pipeline.stages.roads.alignment.limits import VERGES, serves
from pipeline.stages.roads.network.graph import Graph
from pipeline.stages.roads.network.keys import Routing
from pipeline.stages.roads.network.legs import Job, Met, Stop, lay_leg
from pipeline.stages.roads.network.meeting import could_share, meets
from pipeline.stages.roads.network.ports import BESIDE, via_openings
from pipeline.stages.roads.network.refusal import Stuck, refusal
from pipeline.stages.roads.network.ways import Laid, Link, Way, point_ids

ON_THE_ROAD = 0.95  # m; a via point so near a road that will serve is passed on that road


@dataclass(frozen=True, eq=False)
class Surroundings:
    """All that a link might meet. `areas` are the keep-out areas, in the order given."""

    places: Mapping[str, Footing]
    earlier: Mapping[str, Laid]
    areas: Sequence[shapely.Geometry]


def lay_link(
    terrain: Heightfield, link: Link, around: Surroundings, classes: Mapping[str, RoadClass], routing: Routing
) -> Laid:
    left_out = Laid(link.id, link.classes[0], link.named, (), np.zeros((0, 3)))
    if link.needless_within and _by_road(link.ends, around) <= link.needless_within:
        return left_out
    failures = []
    for name in link.classes:
        try:
            laid = _lay(Job(terrain, link, name, classes, routing), around)
        except Stuck as stuck:
            failures.append(stuck)
            continue
        lower = f"No {link.classes[0]} fits between {link.ends[0]} and {link.ends[1]}, so a {name} joins them."
        return replace(laid, notes=(lower,) if failures and laid.ways else ())
    if link.optional:
        return left_out

    def fits(name: str) -> bool:
        try:
            _lay(Job(terrain, link, name, classes, routing), around)
        except Stuck:
            return False
        return True

    raise refusal(terrain, link, failures[-1], classes, around.places, fits)


def _by_road(ends: tuple[str, str], around: Surroundings) -> float:
    """Metres between two places along the roads so far, of any class."""
    reached = {place for laid in around.earlier.values() for place in laid.places}
    if not reached.issuperset(ends):
        return math.inf
    ways = [way for laid in around.earlier.values() for way in laid.ways]
    graph = Graph(ways, [True] * len(ways), [around.places[name] for name in sorted(reached & {*around.places})], 1.0)
    start, end = (graph.nodes(np.array([around.places[name].at])) for name in ends)
    return float(graph.flood(start).costs[end[0]])


def _lay(job: Job, around: Surroundings) -> Laid:
    link = job.link
    ways: list[Way] = []
    routes = []
    stops = _stops(job, around)
    for number, ((_, start), (end, _)) in enumerate(pairwise(stops)):
        ahead = [stop for pair in stops[number + 1 :] for stop in pair if stop is not end]
        try:
            made, route = _minding(job, start, end, around, ways, _posts(job, ahead, end))
        except NoStretch as failure:
            raise Stuck(job.name, number, failure) from None
        if ways and made and start.port.leads:
            made[0] = _joined(ways.pop(), made[0])
        ways += made
        routes.append(route)
    route = np.vstack(routes)
    on_route = point_ids(route)
    route = route[np.r_[True, np.diff(on_route) != 0]]
    uses = [
        name
        for name, laid in around.earlier.items()
        if any(np.isin(point_ids(w.points[1:-1]), on_route).any() for w in laid.ways)
    ]
    places = [name for name, place in around.places.items() if point_ids(np.array(place.at)) in on_route]
    return Laid(link.id, job.name, link.named, tuple(ways), route, tuple(sorted(uses)), tuple(sorted(places)))


def _stops(job: Job, around: Surroundings) -> list[tuple[Stop, Stop]]:
    """Each stop as a leg arrives at it, and as the next leaves it."""
    link = job.link
    ends = [
        np.array([around.places[end].at]) if end in around.places else around.earlier[end].route for end in link.ends
    ]
    plan = [ends[0][len(ends[0]) // 2, ::2], *map(np.array, link.via), ends[1][len(ends[1]) // 2, ::2]]
    for end, beside in ((0, 1), (-1, -2)):
        plan[end] = ends[end][np.hypot(*(ends[end][:, ::2] - plan[beside]).T).argmin(), ::2]
    stops = [(Stop(plan[0], ends[0]),) * 2]
    usable = [way for laid in around.earlier.values() for way in laid.ways if job.can_use(way)]
    for index, at in enumerate(plan[1:-1], 1):
        passing = [way.points for way in usable if _passes(way.points, at) <= ON_THE_ROAD]
        if passing:
            stops.append((Stop(at, passing[0][None, np.hypot(*(passing[0][:, ::2] - at).T).argmin()]),) * 2)
        else:
            back, on = via_openings(job.terrain, np.array(plan), index, job.kind)
            stops.append((Stop(at, np.zeros((0, 3)), back), Stop(at, np.zeros((0, 3)), on)))
    return [*stops, (Stop(plan[-1], ends[1]),) * 2]


def _passes(points: np.ndarray, at: Sequence[float] | np.ndarray) -> float:
    return float(shapely.distance(shapely.LineString(points[:, ::2]), shapely.Point(at)))


def _posts(job: Job, ahead: list[Stop], end: Stop) -> list[tuple[tuple[float, float], ...]]:
    """Groups of points that later legs must pass, on either side of their via points."""
    first = job.kind.width + VERGES + 2.0
    groups = []
    for ports in (stop.port.ports for stop in ahead if stop.port.leads):
        own = math.dist(ports.at[0, ::2], end.near) < 1e-6
        steps = np.arange(first if own else 0.0, first + job.kind.radius, 2.0)
        groups.append(tuple(map(tuple, ports.at[0, ::2] + steps[:, None] * ports.heading[0])))
    return groups


def _minding(
    job: Job, start: Stop, end: Stop, around: Surroundings, own: list[Way], posts: list[tuple[tuple[float, float], ...]]
) -> tuple[list[Way], np.ndarray]:
    link, half = job.link, job.kind.width / 2
    at_stops = np.r_[point_ids(start.points), point_ids(end.points)]
    ends = {
        name for name in link.ends if name in around.places and point_ids(np.array(around.places[name].at)) in at_stops
    }
    links = {
        name
        for name, laid in around.earlier.items()
        if any(np.isin(point_ids(way.points[1:-1]), at_stops).any() for way in laid.ways)
    }
    for place in ends:
        at = np.array(around.places[place].at)
        far = max(start.near, end.near, key=lambda near: math.dist(near, at[::2]))
        far = np.insert(far, 1, ground_at(job.terrain, *far))
        for name, laid in around.earlier.items():
            if place in laid.places and any(job.can_use(way) and could_share(job, at, far, way) for way in laid.ways):
                links.add(name)
    places, areas, kept, mine = set(ends), [], [], ()
    outlines = {name: shapely.Polygon(place.outline) for name, place in around.places.items()}
    while True:
        links = _with_used(links, around.earlier)
        places |= {name for each in links for name in around.earlier[each].places if name in around.places}
        met = Met(
            ways=(*(way for name in sorted(links) for way in around.earlier[name].ways), *mine),
            places=tuple(around.places[name] for name in sorted(places)),
            areas=tuple(areas),
            posts=tuple(kept),
        )
        made, route = lay_leg(job, start, end, met)
        lines = shapely.MultiLineString([way.points[:, ::2] for way in made])
        shapely.prepare(lines)

        unmet = {name: laid for name, laid in around.earlier.items() if name not in links}
        more = {name for name, laid in unmet.items() if any(meets(job, made, way) for way in laid.ways)}
        touched = {name for name in outlines.keys() - places if lines.dwithin(outlines[name], half + BESIDE)}
        crossed = not mine and any(meets(job, made, way) for way in own)
        wanted = [group for group in posts if lines.dwithin(shapely.MultiPoint(group), 2 * half + VERGES)]
        wanted += [(via.at,) for via in link.reserved if _in_the_way(job, made, via.at, via.road_class)]
        blocked = [post for group in wanted for post in group if post not in kept]
        if more or touched or crossed or blocked:
            links, places, mine, kept = links | more, places | touched, tuple(own) if crossed else mine, kept + blocked
            continue
        # Areas come last and one at a time, so that a new one changes only a road that ran through it in the end.
        entered = [area for area in around.areas if area not in areas and lines.dwithin(area, half)]
        if not entered:
            return made, route
        areas.append(entered[0])


def _in_the_way(job: Job, made: list[Way], at: tuple[float, float], name: str) -> bool:
    """Whether these ways pass too near another road's via point, without being of use to that road."""
    away, kind = min((_passes(way.points, at) for way in made), default=math.inf), job.classes[name]
    if any(math.dist(at, own) < 2 * kind.width + VERGES for own in job.link.via):
        return False
    return away < (job.kind.width + kind.width) / 2 + VERGES + 1 and not (
        away <= ON_THE_ROAD and serves(job.kind, kind)
    )


def _with_used(links: Iterable[str], earlier: Mapping[str, Laid]) -> set[str]:
    found, waiting = set(), list(links)
    while waiting:
        if (name := waiting.pop()) not in found and name in earlier:
            found.add(name)
            waiting += earlier[name].uses
    return found


def _joined(first: Way, second: Way) -> Way:
    shift = len(first.points) - 1
    spans = tuple(replace(span, first=span.first + shift, last=span.last + shift) for span in second.spans)
    return replace(first, points=np.vstack([first.points, second.points[1:]]), spans=first.spans + spans)
