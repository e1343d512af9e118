"""The `route` stage for route=contour, which goes down the flank by contour and on by search, and for route=auto."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

from pipeline import BuildError, InputError, Key, Range, stage
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import water_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.relax import way_heights
from pipeline.stages.places.seeds.results import Route, WorldSite
from pipeline.stages.places.seeds.route import route_to_street
from pipeline.stages.roads.deck.contour import STRAIGHT_STEPS, ContourConfig, Flank, stop_short, trace
from pipeline.stages.roads.way.heights import NoDeck
from pipeline.stages.roads.way.land import Land, place_text
from pipeline.stages.roads.way.line import Line, cut
from pipeline.stages.roads.way.request import Search, SearchConfig, Waypoints

SEARCHES = 3  # from ever higher up the flank, before the way is refused
STEP_BACK = 40.0  # m that the search takes over short of trouble, so that it has room to go round
ALOFT = 1.5  # m over the ground
# Shares of the grade at which the first leg is tried. A deck leaves the rim high, and comes down along a flatter leg.
FIRST_LEGS = (1.0, 0.5, 0.1)


@stage(name="route", when={"places": None, "route.kind": "contour"})
def contour_route(
    way_terrain: Heightfield,
    smooth: Heightfield,
    site: WorldSite,
    *,
    contour: ContourConfig,
    search: SearchConfig,
    waypoints: Waypoints,
) -> Route:
    """The search takes over at the foot, or short of the first place where the contour can carry no deck."""
    town = float(ground_at(smooth, *site.street[0]))
    # The island's foot is measured from the sea. A file's plain may lie at any height, so its town stands in for that.
    on_plain = site.summit is not None and town < contour.foot_height
    flank = Flank(
        smooth,
        summit=site.summit or site.start,
        top=site.yard.level,
        datum=0.0 if site.summit else town,
        floor=-np.inf if on_plain else town,
    )
    lines = []
    for share in FIRST_LEGS:
        line = trace(
            flank, site.start, site.start_heading, search.grade, contour, search.hairpin, search.pieces.bend, share
        )
        line = stop_short(line, _barred(way_terrain, site, line.points, search), contour.look_ahead)
        lines.append((*_carried(way_terrain, site, line, search), len(line.points)))
        if len(lines[-1][0].landings) == len(line.landings):
            break
    line, height, traced = max(lines, key=lambda each: len(each[0].landings))

    refusals: list[BuildError] = []
    while len(line.points) > STRAIGHT_STEPS + 1:
        try:
            joined = route_to_street(way_terrain, site, search, waypoints, cut(line, search.pieces), height)
            _heights(way_terrain, site, joined, search)
            return joined if len(line.points) == traced else _cut_short(joined, search)
        except InputError:
            raise
        except NoDeck:
            pass  # The search does not know how steeply the deck comes off the flank.
        except BuildError as error:
            refusals.append(error)
        if len(refusals) == SEARCHES:
            raise BuildError(f"{refusals[0]} Or change contour.legs, or use route=search.", refusals[0].files)
        shorter = stop_short(line, np.arange(len(line.points)) == len(line.points) - 1, STEP_BACK * 4 ** len(refusals))
        line, height = _carried(way_terrain, site, shorter, search)
    return _cut_short(route_to_street(way_terrain, site, search, waypoints), search)


@stage(name="route", when={"places": None, "route.kind": "auto"})
def auto_route(
    way_terrain: Heightfield,
    smooth: Heightfield,
    site: WorldSite,
    *,
    contour: ContourConfig,
    search: SearchConfig,
    waypoints: Waypoints,
    up_to: Annotated[float, Key("route.contour_up_to"), Range(ge=1)],
) -> Route:
    """The contoured way where it is short enough, and else the shorter of that and the searched one."""
    ends = np.array([site.start, site.street[0]])
    least = max(math.dist(*ends), float(np.ptp(ground_at(way_terrain, *ends.T))) / search.grade)
    try:
        contoured = contour_route(way_terrain, smooth, site, contour=contour, search=search, waypoints=waypoints)
    except BuildError:
        return route_to_street(way_terrain, site, search, waypoints)
    if _length(contoured) <= up_to * least:
        return contoured
    try:
        searched = route_to_street(way_terrain, site, search, waypoints)
    except BuildError:
        return contoured
    if (saved := _length(contoured) - _length(searched)) < 1:
        return contoured
    return replace(searched, notes=(f"The way is searched. With route=contour it would be {saved:,.0f} m longer.",))


def _cut_short(route: Route, search: Search) -> Route:
    note = (
        f"The way is searched from {place_text(route.plan[route.foot])} on, since the rest of the contour can carry no "
        f"deck within route.max_height={search.max_height:g} and the limit on ramps."
    )
    return replace(route, notes=(note,))


def _length(route: Route) -> float:
    return float(Polyline(route.plan).stations[route.street])


def _heights(terrain: Heightfield, site: WorldSite, route: Route, search: Search) -> np.ndarray:
    return way_heights(terrain, site, route, search.pieces.deck, search.pieces.rules, search.lift, search.max_height)


def _carried(terrain: Heightfield, site: WorldSite, line: Line, search: Search) -> tuple[Line, float | None]:
    """As much of the line as can carry a deck, and that deck's height at its end if it is well over the ground."""
    while len(line.points) > STRAIGHT_STEPS + 1:
        pieces = cut(line, search.pieces)
        last = len(pieces.points) - 1
        try:
            height = float(_heights(terrain, site, Route(pieces.points, pieces.landings, last, last), search)[-1])
        except NoDeck as failure:
            apart = np.linalg.norm(line.points[:, None] - failure.places, axis=2).min(axis=1, initial=np.inf)
            line = stop_short(line, apart <= max(apart.min(), search.pieces.deck.width), STEP_BACK)
        else:
            return line, height if height - ground_at(terrain, *line.points[-1]) > ALOFT else None
    return line, None


def _barred(terrain: Heightfield, site: WorldSite, points: np.ndarray, search: Search) -> np.ndarray:
    """The points on or beside ground that the way must keep off, or with no room to turn before the land ends."""
    reach = search.pieces.deck.width + search.hairpin.stub
    land = Land(terrain, [area.grown(reach) for area in (*search.keep_out, *site.keep_out)])
    round_about = points[:, None] + 2 * search.radius * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    ashore = land.ground(round_about) > water_level_at(terrain, round_about[..., 0], round_about[..., 1])
    return np.isnan(land.for_way(points)) | ~ashore.all(axis=1)
