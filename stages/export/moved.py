"""Which places, roads and buildings a build has moved, and by how much."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pipeline import comparison
from pipeline.stages.geometry.polyline import Polyline

LEAST = 0.01  # m
MOST_LINES = 8  # of each kind

type Things = dict[str, Any]


@comparison("markers.json")
def what_moved(before: bytes, after: bytes) -> list[str]:
    old, new = json.loads(before), json.loads(after)
    lines = []
    for kind, things, change in (
        ("places", _places, _point_change),
        ("roads", _roads, _road_change),
        ("buildings", _buildings, _building_change),
    ):
        told = list(_changes(things(old), things(new), change))
        lines += told if len(told) <= MOST_LINES + 1 else [*told[:MOST_LINES], _the_rest(kind, told[MOST_LINES:])]
    return lines or ["no place, road or building moved"]


def _the_rest(kind: str, told: list[str]) -> str:
    added, removed = (sum(line.endswith(word) for line in told) for word in (" is new", " is gone"))
    return f"and {len(told)} more {kind}: {added} new, {removed} gone, {len(told) - added - removed} changed"


def _changes(old: Things, new: Things, change: Callable[[Any, Any], str]) -> Iterator[str]:
    yield from (f"{name} {told}" for name in new if name in old and (told := change(old[name], new[name])))
    yield from (f"{name} is new" for name in new if name not in old)
    yield from (f"{name} is gone" for name in old if name not in new)


def _places(markers: Things) -> Things:
    return {f"places.{place['name']}": place.get("at", place["center"]) for place in markers["places"]}


def _buildings(markers: Things) -> Things:
    return {f"buildings.{building['id']}": building for building in markers["buildings"]}


def _roads(markers: Things) -> Things:
    """The lines of each road as a user knows it: a named road whole, however junctions have cut it."""
    lines = defaultdict(list)
    for road in markers.get("roads", ()):
        named = [f"roads.{name}" for name in road.get("serves") or [road["id"]]]
        for name in [f"the street plan of {road['place']}"] if road.get("place") else named:
            lines[name].append(road["points"])
    return lines


def _point_change(old: list[float], new: list[float]) -> str:
    return f"moved {_metres(apart)}" if (apart := math.dist(old, new)) >= LEAST else ""


def _building_change(old: Things, new: Things) -> str:
    turn = abs(math.degrees(math.remainder(new["yaw"] - old["yaw"], math.tau)))
    changes = [_point_change(old["at"], new["at"]), f"turned {turn:.0f} degrees" * (turn >= 0.5)]
    changes += [f"has another {key}" for key in ("form", "sign") if old[key] != new[key]]
    return " and ".join(filter(None, changes))


def _road_change(old: list[Any], new: list[Any]) -> str:
    if old == new:
        return ""
    before, after = ([Polyline(np.array(points)) for points in lines] for lines in (old, new))
    apart = max(_furthest(before, after), _furthest(after, before))
    longer = sum(line.length for line in after) - sum(line.length for line in before)
    length = f", and is {_metres(abs(longer))} {'longer' if longer > 0 else 'shorter'}" * (abs(longer) >= 0.5)
    return f"moved by up to {_metres(apart)}{length}" if apart >= LEAST else ""


def _furthest(lines: list[Polyline], others: list[Polyline]) -> float:
    """The most that a point of `lines` lies from all the `others`."""
    kept = {tuple(point) for other in others for point in other.points.tolist()}
    points = np.reshape(
        [point for line in lines for point in line.points.tolist() if tuple(point) not in kept], (-1, 3)
    )
    if not len(points):
        return 0.0
    gaps = [np.linalg.norm(other.at(other.station_of(points[:, ::2])) - points, axis=1) for other in others]
    return float(np.min(gaps, axis=0).max())


def _metres(length: float) -> str:
    return f"{length:.2f} m" if length < 1 else f"{length:.1f} m" if length < 100 else f"{length:,.0f} m"
