"""The navigation mesh as Godot loads it: a scene a tile, with one region for its roads and one for the rest."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pipeline import Files, Range, reused, stage
from pipeline.stages.export.godot.resource import Polygons, resource
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Scene
from pipeline.stages.export.navigation.bake import Baked
from pipeline.stages.export.navigation.drape import Floors, draped
from pipeline.stages.export.navigation.road_layer import Surface, cut_along, twice_area
from pipeline.stages.export.navigation.seams import GRID, TOUCH, islands_of, sewn
from pipeline.stages.export.navigation.source import TILE, WANTED, Source, corner_of
from pipeline.stages.model.character import CharacterConfig

FOLDER = "godot/world/navigation"
ANYWHERE, ROADS = 1, 2  # the bits of navigation layers 1 and 2
STOREY = 0.6  # of the character's height


@dataclass(frozen=True, eq=False)
class Floor:
    points: np.ndarray
    triangles: np.ndarray
    on_road: np.ndarray


def _name(key: tuple[int, int]) -> str:
    return f"Tile_{key[1]}_{key[0]}"


def _file(key: tuple[int, int]) -> str:
    return f"{FOLDER}/{_name(key).lower()}.tscn"


@stage(over="navigation_tiles", config="navigation", when=WANTED)
def navigation_surface(
    navigation_bake: Baked, navigation_source: Source, *, tolerance: Annotated[float, Range(ge=0.05, le=0.5)]
) -> Surface:
    floors = Floors(navigation_source.dry_ground, navigation_source.faces)
    return cut_along(draped(navigation_bake.faces, floors, tolerance), navigation_source.roads)


def floor_of(surfaces: dict[Any, Surface], key: tuple[int, int], storey: float, least_island: float) -> Floor:
    """A tile's surface, sewn to its neighbours', without the roofs and ledges that lead nowhere."""
    others = np.concatenate([np.empty((0, 3, 3)), *(each.faces for at, each in surfaces.items() if at != key)])
    others = others.reshape(-1, 3)
    # Of a neighbour, only the common rim matters.
    [floor] = reused(_floors, [(surfaces[key], others[_outward(others, key) < 2 * TOUCH], key)], storey, least_island)
    return floor


def _outward(points: np.ndarray, key: tuple[int, int]) -> np.ndarray:
    x, z = corner_of(key) + TILE / 2
    return np.maximum(np.abs(points[:, 0] - x), np.abs(points[:, 2] - z)) - TILE / 2


def _floors(
    tiles: list[tuple[Surface, np.ndarray, tuple[int, int]]], storey: float, least_island: float
) -> list[Floor]:
    return [_floor(*tile, storey, least_island) for tile in tiles]


def _floor(own: Surface, rim: np.ndarray, key: tuple[int, int], storey: float, least_island: float) -> Floor:
    points, triangles, origin = sewn(own.faces, rim, storey)
    island, on_road = islands_of(triangles), own.on_road[origin]
    leads_on = on_road | (_outward(points, key) > -GRID / 2)[triangles].any(axis=1)
    area = np.bincount(island, np.abs(twice_area(points[triangles])) / 2)
    kept = np.isin(island, island[leads_on]) | (area[island] >= least_island)
    return Floor(points, triangles[kept], on_road[kept])


@stage(target="godot", over="navigation_tiles", config="navigation", when=WANTED)
def navigation_tile_files(
    navigation_surface: dict[Any, Surface],
    *,
    key: tuple[int, int],
    character: CharacterConfig,
    off_road_cost: Annotated[float, Range(ge=1, le=1000)],
    least_island: Annotated[float, Range(ge=0)],
) -> Files:
    if not len(navigation_surface[key].faces):
        return {}
    floor = floor_of(navigation_surface, key, STOREY * character.height, least_island)
    scene = Scene(_file(key), _name(key))
    for name, chosen, layers, cost in (
        ("Ground", ~floor.on_road, ANYWHERE, off_road_cost),
        ("Roads", floor.on_road, ANYWHERE | ROADS, 1.0),
    ):
        if chosen.any():
            used, polygons = np.unique(floor.triangles[chosen], return_inverse=True)
            # Its cell size is left as Godot's default, which is the default map's, so that it joins any game's.
            mesh = {"vertices": floor.points[used], "polygons": Polygons(polygons.reshape(-1, 3))}
            mesh |= {"agent_radius": float(character.radius), "agent_height": float(character.height)}
            scene.node(
                name,
                "NavigationRegion3D",
                groups=[f"navigation_{name.lower()}"],
                navigation_mesh=scene.attach("NavigationMesh", f"{name.lower()}.res", resource("NavigationMesh", mesh)),
                use_edge_connections=False,
                navigation_layers=layers,
                travel_cost=float(cost),
            )
    return scene.files()


@stage(target="godot", when=WANTED)
def navigation_scene_file(navigation_surface: dict[Any, Surface]) -> Files:
    scene, index = Scene(f"{FOLDER}/navigation.tscn", "Navigation"), Index("navigation")
    for key in (key for key, surface in navigation_surface.items() if len(surface.faces)):
        scene.node(_name(key), instance=scene.path_to(_file(key)))
        index.add(_file(key), corner_of(key), corner_of(key) + TILE)
    return scene.files() | index.files()
