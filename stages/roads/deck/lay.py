"""A deck of a level, between any two of its places and roads."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pipeline import BuildError, InputError
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import nearest_sample
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, Road
from pipeline.stages.roads.deck.ends import Ends, Terminal, deck_ends, gate_ends, road_ends
from pipeline.stages.roads.deck.link import Linking, link
from pipeline.stages.roads.deck.pairing import Barred
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point
from pipeline.stages.water.masks import with_masks

CELL = 2.0  # m between the samples of the ground on which a deck is planned
MOST_SAMPLES = 2048  # a side
UNDERPASS = 3.8  # m from a road up to the underside of a deck
VERGE = 2.0  # m beside a road over which a deck keeps that height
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
    base = with_masks(_planning_ground(terrain))
    start, goal = (
        _terminal(end, key, base, roads, config)
        for end, key in zip(ends, (f"roads.{name}.from", f"roads.{name}.to"), strict=True)
    )
    own = [end.id for end in ends if isinstance(end, Footing)]
    barred = Barred(
        [_ground_of(place) for place in places if place.id not in own],
        [Line(road.points[:, ::2], _landings(road)) for road in roads if road.road_class == DECK],
    )
    raised = _over_roads(base, dug, UNDERPASS + config.search.pieces.deck.thickness)
    try:
        if start.ground is None or goal.ground is not None:
            return link(raised, name, start, goal, barred, config, via).road
        return link(raised, name, goal, start, barred, config, via[::-1]).road.reversed()
    except BuildError as error:
        told = str(error).replace("route.waypoints", f"roads.{name}.via").replace("town.at", "a place")
        kind = InputError if isinstance(error, InputError) else BuildError
        advice = f"Give roads.{name}.via or another class, move an end, or change grade or deck.width={width:g}."
        raise kind(f"roads.{name}: no deck joins its ends: {told}\n{advice}", error.files) from None


def _ground_of(place: Footing) -> Area:
    return Area(polygon=shapely.get_coordinates(shapely.Polygon(place.outline).simplify(0.2)).tolist())


def _landings(road: Road) -> np.ndarray:
    return np.array(road.landings, dtype=np.int64).reshape(-1, 2)


def _terminal(end: End, key: str, base: Heightfield, roads: Sequence[Road], config: Linking) -> Terminal:
    pieces = config.search.pieces
    if isinstance(end, Footing):
        ends = gate_ends([gate for gate in end.gates if DECK in gate.classes], base)
        return Terminal(f"places.{end.id}", _clear_of(ends, roads, pieces.deck.width), _ground_of(end))
    ends = Ends.of([])
    for road in end:
        if road.road_class != DECK:
            ends += road_ends(road, base)
        for span in road.spans if road.road_class == DECK else ():
            built = road.part(span.first, span.last)
            ends += deck_ends(built.points, _landings(built), road.width, pieces.rules, np.zeros(len(built.points)))
    return Terminal(key, _clear_of(ends, roads, pieces.deck.width))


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


def _planning_ground(terrain: Heightfield) -> Heightfield:
    """The base ground, sampled so finely that the finished ground differs from it by little but its earthworks."""
    cell = max(CELL, float(terrain.extent.max()) / MOST_SAMPLES)
    if cell >= terrain.cell:
        return terrain
    x, z = (np.arange(math.floor(side / cell) + 1) * cell for side in terrain.extent)
    nearest = np.broadcast_arrays(*nearest_sample(terrain, x, z[:, None]))
    river, keep_out = (None if mask is None else mask[*nearest] for mask in (terrain.river, terrain.keep_out))
    return terrain.replaced(
        height=base_at(terrain, x, z[:, None]), cell=cell, river=river, keep_out=keep_out, landmarks=None
    )


def _over_roads(ground: Heightfield, roads: Sequence[Road], rise: float) -> Heightfield:
    """The ground with a ridge along each road, so that a deck that clears the ground leaves the road its headroom."""
    if not roads:
        return ground
    height = ground.height.copy()
    for road in roads:
        line, half = Polyline(road.points), road.width / 2 + max(VERGE, ground.cell / 2)
        stations = line.even_stations(ground.cell / 2)
        at, left = line.at(stations), line.headings[line.piece_at(stations)][:, ::-1] * [1, -1]
        across = np.linspace(-half, half, math.ceil(4 * half / ground.cell) + 1)[:, None, None]
        x, z = np.moveaxis(at[:, ::2] + across * left, -1, 0)
        with np.errstate(invalid="ignore"):
            np.maximum.at(height, nearest_sample(ground, x, z), np.broadcast_to(at[:, 1] + rise, x.shape))
    return replace(ground, height=height)
