"""The rules of villages, measured on the exported buildings, what collides, and the finished ground.

Nothing here is shared with the code that lays villages out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import shapely

from pipeline import Item, Key, stage
from pipeline.stages.checks.passage import Obstacles
from pipeline.stages.geometry.areas import KeepOut, shape_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import dry_at, water_at
from pipeline.stages.model.character import Character, CharacterConfig
from pipeline.stages.model.finding import Finding, Findings, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Path, Scene

FIX = "Change the village's seed or at, or this building's own keys under buildings."
FLOOR = Rule("floor", "the ground stands {} through a floor", FIX)
FOOTING = Rule("footing", "a floor stands {} over the ground under it", FIX)
REACH = Rule("door to street", "a door is {} from the nearest street", FIX)
APRON = Rule("apron", "the ground stands {} through the way to a door", FIX)
STEP = Rule("step", "the way into a building has a step of {}", FIX)
DOORWAY = Rule("way in", "the way into a building passes within {} of something solid", FIX)
OVERLAP = Rule("overlap", "{} of a building lie in another or on a road", FIX, "m²")
ROOM = Rule("room", "{} of a building's rectangle lie outside its footprint", FIX, "m²")
SITED = Rule("dry and free", "{} of a building stand in water or on ground to keep out of", FIX, "%")
BLOCKED = Rule("clear street", "something solid stands {} into a street", "Change the village's seed or at.")
LIP = Rule("paving", "paving stands {} over the middle of a street", "Change the village's seed or at.")

SPACING = 0.5  # m between the samples of a floor
STRIDE = 0.05  # m between those of a way in
STOCK_STEP = 0.1  # m; the most that a stock character climbs
SLIVER = 0.1  # m² that rounding may leave
MARGIN = 8  # samples of land round a village


@dataclass(frozen=True, eq=False)
class Village:
    """Its entries in markers.json, its streets and the roads that come near, and the land round it."""

    buildings: list[dict[str, Any]]
    roads: list[Path]
    terrain: Heightfield
    ground: Heightfield


@stage
def villages_to_check(watered: Heightfield, ground: Heightfield, scene: Scene) -> list[Item[Village]]:
    """An item a village, so that an edit elsewhere checks none again."""
    roads, items = scene.roads, []
    reaches = shapely.STRtree([shapely.LineString(road.points[:, ::2]).envelope.buffer(road.width) for road in roads])
    for name in (part.metadata["id"] for part in scene.layer("villages")):
        buildings = [each for each in scene.sections.get("buildings", ()) if each["place"] == name]
        streets = [road.points[:, ::2] for road in roads if road.metadata.get("place") == name]
        plan = np.vstack([*streets, *(each["footprint"] for each in buildings)])
        low, high = plan.min(axis=0), plan.max(axis=0)
        near = [_stretch(roads[index], low, high) for index in sorted(reaches.query(shapely.box(*low, *high)))]
        near = [road for road in near if len(road.points)]
        land = (each.around(low, high, margin=MARGIN) for each in (watered, ground))
        items.append(Item(name, Village(buildings, near, *land), {"place_parts": [name]}))
    return items


@stage(name="villages_to_check", when={"places": None})
def no_villages() -> list[Item[Village]]:
    return []


def _stretch(road: Path, low: np.ndarray, high: np.ndarray) -> Path:
    """As much of a road as may touch the box, with nothing that a junction further off would change."""
    first, second = road.points[:-1, ::2], road.points[1:, ::2]
    near = (np.maximum(first, second) + road.width >= low) & (np.minimum(first, second) - road.width <= high)
    pieces = np.flatnonzero(near.all(axis=1))
    points = road.points[pieces[0] : pieces[-1] + 2] if len(pieces) else road.points[:0]
    return Path("", points, road.width, {"place": road.metadata.get("place")})


@stage(over="villages_to_check", joins="findings")
def village_findings(
    place_parts: dict[str, Scene],
    *,
    key: str,
    item: Village,
    character: CharacterConfig,
    keep_out: KeepOut,
    reach: Annotated[float, Key("village.door_reach")],
    footing: Annotated[float, Key("village.max_footing")],
) -> Findings:
    streets = [road for road in item.roads if road.metadata["place"] == key]
    obstacles = Obstacles.of([mesh for part in place_parts[key].layer("villages") for mesh in part.colliders])
    found = [
        *check_floors(item.buildings, item.terrain, item.ground, shape_of(keep_out), footing),
        *check_plans(item.buildings, item.roads),
        *check_ways_in(item.buildings, streets, obstacles, item.ground, character, reach),
    ]
    closest = {each.rule.name: each for each in sorted(found, key=lambda each: -each.margin)}
    findings = [each for each in found if each.broken or each is closest[each.rule.name]]
    findings += [replace(each, on=key) for each in check_streets(streets, obstacles, character)]
    return Findings(tuple(findings))


def _on(building: Mapping[str, Any], findings: list[Finding]) -> list[Finding]:
    return [replace(each, on=building["id"]) for each in findings]


def _at_most(rule: Rule, limit: float, value: float, building: Mapping[str, Any]) -> list[Finding]:
    return _on(building, rule.at_most(limit, np.array([value]), np.array([building["at"]])))


def check_floors(
    buildings: Sequence[Mapping[str, Any]],
    terrain: Heightfield,
    ground: Heightfield,
    keep_out: shapely.Geometry,
    footing: float,
) -> list[Finding]:
    findings = []
    for building in buildings:
        shape, floor = shapely.Polygon(building["footprint"]), building["at"][1]
        west, north, east, south = np.round(np.array(shape.bounds) / SPACING) * SPACING
        x, z = np.mgrid[west : east + SPACING : SPACING, north : south + SPACING : SPACING].reshape(2, -1)
        inside = shapely.contains_xy(shape, x, z)
        x, z = np.r_[np.c_[x, z][inside], shapely.get_coordinates(shape.segmentize(SPACING / 2))].T
        over, places = ground_at(ground, x, z) - floor, np.c_[x, np.full(len(x), floor), z]
        barred = water_at(terrain, x, z) | ~dry_at(terrain, x, z) | shapely.intersects_xy(keep_out, x, z)
        findings += _on(building, FLOOR.at_most(0.0, over, places) + FOOTING.at_most(footing, -over, places))
        findings += _at_most(SITED, 0.0, 100 * barred.mean(), building)
    return findings


def check_plans(buildings: Sequence[Mapping[str, Any]], roads: Sequence[Path]) -> list[Finding]:
    shapes = [shapely.Polygon(building["footprint"]) for building in buildings]
    lines = [shapely.LineString(np.asarray(road.points)[:, ::2]) for road in roads]
    everything = shapely.STRtree(shapes)
    near = [
        (line, road.width)
        for line, road in zip(lines, roads, strict=True)
        if len(everything.query(line, "dwithin", road.width))
    ]
    others = shapely.STRtree([*shapes, *(line.buffer(width / 2, cap_style="flat") for line, width in near)])
    findings = []
    for index, (building, shape) in enumerate(zip(buildings, shapes, strict=True)):
        touched = others.geometries[[other for other in others.query(shape, "intersects") if other != index]]
        findings += _at_most(
            OVERLAP, SLIVER, shapely.area(shapely.intersection(shape, touched)).max(initial=0), building
        )
        sin, cos = np.sin(building["yaw"]), np.cos(building["yaw"])
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * np.array(building["size"])[::2] / 2
        room = shapely.Polygon(np.array(building["at"])[::2] + corners @ [[cos, -sin], [sin, cos]])
        findings += _at_most(ROOM, 0.0, room.difference(shape).area, building)
    return findings


def check_ways_in(
    buildings: Sequence[Mapping[str, Any]],
    streets: Sequence[Path],
    obstacles: Obstacles,
    ground: Heightfield,
    character: Character,
    reach: float,
) -> list[Finding]:
    """From the nearest street's centre line to `apron`, to `door`, and to `at`."""
    lines = [Polyline(np.asarray(street.points)) for street in streets]
    plans = np.array([shapely.LineString(line.plan) for line in lines])
    climb = STRIDE * np.tan(np.radians(character.slope_limit))
    findings = []
    for building in buildings:
        apron, door, at = (np.array(building[name]) for name in ("apron", "door", "at"))
        findings += _at_most(REACH, reach, shapely.distance(plans, shapely.Point(door[::2])).min(), building)
        street = lines[shapely.distance(plans, shapely.Point(apron[::2])).argmin()]
        way = Polyline(np.array([street.at(street.station_of(apron[::2])), apron, door, at]))
        stations = way.even_stations(STRIDE)
        path, near = way.at(stations), obstacles.near(way.points, character.radius + 0.5, character.height)
        # The street's own surface is no part of the village's.
        path[:, 1] = np.fmax(near.underfoot(path), np.where(stations <= way.stations[1], path[:, 1], np.nan))
        steps = np.nan_to_num(np.abs(np.diff(path[:, 1])), nan=np.inf)
        through = ground_at(ground, path[:, 0], path[:, 2]) - path[:, 1]
        path = np.where(np.isnan(path), way.at(stations), path)
        findings += _on(
            building,
            STEP.at_most(STOCK_STEP, np.where(steps > climb, steps, 0), path)
            + APRON.at_most(0.0, np.nan_to_num(through), path)
            + DOORWAY.at_least(
                character.radius, near.clearance(path[::2], character.radius, character.height), path[::2]
            ),
        )
    return findings


def check_streets(streets: Sequence[Path], obstacles: Obstacles, character: Character) -> list[Finding]:
    depths, lips, places = [], [], []
    for street in streets:
        line = Polyline(np.asarray(street.points))
        path = line.at(line.even_stations(1.0))
        for stretch in np.array_split(path, len(path) // 12 + 1):
            near = obstacles.near(stretch, street.width / 2, character.height)
            depths.append(street.width / 2 - near.clearance(stretch, 2 * character.radius, character.height))
            lips.append(np.nan_to_num(near.underfoot(stretch) - stretch[:, 1], nan=-1.0))
            places.append(stretch)
    at = np.concatenate(places)
    return BLOCKED.at_most(0.0, np.concatenate(depths), at) + LIP.at_most(STOCK_STEP, np.concatenate(lips), at)
