"""A deck of a level, between any two of its places and roads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pipeline import BuildError, InputError
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, Road
from pipeline.stages.roads.deck.ends import CLEAR, Ends, Terminal, deck_ends, gate_ends, road_ends
from pipeline.stages.roads.deck.link import Linking, link
from pipeline.stages.roads.deck.pairing import Barred
from pipeline.stages.roads.deck.planning_ground import along_roads, cut_round, planning_ground
from pipeline.stages.roads.way.heights import height_over_ground
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point
from pipeline.stages.water.masks import with_masks

UNDERPASS = 3.8  # m from a road up to the underside of a deck
HEIGHT_SHARES = (0.97, 0.8, 0.6)  # of route.max_height; the first leaves room for the ground's own cutting
BY_ROAD = 100.0  # m of deck that is sooner laid to reach a place's gate than end on a road that leads there
CITY_CUT = 1.0  # rise over run of the cutting round a city
CUTTING, DEEPEST = 13.0, 4.0  # m: how long and how deep a cutting may be in front of a gate
FORK = 1.0  # m, at least, between the edges of a deck's approach and of any road but the one that it meets

type End = Footing | Sequence[Road]


def lay_deck(
    terrain: Heightfield,
    name: str,
    ends: tuple[End, End],
    places: Sequence[Footing],
    roads: Sequence[Road],
    config: Linking,
    via: Sequence[Point] = (),
) -> Road:
    """From a gate's node, or from a point of one of the roads that are given as an end, to another.

    It passes over the `roads` in the ground, and keeps off other decks and the `places`. Its nodes are left unnamed.
    """
    width = config.search.pieces.deck.width
    dug = [road for road in roads if road.road_class != DECK]
    base = with_masks(planning_ground(terrain))
    for city in (place for place in places if place.kind == "city"):
        base = cut_round(base, shapely.Polygon(city.outline), city.at[1], CITY_CUT)
    start, goal = (
        _terminal(end, key, base, roads, config)
        for end, key in zip(ends, (f"roads.{name}.from", f"roads.{name}.to"), strict=True)
    )
    own = [end.id for end in ends if isinstance(end, Footing)]
    barred = Barred(
        [_ground_of(place) for place in places if place.id not in own],
        [Line(road.points[:, ::2], _landings(road)) for road in roads if road.road_class == DECK],
    )
    try:
        try:
            return _linked(base, name, (start, goal), dug, barred, config, via)
        except InputError:
            raise
        except BuildError:
            # The ground is cut wherever it stands through a deck, so one may leave a place through a cutting.
            for at in (at for each in (start, goal) if each.ground for at in each.ends.at[each.ends.price == 0]):
                base = cut_round(
                    base, shapely.Point(at[::2]).buffer(CUTTING), at[1] - 2 * CLEAR, config.search.grade * 2, DEEPEST
                )
            return _linked(base, name, (start, goal), dug, barred, config, via)
    except BuildError as error:
        told = str(error).replace("route.waypoints", f"roads.{name}.via").replace("town.at", "a place")
        kind = InputError if isinstance(error, InputError) else BuildError
        advice = f"Give roads.{name}.via or another class, move an end, or change grade or deck.width={width:g}."
        raise kind(f"roads.{name}: no deck joins its ends: {told}\n{advice}", error.files) from None


def _linked(
    ground: Heightfield,
    name: str,
    terminals: tuple[Terminal, Terminal],
    dug: Sequence[Road],
    barred: Barred,
    config: Linking,
    via: Sequence[Point],
) -> Road:
    (start, goal), limit = terminals, config.search.max_height
    raised = along_roads(ground, dug, UNDERPASS + config.search.pieces.deck.thickness, np.maximum)
    lowest = along_roads(ground, dug, 0.0, np.minimum)
    # Over a road, the search measures the deck's height from the road's headroom, and so may stand it too high.
    for share in HEIGHT_SHARES:
        lower = replace(config, search=replace(config.search, max_height=share * limit))
        if start.ground is None or goal.ground is not None:
            deck = link(raised, name, start, goal, barred, lower, via).road
        else:
            deck = link(raised, name, goal, start, barred, lower, via[::-1]).road.reversed()
        if height_over_ground(lowest, Line(deck.points[:, ::2]), deck.points[:, 1])[0] <= HEIGHT_SHARES[0] * limit:
            break
    return deck


def _ground_of(place: Footing) -> Area:
    return Area(polygon=shapely.get_coordinates(shapely.Polygon(place.outline).simplify(0.2)).tolist())


def _landings(road: Road) -> np.ndarray:
    return np.array(road.landings, dtype=np.int64).reshape(-1, 2)


def _terminal(end: End, key: str, base: Heightfield, roads: Sequence[Road], config: Linking) -> Terminal:
    width = config.search.pieces.deck.width
    if not isinstance(end, Footing):
        return Terminal(key, _clear_of(_ends_on(end, base, config), roads, width), elbow=width)
    # Other roads may have taken all its gates.
    nodes = np.reshape([gate.lead[-1] for gate in end.gates], (-1, 3))
    leading = _ends_on([road for road in roads if (road.points[[0, -1], None] == nodes).all(2).any()], base, config)
    leading = replace(leading, price=leading.price + BY_ROAD + np.linalg.norm(leading.at - end.at, axis=1))
    gates = gate_ends(end.gates, base)
    return Terminal(f"places.{end.id}", _clear_of(gates + leading, roads, width), _ground_of(end), elbow=width)


def _ends_on(roads: Sequence[Road], base: Heightfield, config: Linking) -> Ends:
    ends, rules = Ends.of([]), config.search.pieces.rules
    for road in roads:
        if road.road_class != DECK:
            ends += road_ends(road, base)
        for span in road.spans if road.road_class == DECK else ():
            built = road.part(span.first, span.last)
            ends += deck_ends(built.points, _landings(built), road.width, rules, np.zeros(len(built.points)))
    return ends


def _clear_of(ends: Ends, roads: Sequence[Road], width: float) -> Ends:
    """Those that no road has taken or comes too near. An end on a deck is as near to that as it must be."""
    free = np.ones(len(ends.index), dtype=bool)
    at = shapely.points(ends.at[:, ::2])
    on_edge = np.array([len(approach) == 1 for approach in ends.approaches], dtype=bool)
    for road in (road for road in roads if road.place is None):
        near = shapely.dwithin(shapely.LineString(road.points[:, ::2]), at, (road.width + width) / 2 + FORK)
        if road.road_class == DECK and on_edge.any():
            nodes = np.array([approach[0] for approach in ends.approaches[on_edge]])
            near[on_edge] &= ~(nodes[:, None] == road.points).all(axis=2).any(axis=1)
        free &= ~near
    return ends[free]
