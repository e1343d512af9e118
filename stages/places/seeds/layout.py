"""The seeds' world as a level: three places, and the decks between them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from pipeline import stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, Junction, Road, Span
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.results import Way, WorldSite
from pipeline.stages.places.seeds.spur import Spur
from pipeline.stages.places.seeds.town import STREET, Town
from pipeline.stages.places.seeds.yard import yard_footing
from pipeline.stages.places.street.boxes import openings_of

FORK, DEAD_END = "spur_fork", "street_end"


@stage(joins="undug_layouts", when={"places": None})
def seeds_layout(site: WorldSite, relax_heights: Way, plan_town: Town, city_site: CitySite, spur: Spur) -> Level:
    way, yard = relax_heights, yard_footing(site.yard)
    points, street = np.vstack([yard.at, way.points]), way.street + 1
    whole = Road(
        "way",
        DECK,
        way.width,
        yard.id,
        DEAD_END,
        points,
        spans=(Span("bridge", 1, len(points) - 1),),
        serves=("way",),
        landings=tuple(map(tuple, (way.landings + 1).tolist())),
        no_climb=int(way.no_climb.sum()) + 1,
    )
    frontage = [points[street:, ::2], *(building.footprint for building in plan_town.buildings)]
    outline = shapely.MultiPoint(np.vstack(frontage)).convex_hull.buffer(way.width / 2, join_style="mitre")
    places = [
        yard,
        Footing(STREET, "street", tuple(points[street].tolist()), shapely.get_coordinates(outline)[:-1], ()),
    ]
    nodes, branches = {0: yard.id, len(points) - 1: DEAD_END, street: STREET}, []
    if spur.road and city_site.plinth:
        fork = int(np.linalg.norm(points - spur.road.points[0], axis=1).argmin())
        branches.append(replace(spur.road, start=nodes.setdefault(fork, FORK), end="city"))
        corners = shapely.get_coordinates(Area.of(city_site.plinth.top).shape)[:-1]
        places.append(Footing("city", "city", tuple(spur.road.points[-1].tolist()), corners, ()))

    roads = []
    for first, last in pairwise(sorted(nodes)):
        name = "street" if first >= street else "way"
        road = replace(whole.part(first, last), start=nodes[first], end=nodes[last])
        road = replace(road, id=f"{name}_past_spur" if nodes[first] == FORK else name)
        roads.append(replace(road, place=STREET, openings=openings_of(plan_town.lots)) if first >= street else road)
    junctions = [Junction(name, tuple(points[at].tolist())) for at, name in nodes.items() if name in (FORK, DEAD_END)]
    return Level(tuple(places), (*roads, *branches), tuple(junctions))
