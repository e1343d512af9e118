"""The stage that gives the route its heights."""

from typing import Annotated

import numpy as np

from pipeline import Key, Range, stage
from pipeline.stages.deck.shape import Deck, DeckConfig, Rules, RulesConfig
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import Route, Way, WorldSite
from pipeline.stages.roads.way.heights import height_over_ground, lowest_deck
from pipeline.stages.roads.way.line import Line


@stage(when={"places": None})
def relax_heights(
    way_terrain: Heightfield,
    site: WorldSite,
    route: Route,
    *,
    lift: Annotated[float, Range(ge=0)],
    deck: DeckConfig,
    rules: RulesConfig,
    max_height: Annotated[float, Key("route.max_height"), Range(ge=1)],
) -> Way:
    """The lowest deck along the route that keeps every rule."""
    line, foot, street = Line(route.plan, route.landings), route.foot, route.street
    heights = way_heights(way_terrain, site, route, deck, rules, lift, max_height)
    highest, mean = height_over_ground(way_terrain, line, heights)
    return Way(
        points=np.insert(line.points, 1, heights, axis=1),
        ground=ground_at(way_terrain, *line.points.T),
        landings=line.landings,
        no_climb=np.arange(len(heights) - 1) < foot,
        street=street,
        width=deck.width,
        figures={
            "length_m": round(Polyline(line.points).length, 1),
            "drop_m": round(float(heights[0] - heights[street]), 1),
            "hairpins": len(line.landings),
            "max_height_m": round(highest, 2),
            "mean_height_m": round(mean, 2),
        },
    )


def way_heights(
    terrain: Heightfield, site: WorldSite, route: Route, deck: Deck, rules: Rules, lift: float, max_height: float
) -> np.ndarray:
    line, first = Line(route.plan, route.landings), site.yard.level
    return lowest_deck(
        terrain, line, deck, rules, lift, first=first, foot=route.foot, street=route.street, max_height=max_height
    )
