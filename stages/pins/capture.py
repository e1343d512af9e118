"""Pins for the places and roads of a built world."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import shapely

from pipeline import Item, World
from pipeline.stages.geometry.sounding import with_soundings
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import KeptWay, PlacePin, RoadPin, Stretch
from pipeline.stages.model.place import Footing, Place
from pipeline.stages.model.road import DECK
from pipeline.stages.places.sites import Sites
from pipeline.stages.roads.network.ways import Laid, Link, Way, point_ids


@dataclass(frozen=True)
class Links:
    items: tuple[Item[Link], ...]


def place_pins(world: World) -> dict[str, PlacePin]:
    places: Any = world.read("place", Place)
    given, pins = world.config["places"], {}
    for site in (item.value for item in world.read("places", Sites).items if item.value):
        sought: Any = "auto" if given == "auto" else given[site.id].get("at", "auto")
        pins[site.id] = PlacePin(
            asked=False,
            kind=site.kind,
            sought=(float(sought[0]), float(sought[1])) if isinstance(sought, list) else sought,
            at=site.at,
            seed=site.seed,
            room=site.room,
            buildings=len(kept.buildings) if (kept := places[site.id].plan.village) else site.buildings,
            plan=places[site.id].plan,
            size=site.options.get("size"),
        )
    return pins


def road_pins(world: World) -> tuple[dict[str, RoadPin], dict[str, str]]:
    """The roads that were laid, and why each of the others that were wanted is not."""
    terrain = world.read("watered", Heightfield)
    footings: Any = world.read("footing", Footing)
    laid: Any = world.read("link", Laid)
    links = [item.value for item in world.read("links", Links).items if item.value]
    ends = np.array([point_ids(way.points[end]) for each in laid.values() for way in each.ways for end in (0, -1)])
    pins = {}
    for link in (link for link in links if len(laid[link.id].route)):
        own = laid[link.id]
        roads = sorted({*own.uses, *(end for end in link.ends if end in laid), *_spanned(own, laid)})
        # A deck may meet another where that one ends.
        beyond = (name for end in link.ends if end in laid and own.road_class == DECK for name in laid[end].places)
        places = sorted({*own.places, *beyond, *(end for end in link.ends if end in footings)})
        # Its own ways come last, so that they win where a junction is on two.
        ways = [(number, way) for name in (*roads, own.id) for number, way in enumerate(laid[name].ways)]
        inner = np.vstack([np.zeros((0, 3)), *(way.points[1:-1] for way in own.ways)])
        pins[link.id] = RoadPin(
            asked=False,
            named=own.named,
            from_=link.ends[0],
            to=link.ends[1],
            class_=own.road_class,
            needs=(*(f"places.{name}" for name in places), *(f"roads.{name}" for name in roads)),
            route=tuple(_steps(own.route, ways, {name: footings[name] for name in places})),
            ways=tuple(_kept(terrain, way) for way in own.ways),
            junctions=tuple(map(tuple, inner[np.isin(point_ids(inner), ends), ::2].tolist())),
            seed=link.pin.seed if link.pin else world.config["roads"].get(link.id, {}).get("seed"),
            width=own.ways[0].width if own.road_class == DECK else None,
        )
    return pins, {name: each.stopped.why for name, each in laid.items() if each.stopped}


def _kept(terrain: Heightfield, way: Way) -> KeptWay:
    bridges = tuple((span.first, span.last) for span in way.spans)
    return KeptWay(with_soundings(terrain, way.points), bridges, way.landings)


def _spanned(own: Laid, laid: Mapping[str, Laid]) -> Iterator[str]:
    """The roads that a deck passes over. No road can be laid under a deck that stands, so they are pinned with it."""
    if own.road_class == DECK:
        line = shapely.LineString(own.route[:, ::2])
        for other in (each for each in laid.values() if each.road_class != DECK):
            if any(line.crosses(shapely.LineString(way.points[:, ::2])) for way in other.ways):
                yield other.id


def _steps(route: np.ndarray, ways: list[tuple[int, Way]], places: Mapping[str, Footing]) -> Iterator[Stretch | str]:
    """The route as runs of the ways' points, and as the middles of places between them."""
    middles = {complex(place.at[0], place.at[2]): name for name, place in places.items()}
    spots = {
        spot: (way.link, number, index)
        for number, way in ways
        for index, spot in enumerate(point_ids(way.points).tolist())
    }
    for on_way, run in groupby(point_ids(route).tolist(), spots.__contains__):
        if on_way:
            yield from _stretches([spots[spot] for spot in run])
        else:
            yield from (middles[spot] for spot in run)


def _stretches(spots: list[tuple[str, int, int]]) -> list[Stretch]:
    found: list[Stretch] = []
    for road, way, index in spots:
        first = index
        if found and (found[-1].road, found[-1].way) == (road, way):
            last = found[-1]
            if abs(index - last.last) == 1 and abs(index - last.first) > abs(last.last - last.first):
                first = found.pop().first
        found.append(Stretch(road, way, first, index))
    return found
