"""The scene's named places, and the words for the whole, for the map, the report and the live view."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Area, Part, Scene

BUILT_IN = ("deck", "town", "city", "places", "buildings", "roads", "villages", "marks")


@dataclass(frozen=True, eq=False)
class Sight:
    """`points` are (x, y, z) that it reaches, and `buildings` its entries in markers.json."""

    id: str
    title: str
    kind: str
    at: np.ndarray
    points: np.ndarray
    buildings: tuple[dict[str, Any], ...] = ()


def sights_of(scene: Scene) -> list[Sight]:
    """A level's places, or the seeds' start, town and city."""
    sections, buildings = scene.sections, scene.sections.get("buildings", [])
    if "way" not in sections:
        return _places(scene)
    way = np.array(sections["way"]["points"])
    town = np.vstack([way[sections["way"]["street"] :], *(each["at"] for each in buildings)])
    sights = [
        Sight("Start", "Start", "start", way[0], way[:1]),
        Sight("Town", sections["town"]["name"], "street", way[-1], town, tuple(buildings)),
    ]
    if city := sections.get("city"):
        corners = city["origin"] + np.outer([0, city["tile"]], np.insert(city["size"], 1, 0))
        sights.append(Sight("City", "City", "city", corners.mean(axis=0), corners))
    return sights


def _places(scene: Scene) -> list[Sight]:
    buildings, streets = defaultdict(list), defaultdict(list)
    for building in scene.sections.get("buildings", ()):
        buildings[building.get("place")].append(building)
    for road in scene.roads:
        streets[road.metadata.get("place")].append(road.points)
    areas = [area for part in scene.layer("places") for area in part.areas if {"kind", "at"} <= area.metadata.keys()]
    return [_place(area, tuple(buildings[area.name]), streets[area.name]) for area in areas]


def _place(area: Area, own: tuple[dict[str, Any], ...], streets: list[np.ndarray]) -> Sight:
    at = np.array(area.metadata["at"], float)
    if own:
        corners = np.concatenate([each["footprint"] for each in own])
        floors = np.repeat([each["at"][1] for each in own], [len(each["footprint"]) for each in own])
        points = np.vstack([at, *streets, np.insert(corners.astype(float), 1, floors, axis=1)])
    else:
        points = np.insert(outline_of(area), 1, at[1], axis=1)
    return Sight(area.name, str(area.metadata.get("title", area.name)), area.metadata["kind"], at, points, own)


def outline_of(area: Area) -> np.ndarray:
    cos, sin = np.cos(area.yaw), np.sin(area.yaw)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * area.size[::2] / 2
    return corners @ [[cos, -sin], [sin, cos]] + area.center[::2]


def added_parts(scene: Scene) -> list[Part]:
    """Those whose markers, areas and labels no other drawing stands for."""
    return [
        part
        for part in scene.parts
        if part.layer not in BUILT_IN and (part.has_shapes or part.paths or part.areas or part.markers or part.labels)
    ]


def title_of(scene: Scene) -> str:
    """The name of the town, or of the place with most buildings."""
    sights = [sight for sight in sights_of(scene) if sight.kind != "start"]
    return max(sights, key=lambda sight: len(sight.buildings)).title if sights else "The world"


def summary_of(scene: Scene) -> str:
    if way := scene.sections.get("way"):
        points = np.array(way["points"])
        drop, hairpins = points[0, 1] - points[way["street"], 1], counted(len(way["landings"]), "hairpin")
        return (
            f"{Polyline(points).length:,.0f} m of way, {abs(drop):,.0f} m {'down' if drop >= 0 else 'up'}, {hairpins}"
        )
    length = sum(Polyline(road.points).length for road in scene.roads)
    buildings = len(scene.sections.get("buildings", ()))
    words = [counted(len(sights_of(scene)), "place"), f"{length:,.0f} m of road"]
    return ", ".join(words + [counted(buildings, "building")] * bool(buildings))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
