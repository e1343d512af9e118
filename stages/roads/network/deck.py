"""A link of class `deck`, which the deck's own router lays over the links before it."""

from itertools import product

import numpy as np

from pipeline import BuildError, InputError
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import DECK, Road
from pipeline.stages.roads.deck.lay import End, lay_deck
from pipeline.stages.roads.deck.link import Linking
from pipeline.stages.roads.network.minding import Surroundings
from pipeline.stages.roads.network.ways import Laid, Link, Way, point_ids


def lay_deck_link(terrain: Heightfield, link: Link, around: Surroundings, config: Linking) -> Laid:
    roads = [way.as_road() for laid in around.earlier.values() for way in laid.ways]
    ends = [_ends(name, around, roads) for name in link.ends]
    failures = []
    for start, goal in ((start, goal) for start, goal in product(*ends) if start is not goal):
        try:
            deck = lay_deck(terrain, link.id, (start, goal), list(around.places.values()), roads, config, link.via)
            break
        except InputError:
            raise
        except BuildError as error:
            failures.append(error)
    else:
        raise failures[0]
    way = Way(link.id, DECK, deck.width, deck.points, deck.spans, deck.landings)
    places = tuple(sorted(name for name in link.ends if name in around.places))
    return Laid(link.id, DECK, link.named, (way,), deck.points, places=places)


def _ends(name: str, around: Surroundings, roads: list[Road]) -> list[End]:
    """A place, or the stretches that a named road runs along. A deck that is nowhere level is met where it ends."""
    if name in around.places:
        return [around.places[name]]
    stretches = []
    for road in roads:
        on_route = np.flatnonzero(np.isin(point_ids(road.points), point_ids(around.earlier[name].route)))
        runs = np.split(on_route, np.flatnonzero(np.diff(on_route) > 1) + 1)
        stretches += [road.part(int(run[0]), int(run[-1])) for run in runs if len(run) > 2]
    laid = around.earlier[name]
    return [
        stretches,
        *(around.places[each] for each in laid.places if laid.road_class == DECK and each in around.places),
    ]
