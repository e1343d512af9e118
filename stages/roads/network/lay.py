"""One link, laid from stop to stop among the links before it, in the first of its classes that fits."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.find import NoStretch
from pipeline.stages.roads.alignment.limits import VERGES
from pipeline.stages.roads.network.graph import Graph
from pipeline.stages.roads.network.keys import Routing
from pipeline.stages.roads.network.legs import Job, Stop
from pipeline.stages.roads.network.minding import ON_THE_ROAD, Minding, Posts, Surroundings, passes
from pipeline.stages.roads.network.refusal import Stuck, refusal
from pipeline.stages.roads.network.vias import via_openings
from pipeline.stages.roads.network.ways import Laid, Link, Way, point_ids


def lay_link(
    terrain: Heightfield, link: Link, around: Surroundings, classes: Mapping[str, RoadClass], routing: Routing
) -> Laid:
    left_out = Laid(link.id, link.classes[0], link.named, (), np.zeros((0, 3)))
    if link.needless_within and _by_road(link.ends, around) <= link.needless_within:
        return left_out
    failures: list[Stuck] = []
    jobs = [
        Job(terrain, link, name, classes, routing, name != link.classes[-1] or link.optional) for name in link.classes
    ]
    for job in jobs:
        try:
            laid = _lay(job, around)
        except Stuck as stuck:
            # A class that was only too dear is better than no road.
            jobs += [replace(job, choosy=False)] * (stuck.why.hopeless and not link.optional)
            if stuck.crossed and not (link.named or link.optional or job.borrows):
                jobs.insert(jobs.index(job) + 1, replace(job, borrows=True))
            failures += [stuck] * (not stuck.why.hopeless)
            continue
        lower = f"No {link.classes[0]} fits between {link.ends[0]} and {link.ends[1]}, so a {job.name} joins them."
        return replace(laid, notes=(lower,) if job.name != link.classes[0] and laid.ways else ())
    if link.optional:
        return left_out

    def fits(name: str) -> bool:
        try:
            _lay(Job(terrain, link, name, classes, routing, choosy=True), around)
        except Stuck:
            return False
        return True

    telling = max(reversed(failures), key=lambda stuck: (stuck.why.end is None, stuck.name == link.classes[-1]))
    raise refusal(terrain, link, telling, classes, around.places, fits)


def _by_road(ends: tuple[str, str], around: Surroundings) -> float:
    """Metres between two places along the roads so far, of any class."""
    reached = {place for laid in around.before.values() for place in laid.places}
    if not reached.issuperset(ends):
        return math.inf
    ways = [way for laid in around.before.values() for way in laid.ways]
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
        leg = Minding(job, start, end, around, tuple(ways), _posts(job, ahead, end))
        try:
            made, route = leg.lay()
        except NoStretch as failure:
            raise Stuck(job.name, number, failure, leg.unusable()) from None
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
    for at, (back, on) in zip(plan[1:-1], via_openings(job.terrain, np.array(plan), job.kind), strict=True):
        passing = [way.points for way in usable if passes(way.points, at) <= ON_THE_ROAD]
        if passing:
            stops.append((Stop(at, passing[0][None, np.hypot(*(passing[0][:, ::2] - at).T).argmin()]),) * 2)
        else:
            stops.append((Stop(at, np.zeros((0, 3)), back), Stop(at, np.zeros((0, 3)), on)))
    return [*stops, (Stop(plan[-1], ends[1]),) * 2]


def _posts(job: Job, ahead: list[Stop], end: Stop) -> list[Posts]:
    """Groups of points that later legs must pass, on either side of their via points."""
    first = job.kind.width + VERGES + 2.0
    groups = []
    for ports in (stop.port.ports for stop in ahead if stop.port.leads):
        own = math.dist(ports.at[0, ::2], end.near) < 1e-6
        steps = np.arange(first if own else 0.0, first + job.kind.radius, 2.0)
        groups.append(tuple(map(tuple, ports.at[0, ::2] + steps[:, None] * ports.heading[0])))
    return groups


def _joined(first: Way, second: Way) -> Way:
    shift = len(first.points) - 1
    spans = tuple(replace(span, first=span.first + shift, last=span.last + shift) for span in second.spans)
    return replace(first, points=np.vstack([first.points, second.points[1:]]), spans=first.spans + spans)
