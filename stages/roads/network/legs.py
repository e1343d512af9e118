"""One leg of a link, from stop to stop, among the roads, places and areas that the link has met."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline import reused
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.find import NoStretch, Stretch, find_stretch, survey_of
from pipeline.stages.roads.alignment.limits import VERGES, serves
from pipeline.stages.roads.alignment.request import Request
from pipeline.stages.roads.alignment.survey import ALONGSIDE
from pipeline.stages.roads.network.graph import Graph
from pipeline.stages.roads.network.keys import Routing
from pipeline.stages.roads.network.ports import BESIDE, NONE, Openings, gate_openings, junction_openings
from pipeline.stages.roads.network.ways import Link, Way
from pipeline.stages.roads.search.spread import FORD_PRICE

ASTRAY_PRICE = 300.0  # m, for a road to a road that reaches it only through a place or along a third
REST_SHARE = 0.8  # of the steepest junction: the grade of a rest
OVERHEAD = {"cars": 5.0, "walkers": 3.4}  # m from a road's surface up to that of a bridge over it
MOST_CROSSINGS = 6  # of other roads, in one leg


@dataclass(frozen=True, eq=False)
class Job:
    """A link in one of its classes. It is `choosy` while a lower class is left to try.

    One that `borrows` may run on roads of a lower class.
    """

    terrain: Heightfield
    link: Link
    name: str
    classes: Mapping[str, RoadClass]
    routing: Routing
    choosy: bool = False
    borrows: bool = False

    @property
    def kind(self) -> RoadClass:
        return self.classes[self.name]

    def can_use(self, way: Way) -> bool:
        if way.link == self.link.id or way.road_class not in self.classes:
            return False
        return self.borrows or serves(self.classes[way.road_class], self.kind)


@dataclass(frozen=True, eq=False)
class Stop:
    """Any of some `points` of the network, or a via point's `port`. It lies `near` this (x, z)."""

    near: np.ndarray
    points: np.ndarray
    port: Openings = NONE


@dataclass(frozen=True, eq=False)
class Met:
    """What a leg minds. `posts` are (x, z) that it leaves room at for a road to come."""

    ways: tuple[Way, ...] = ()
    places: tuple[Footing, ...] = ()
    areas: tuple[Area, ...] = ()
    posts: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True, eq=False)
class _Outcome:
    ways: list[Way]
    route: np.ndarray
    failure: dict[str, Any] | None = None


def lay_leg(job: Job, start: Stop, end: Stop, met: Met) -> tuple[list[Way], np.ndarray]:
    """The new ways, and the points of the whole route.

    A link reruns when anything that it might meet changes. Its legs are searched again only if they had met that.
    """
    [outcome] = reused(_outcomes, [(start, end, met)], replace(job, link=replace(job.link, reserved=())))
    if outcome.failure:
        raise NoStretch(**outcome.failure)
    return outcome.ways, outcome.route


def _outcomes(legs: list[tuple[Stop, Stop, Met]], job: Job) -> list[_Outcome]:
    return [_outcome(job, *leg) for leg in legs]


def _outcome(job: Job, start: Stop, end: Stop, met: Met) -> _Outcome:
    """A search that fails is the dearest of all, so that is kept too."""
    try:
        return _Outcome(*_search(job, start, end, met))
    except NoStretch as failure:
        return _Outcome([], np.zeros((0, 3)), vars(failure))


def _search(job: Job, start: Stop, end: Stop, met: Met) -> tuple[list[Way], np.ndarray]:
    """A road in the way is crossed, or followed, between junctions."""
    made: list[Way] = []
    route = [np.zeros((0, 3))]
    stops, vias = np.array([start.near, end.near]), np.r_[start.port.roots, end.port.roots]
    for _ in range(MOST_CROSSINGS + 1):
        ways = [*met.ways, *made]
        graph = Graph(ways, [job.can_use(way) for way in ways], met.places, job.link.sharing)
        behind, ahead = (graph.flood(graph.nodes(stop.points[graph.holds(stop.points)])) for stop in (start, end))
        through = behind.costs + ahead.costs
        existing = float(through.min(initial=math.inf))

        gates, junctions = _openings(job, ways, met)
        offered = gates + junctions
        nodes = graph.nodes(offered.roots)
        at_gate = np.arange(len(nodes)) < len(gates.leads)
        astray = [
            ASTRAY_PRICE * (len(stop.points) > 1) * (at_gate | (flood.costs[nodes] > 0))
            for stop, flood in ((start, behind), (end, ahead))
        ]
        sources = start.port + offered.where(np.isfinite(behind.costs[nodes]), behind.costs[nodes] + astray[0])
        targets = end.port + offered.where(np.isfinite(ahead.costs[nodes]), ahead.costs[nodes] + astray[1])
        request = _request(job, stops, ways, met, vias)
        arrivals = len(targets.leads)
        if math.isinf(existing) and arrivals:
            request = replace(request, crosses=_in_the_way(ways, stops, graph, np.minimum(behind.costs, ahead.costs)))
            nodes = graph.nodes(junctions.roots)
            others = junctions.where(np.isinf(behind.costs[nodes]) & np.isinf(ahead.costs[nodes]))
            targets += _crossings(request, graph, others, targets)

        stretch = find_stretch(request, sources.ports, targets.ports, existing) if existing > 0 else None
        if stretch is None or stretch.cost >= existing:
            meeting = int(through.argmin())
            return made, np.vstack([*route, behind.back_from(meeting)[::-1], ahead.back_from(meeting)])
        way = _way(job, stretch, sources.leads[stretch.source], targets.leads[stretch.target])
        made.append(way)
        if stretch.source >= len(start.port.leads):
            route.append(behind.back_from(int(graph.nodes(way.points[0])))[::-1])
        route.append(way.points)
        if stretch.target < arrivals:
            if stretch.target >= len(end.port.leads):
                route.append(ahead.back_from(int(graph.nodes(way.points[-1]))))
            return made, np.vstack(route)
        start = Stop(start.near, way.points[-1:])
    raise NoStretch(made[-1].points[-1, ::2])


def _openings(job: Job, ways: list[Way], met: Met) -> tuple[Openings, Openings]:
    room = job.kind.width / 2 + 0.5
    outlines = {place.id: shapely.Polygon(place.outline) for place in met.places}
    areas, gates, junctions = [area.shape for area in met.areas], NONE, NONE
    for place in met.places:
        others = [outline for name, outline in outlines.items() if name != place.id]
        gates += gate_openings(place, job.name, job.kind, ways).clear_of([*others, *areas], room)
    for way in (way for way in ways if way.road_class in job.classes):
        junctions += junction_openings(job.terrain, way, ways, met.places, job.kind, job.routing)
    return gates, junctions.clear_of(list(outlines.values()), room + 4).clear_of(areas, room)


def _request(job: Job, stops: np.ndarray, ways: list[Way], met: Met, vias: np.ndarray) -> Request:
    half, routing = job.kind.width / 2, job.routing

    def discs(plan: np.ndarray, radius: float, heights: ArrayLike = math.nan, over: ArrayLike = math.inf) -> np.ndarray:
        return np.column_stack([plan, *(np.broadcast_to(each, len(plan)) for each in (radius, heights, over))])

    def rim(shape: shapely.Geometry) -> np.ndarray:
        edge = shapely.clip_by_rect(shape.boundary, *np.ravel(job.link.bounds))
        return np.asarray(shapely.get_coordinates(shapely.segmentize(edge, 1.5)))

    table = [discs(np.reshape(met.posts, (-1, 2)), job.kind.width + VERGES + 0.5)]
    table += [discs(rim(area.shape), half + BESIDE) for area in met.areas]
    for place in met.places:
        level = place.at[1] if place.kind == "spot" else math.nan
        table.append(discs(rim(shapely.Polygon(place.outline)), half + BESIDE, level))
    for way in ways:
        points, apart = way.points, half + way.width / 2 + VERGES
        rows = discs(points[:, ::2], apart, points[:, 1], _overhead(way, job.classes))
        # The way that arrived at a via point must not bar the way on from it.
        for via in vias if way.link == job.link.id else ():
            rows = rows[np.hypot(*(rows[:, :2] - via[::2]).T) > apart + 1.0]
        table.append(rows)
    return Request(
        terrain=job.terrain,
        kind=job.kind,
        stops=stops,
        bounds=np.array(job.link.bounds),
        discs=np.vstack(table),
        search=routing.search,
        sway=job.link.sway,
        rest_every=routing.rest_every,
        rest_grade=REST_SHARE * routing.junction_grade,
        dearest=routing.dearest if job.choosy else math.inf,
    )


def _in_the_way(ways: list[Way], stops: np.ndarray, graph: Graph, by_road: np.ndarray) -> bool:
    """Whether any lies between the stops, or leads to neither. `by_road` is each node's cost from the nearer."""
    between = shapely.LineString(stops).difference(shapely.multipoints(stops).buffer(ALONGSIDE))
    return any(
        math.isinf(by_road[graph.nodes(way.points[len(way.points) // 2])])
        or between.intersects(shapely.linestrings(way.points[:, ::2]))
        for way in ways
    )


def _overhead(way: Way, classes: Mapping[str, RoadClass]) -> np.ndarray:
    """The least height of a bridge over each of its points. None passes over a deck or another bridge."""
    kind = classes.get(way.road_class)
    least = way.points[:, 1] + (OVERHEAD[kind.carries] if kind else math.inf)
    for span in way.spans:
        least[span.first : span.last + 1] = math.inf
    return least


def _crossings(request: Request, graph: Graph, others: Openings, targets: Openings) -> Openings:
    """The junctions on roads that lead to neither stop, each priced with the rest of the way from there."""
    found = NONE
    if not others.leads:
        return found
    survey, nodes = survey_of(request), graph.nodes(others.roots)
    for _ in range(3):
        to_pay = survey.to_pay(survey.exits((targets + found).ports))
        leaving = survey.costs_from(others.ports, to_pay)
        onward = graph.flood(nodes, leaving).costs[nodes]
        useful = onward + 2 * others.ports.cost < np.minimum(leaving, FORD_PRICE)
        found += others.where(useful, onward)
        if not useful.any():
            break
    return found


def _way(job: Job, stretch: Stretch, leaving: np.ndarray, arriving: np.ndarray) -> Way:
    points, shift = np.vstack([leaving, stretch.profile.points[1:-1], arriving[::-1]]), len(leaving) - 1
    spans = tuple(replace(span, first=span.first + shift, last=span.last + shift) for span in stretch.profile.spans)
    return Way(job.link.id, job.name, float(job.kind.width), points, spans)
