"""What each tile of the navigation mesh is baked from: its dry ground, and all that is solid on it."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import InputError, Item, Range, stage
from pipeline.stages.export.godot.building_scenes import BuildingScenes, with_buildings_replaced
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.export.shapes import box_meshes, stand_ins
from pipeline.stages.export.sights import sights_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import water_at
from pipeline.stages.model.character import Character, CharacterConfig
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import Mesh, bounds_of
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.model.scene import Instances, Part, Path, Scene

WANTED = {"export.navmesh": True}
TILE = 256.0  # m
SAMPLED = 1.5  # m; coarser ground is subdivided, so that the mesh can follow a shore


@dataclass(frozen=True, eq=False)
class Patch:
    """The world round a tile. `faces` are solid triangles, (face, corner, 3)."""

    ground: Heightfield
    faces: np.ndarray
    trunks: tuple[Instances, ...]
    roads: tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class Source:
    """A tile's own geometry and no more, since it keys the bake. `height` is at `x` and `z`, and NaN in water."""

    x: np.ndarray
    z: np.ndarray
    height: np.ndarray
    faces: np.ndarray
    trunks: np.ndarray
    roads: tuple[Path, ...]

    @property
    def dry_ground(self) -> Heightfield:
        return Heightfield(self.height, self.x[1] - self.x[0], origin=(self.x[0], self.z[0]))


def margin_of(character: Character) -> float:
    """Metres outside a tile within which things shape its mesh."""
    return 2 * character.radius + 3.0


def corner_of(key: tuple[int, int]) -> np.ndarray:
    """The least (x, z) of the tile in a row and column."""
    return np.array(key[::-1]) * TILE


def touching(faces: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The faces whose bounds meet a rectangle of (x, z)."""
    xs, zs = np.ascontiguousarray(faces[:, :, ::2].T)
    return faces[(xs.max(0) >= low[0]) & (zs.max(0) >= low[1]) & (xs.min(0) <= high[0]) & (zs.min(0) <= high[1])]


def _faces(meshes: Iterable[Mesh]) -> np.ndarray:
    faces = [mesh.positions[mesh.triangles] for mesh in meshes]
    return np.concatenate([np.empty((0, 3, 3)), *faces], dtype=np.float32)


def solid_faces(part: Part) -> np.ndarray:
    own = [*box_meshes(part.boxes), *part.meshes] if part.solid else []
    copies = [mesh for each in part.instances if each.solid for mesh in box_meshes(stand_ins(each))]
    return _faces([*own, *part.colliders, *copies])


@stage(config="navigation", when=WANTED)
def navigation_tiles(
    ground: Heightfield,
    scene: Scene,
    building_scenes: BuildingScenes,
    scatter: Scatter,
    species: dict[str, Species],
    *,
    character: CharacterConfig,
    reach: Annotated[float | None, Range(ge=0)],
    max_tiles: Annotated[int, Range(ge=1)],
) -> list[Item[Patch]]:
    keys = _keys(ground, scene, reach)
    if len(keys) > max_tiles:
        raise InputError(
            f"export.navmesh: the world is {len(keys):,} tiles of {TILE:g} m; the limit, navigation.max_tiles, is "
            f"{max_tiles:,}. Give navigation.reach, to bake only so many metres from roads and places."
        )
    parts = with_buildings_replaced(scene.parts, building_scenes, OwnArt(), walled_only=True)
    solids = [faces for part in parts if len(faces := solid_faces(part))]
    bounds = np.array([bounds_of(each.reshape(-1, 3)) for each in solids]).reshape(-1, 2, 3)[..., ::2]
    standing, margin, items = scatter.where(scatter.solid), margin_of(character), []
    for row, col in keys:
        low = corner_of((row, col)) - margin
        high = low + TILE + 2 * margin
        near = np.flatnonzero(((bounds[:, 1] >= low) & (bounds[:, 0] <= high)).all(axis=1))
        faces = np.concatenate([_faces([]), *(touching(solids[index], low, high) for index in near)])
        trunks = _trunks(standing, species, low, high, character)
        roads = _stretches(scene.roads, low, high)
        around = [key for key in itertools.product(range(row - 1, row + 2), range(col - 1, col + 2)) if key in keys]
        patch = Patch(ground.around(low, high, margin=1), faces, trunks, roads)
        items.append(Item((row, col), patch, needs={"navigation_surface": around}))
    return items


def _keys(ground: Heightfield, scene: Scene, reach: float | None) -> dict[tuple[int, int], None]:
    cols, rows = np.ceil(ground.extent / TILE).astype(int).tolist()
    if reach is None:
        return dict.fromkeys(itertools.product(range(rows), range(cols)))
    import shapely

    lines = [shapely.LineString(path.points[:, ::2]) for path in scene.paths]
    sites = [shapely.MultiPoint(sight.points[:, ::2]).envelope for sight in sights_of(scene)]
    z, x = np.indices((rows, cols)).reshape(2, -1) * TILE
    near = shapely.STRtree([*lines, *sites]).query(shapely.box(x, z, x + TILE, z + TILE), "dwithin", reach)[0]
    return dict.fromkeys(divmod(index, cols) for index in np.unique(near).tolist())


def _trunks(
    standing: Scatter, species: dict[str, Species], low: np.ndarray, high: np.ndarray, character: Character
) -> tuple[Instances, ...]:
    """Each is made too tall to pass for a step, and wider by what Recast may cut off a corner."""
    trunks = []
    for name in standing.layers:
        own, (across, tall, deep) = standing.of(name), species[name].trunk
        reach = (own.scale * (across + deep))[:, None]
        if len(own := own.where(((own.at[:, ::2] + reach >= low) & (own.at[:, ::2] - reach <= high)).all(axis=1))):
            size = across + character.radius / 2, tall + character.height, deep + character.radius / 2
            trunks.append(own.copies(name, solid=size))
    return tuple(trunks)


def _stretches(roads: Iterable[Path], low: np.ndarray, high: np.ndarray) -> tuple[Path, ...]:
    """Of each road, from its first piece that reaches a rectangle to its last. A far edit may rename it."""
    found = []
    for road in roads:
        ends = Polyline(road.points).plan
        least, most = np.minimum(ends[:-1], ends[1:]), np.maximum(ends[:-1], ends[1:])
        inside = (most + road.width / 2 >= low) & (least - road.width / 2 <= high)
        if len(pieces := np.flatnonzero(inside.all(axis=1))):
            found.append(Path("", road.points[pieces[0] : pieces[-1] + 2], road.width))
    return tuple(found)


@stage(over="navigation_tiles", when=WANTED)
def navigation_source(*, item: Patch) -> Source:
    ground = item.ground
    splits = math.ceil(ground.cell / SAMPLED)
    x, z = (np.linspace(along[0], along[-1], (len(along) - 1) * splits + 1) for along in ground.coordinates().values())
    height = np.where(water_at(ground, x, z[:, None]), np.nan, ground_at(ground, x, z[:, None]))
    trunks = _faces(mesh for each in item.trunks for mesh in box_meshes(stand_ins(each)))
    return Source(x, z, height.astype(np.float32), item.faces, trunks, item.roads)
