"""What each act of a designer does to a level's config. Each changes the config that it is given."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pipeline import BuildError
from pipeline.stages.export.live.things import Thing, Things, points_in

type Editable = dict[str, Any]
type Plan = Sequence[float] | np.ndarray

OWN_KEYS = ("kind", "at", "title", "seed")  # the keys that every kind of place reads


def point(at: Plan) -> list[float]:
    return [round(float(each), 1) for each in at]


def begin_level(config: Editable, places: Editable | str) -> None:
    config["places"], config["start"], config["town"]["at"], config["city"]["at"] = places, None, None, None


def places_in(config: Editable, things: Things) -> Editable:
    """Places that were chosen automatically are written out first, as they stand."""
    if config["places"] is None:
        begin_level(config, {})
    elif config["places"] == "auto":
        config["places"] = {
            site.id: {"kind": site.kind, "at": list(site.at)}
            | ({"buildings": site.buildings} if site.buildings else {})
            for site in things.sites
        }
    return config["places"]


def add_place(config: Editable, things: Things, kind: str, at: Plan) -> Thing:
    places = places_in(config, things)
    name = _free(config, (f"{kind}_{number}" for number in itertools.count(1)))
    places[name] = {"kind": kind, "at": point(at)}
    return Thing("place", name)


def add_road(config: Editable, things: Things, start: Thing, end: Thing, road_class: str) -> Thing:
    places_in(config, things)
    for each in (start, end):
        if each.kind == "road" and "from" not in config["roads"].get(each.id, {}):
            # Only a named road can be joined.
            config["roads"][each.id] = dict(zip(("from", "to"), _ends(config, each.id), strict=True)) | {
                "class": things.roads[each.id][0].metadata["class"],
                **config["roads"].get(each.id, {}),
            }
    stem = f"{start.id}_to_{end.id}"[:120]
    name = _free(config, itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2))))
    config["roads"][name] = {"from": start.id, "to": end.id, "class": road_class}
    return Thing("road", name)


def add_via(config: Editable, things: Things, road: str, at: Plan) -> Thing:
    """In the leg that it lengthens least."""
    via = config["roads"].setdefault(road, {}).setdefault("via", [])
    start, end = (_nearest_of(things, each, at) for each in _ends(config, road, things.places))
    legs = itertools.pairwise([start, *points_in(via), end])
    index = int(np.argmin([math.dist(a, at) + math.dist(at, b) - math.dist(a, b) for a, b in legs]))
    via.insert(index, point(at))
    return Thing("via", road, index)


def add_area(config: Editable, corners: Sequence[Plan]) -> Thing:
    areas = config["route"]["keep_out"]
    areas.append({"polygon": list(map(point, corners))})
    return Thing("area", str(len(areas) - 1))


def move(config: Editable, things: Things, thing: Thing, to: Plan) -> None:
    match thing:
        case Thing("place", name):
            keys_of(config, things, thing)["at"] = point(to)
            _drop_building_edits(config, things, name)
        case Thing("via", name, index):
            config["roads"][name]["via"][index] = point(to)
        case Thing("corner", number, index):
            area = config["route"]["keep_out"][int(number)]
            holder, key = (area["polygon"], index) if area.get("polygon") else (area, "center")
            holder[key] = point(to)
        case Thing("building"):
            keys_of(config, things, thing)["at"] = point(to)
        case Thing("front", name):
            east, south = np.subtract(to, things.buildings[name]["at"][::2])
            assign(config, things, thing, "yaw", round(math.atan2(east, south), 3))
        case Thing("seed", key):
            section, _, name = key.rpartition(".")
            (config[section] if section else config)[name] = point(to)


def assign(config: Editable, things: Things, thing: Thing, key: str, value: Any) -> None:
    keys = keys_of(config, things, thing)
    if key == "kind":
        for name in keys.keys() - OWN_KEYS:
            del keys[name]
    if thing.kind == "place" and key != "title":
        _drop_building_edits(config, things, thing.id)
    keys[key] = value


def reroll(config: Editable, things: Things, thing: Thing) -> None:
    seed = keys_of(config, things, thing).get("seed")
    assign(config, things, thing, "seed", seed + 1 if isinstance(seed, int) else 1)


def delete(config: Editable, things: Things, thing: Thing) -> None:
    """With the roads that end on it."""
    match thing:
        case Thing("place", name):
            places = places_in(config, things)
            _drop_roads_on(config, name)
            _drop_building_edits(config, things, name)
            del places[name]
            config["places"] = places or None
        case Thing("road", name):
            if name not in config["roads"]:
                raise BuildError(f"{name} joins two places that no other road does. Draw another, and it will go.")
            _drop_roads_on(config, name)
            config["roads"].pop(name, None)
        case Thing("via", name, index):
            del config["roads"][name]["via"][index]
        case Thing("area" | "corner", number):
            del config["route"]["keep_out"][int(number)]
        case Thing("building" | "front"):
            keys_of(config, things, thing)["removed"] = True


def keys_of(config: Editable, things: Things, thing: Thing) -> Editable:
    if thing.kind == "place":
        return places_in(config, things)[thing.id]
    return config[f"{thing.whole.kind}s"].setdefault(thing.id, {})


def _free(config: Editable, names: Iterable[str]) -> str:
    taken = {name.casefold() for name in (*config["places"], *config["roads"])}
    return next(name for name in names if name.casefold() not in taken)


def _ends(config: Editable, road: str, places: Iterable[str] = ()) -> tuple[str, str]:
    """A road that joins two places by itself is named after them."""
    if "from" in (keys := config["roads"].get(road, {})):
        return keys["from"], keys["to"]
    pairs = itertools.permutations(places or config["places"], 2)
    return next((pair for pair in pairs if road in ("-".join(pair), "-".join(pair) + "_")), ("", ""))


def _nearest_of(things: Things, end: str, at: Plan) -> np.ndarray:
    if end in things.places:
        return things.places[end].at[::2]
    points = np.concatenate([each.points[:, ::2] for each in things.roads.get(end, ())] or [np.array([at])])
    return points[np.linalg.norm(points - at, axis=1).argmin()]


def _drop_roads_on(config: Editable, end: str) -> None:
    for name in list(config["roads"]):
        if name in config["roads"] and end in _ends(config, name):
            del config["roads"][name]
            _drop_roads_on(config, name)


def _drop_building_edits(config: Editable, things: Things, place: str) -> None:
    """A place that is laid out afresh has other buildings."""
    for name in list(config["buildings"]):
        owners = [each for each in config["places"] if name.startswith(f"{each}_")]
        if things.buildings.get(name, {}).get("place", max(owners, key=len, default=None)) == place:
            del config["buildings"][name]
