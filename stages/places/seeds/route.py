"""The `route` stage under route=search, and the search to the street that the other routers end with."""

from collections.abc import Sequence

import numpy as np

from pipeline import stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import Route, WorldSite
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point, Pose, Search, SearchConfig, Waypoints


@stage(when={"places": None, "route.kind": "search"})
def route(way_terrain: Heightfield, site: WorldSite, *, search: SearchConfig, waypoints: Waypoints) -> Route:
    """The way in plan, searched from the yard's gate to the street."""
    return route_to_street(way_terrain, site, search, waypoints)


def route_to_street(
    terrain: Heightfield,
    site: WorldSite,
    search: Search,
    waypoints: Sequence[Point],
    flank: Line | None = None,
    height: float | None = None,
) -> Route:
    """The whole way: the `flank`, if there is one, a searched line from its foot, and the street.

    `height` is the deck's at that foot, if it cannot come down to the ground by then.
    """
    street = Line(site.street)
    if flank is None:
        start = Pose(site.start, site.start_heading, site.yard.level, key="start")
    else:
        step = flank.points[-1] - flank.points[-2]
        start = Pose(tuple(flank.points[-1]), tuple(step / np.hypot(*step)), height, key="the contour's foot")
    searched = find_way(
        terrain,
        start,
        Pose(tuple(site.street[0]), site.street_heading, street=street, level=site.street_level),
        search,
        waypoints=[*waypoints, *site.waypoints],
        keep_out=[Area.of(site.yard), *site.keep_out],
        clear_of=[street] + ([] if flank is None else [flank]),
    )
    down = searched if flank is None else flank.then(searched)
    whole = down.then(street)
    return Route(whole.points, whole.landings, len(down.points) - len(searched.points), len(down.points) - 1)
