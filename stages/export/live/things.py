"""What can be selected and dragged in a built world."""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline import Item, World
from pipeline.stages.export.live.picking import Ray, ground_hit
from pipeline.stages.export.live.tuning import Config
from pipeline.stages.export.sights import Sight, sights_of
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.place import Site
from pipeline.stages.model.scene import Scene

GRIP = 0.011  # a grip's radius, as a share of its distance from the eye
ROOF = 2.0  # m over its walls to which a building can be clicked
OVER_ROOFS = 13.0  # m by which the grip of a place with buildings floats
SEEDS_KEYS = {"Start": "start", "Town": "town.at", "City": "city.at"}


@dataclass(frozen=True)
class Thing:
    """A `via` is a road's point and a `corner` an area's, by `index`. A `front` turns its building.

    The seeds' start, town and city are each a `seed`, whose id is its key.
    """

    kind: Literal["place", "road", "via", "building", "front", "area", "corner", "seed"]
    id: str
    index: int = 0

    @property
    def whole(self) -> Thing:
        kinds: dict[str, Any] = {"via": "road", "front": "building", "corner": "area"}
        return Thing(kinds.get(self.kind, self.kind), self.id)


@dataclass(frozen=True)
class _Sites:
    items: tuple[Item[Site], ...] = ()


@dataclass(frozen=True, eq=False)
class Things:
    """`config` is the one that was built, and `sites` the places that `places=auto` chose."""

    scene: Scene
    ground: Heightfield
    config: Config
    pinned: frozenset[str] = frozenset()
    sites: tuple[Site, ...] = field(default=())

    @classmethod
    def of(cls, world: World, scene: Scene, ground: Heightfield) -> Things:
        chosen = world.read("places", _Sites).items if world.config["places"] == "auto" else ()
        sites = tuple(each.value for each in chosen if each.value)
        return cls(scene, ground, world.config, frozenset(world.read("pinned", Pins).ids), sites)

    @functools.cached_property
    def places(self) -> dict[str, Sight]:
        return {} if self.config["places"] is None else {each.id: each for each in sights_of(self.scene)}

    @functools.cached_property
    def buildings(self) -> dict[str, dict[str, Any]]:
        return {each["id"]: each for place in self.places.values() for each in place.buildings}

    @functools.cached_property
    def roads(self) -> dict[str, list[Any]]:
        """The pieces of each road between places, by its id in the config. Its own come before those that it shares."""
        own, shared = defaultdict(list), defaultdict(list)
        for road in self.scene.roads if self.places else ():
            if not road.metadata.get("place"):
                # Each piece after a road's first has its position added to the id.
                name = road.name if road.name in self.config["roads"] else re.sub(r"_\d+_\d+$", "", road.name)
                own[name].append(road)
                for other in set(road.metadata.get("serves", ())) - {name}:
                    shared[other].append(road)
        return {name: own.get(name, []) + shared[name] for name in (*own, *shared)}

    @functools.cached_property
    def areas(self) -> list[shapely.Geometry]:
        return [Area(**each).shape for each in self.config["route"]["keep_out"]]

    def on_ground(self, plan: ArrayLike, lift: float = 0.0) -> np.ndarray:
        """(x, y, z) for each (x, z)."""
        x, z = np.reshape(plan, (-1, 2)).astype(float).T
        sea = -np.inf if self.ground.sea_level is None else self.ground.sea_level
        return np.column_stack([x, np.maximum(ground_at(self.ground, x, z), sea) + lift, z])

    def grips(self, config: Config, selected: Thing | None) -> dict[Thing, np.ndarray]:
        """Where each stands by `config`, which may be newer than the world, so that a grip stays where it is put."""
        grips = self._place_grips(config) if config["places"] is not None else self._seed_grips()
        match selected and selected.whole:
            case Thing("road", name):
                points = self.on_ground(points_in(config["roads"].get(name, {}).get("via")), 1.0)
                grips |= {Thing("via", name, index): at for index, at in enumerate(points)}
            case Thing("area", number) if int(number) < len(areas := config["route"]["keep_out"]):
                area = areas[int(number)]
                points = self.on_ground(points_in(area.get("polygon") or [area.get("center")]))
                grips |= {Thing("corner", number, index): at for index, at in enumerate(points)}
            case Thing("building", name) if building := self.buildings.get(name):
                at, yaw, (_, walls, deep) = np.array(building["at"]), building["yaw"], building["size"]
                ahead = deep / 2 + 4
                grips[Thing("building", name)] = np.add(at, [0, walls + 2 * ROOF, 0])
                grips[Thing("front", name)] = np.add(at, [ahead * np.sin(yaw), walls, ahead * np.cos(yaw)])
        return {thing: at for thing, at in grips.items() if np.isfinite(at).all()}

    def _place_grips(self, config: Config) -> dict[Thing, np.ndarray]:
        lifts = {name: OVER_ROOFS * bool(place.buildings) for name, place in self.places.items()}
        grips = {Thing("place", name): np.add(place.at, [0, lifts[name], 0]) for name, place in self.places.items()}
        if isinstance(places := config["places"], dict):
            built = self.config["places"] if isinstance(self.config["places"], dict) else {}
            grips = {thing: at for thing, at in grips.items() if thing.id in places}
            for name, keys in places.items():
                if keys != built.get(name) and len(at := points_in([keys.get("at")])):
                    grips[Thing("place", name)] = self.on_ground(at, lifts.get(name, 0.0))[0]
        return grips

    def _seed_grips(self) -> dict[Thing, np.ndarray]:
        if "way" not in (sections := self.scene.sections):
            return {}
        grips = {Thing("seed", SEEDS_KEYS[each.id]): each.at for each in sights_of(self.scene)}
        return grips | {Thing("seed", "town.at"): np.array(sections["way"]["points"][sections["way"]["street"]])}

    def outlines(self, thing: Thing) -> list[np.ndarray]:
        """Lines of (x, y, z) that mark it out."""
        match thing.whole:
            case Thing("road", name):
                return [road.points for road in self.roads.get(name, ())]
            case Thing("place", name) if name in self._outlines:
                return [self.draped(shapely.Polygon(self._outlines[name]))]
            case Thing("area", number) if int(number) < len(self.areas):
                return [self.draped(each) for each in shapely.get_parts(self.areas[int(number)]) if each.area]
            case Thing("building", name) if building := self.buildings.get(name):
                ring = np.array(shapely.Polygon(building["footprint"]).buffer(0.7, join_style="mitre").exterior.coords)
                return [np.insert(ring, 1, building["at"][1] + high, axis=1) for high in (0.0, building["size"][1])]
        return []

    def draped(self, shape: shapely.Geometry) -> np.ndarray:
        line = getattr(shape, "exterior", shape)
        return self.on_ground(shapely.get_coordinates(line.segmentize(max(line.length / 400, 2.0))))

    def under(self, ray: Ray, grips: Mapping[Thing, np.ndarray]) -> Thing | None:
        """What a click means: a grip, a building, a road, a place or an area, in that order."""
        if grips and (miss := ray.miss(list(grips.values()))).min() < 1.3 * GRIP:
            return list(grips)[miss.argmin()]
        hit = ground_hit(self.ground, ray.origin, ray.direction)
        far = np.linalg.norm(self.on_ground(hit)[0] - ray.origin) if hit else np.inf
        found: list[tuple[float, Thing]] = []
        for name, building in self.buildings.items():
            floor, walls = building["at"][1], building["size"][1]
            if shapely.LineString(ray.at_heights([floor, floor + walls + ROOF])).intersects(
                shapely.Polygon(building["footprint"])
            ):
                found.append((float(np.linalg.norm(building["at"] - ray.origin)), Thing("building", name)))
        if found and (nearest := min(found, key=lambda each: each[0]))[0] < far + 20:
            return nearest[1]
        if not hit:
            return None
        point = shapely.Point(hit)
        gaps = {
            name: min(point.distance(shapely.LineString(each.points[:, ::2])) - each.width / 2 for each in pieces)
            for name, pieces in self.roads.items()
        }
        if gaps and gaps[name := min(gaps, key=gaps.__getitem__)] < 1.5 * GRIP * far:
            return Thing("road", name)
        inside = [Thing("place", name) for name, each in self._outlines.items() if point.within(shapely.Polygon(each))]
        inside += [Thing("area", str(number)) for number, area in enumerate(self.areas) if area.contains(point)]
        return inside[0] if inside else None

    @functools.cached_property
    def _outlines(self) -> dict[str, np.ndarray]:
        outlines = {part.metadata.get("id"): part.outline for part in self.scene.layer("places")}
        return {name: outline for name in self.places if (outline := outlines.get(name)) is not None}


def points_in(value: Any) -> np.ndarray:
    """A config's list of [x, z]. Empty where it has none, or has words such as `auto` or ${...}."""
    try:
        return np.array(value or [], float).reshape(-1, 2)
    except TypeError, ValueError:
        return np.empty((0, 2))
