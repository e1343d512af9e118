"""Hand-made roads on made-up hills, and the ground's stages called one after another."""

import dataclasses
import itertools
from pathlib import Path

import numpy as np
import shapely
import yaml

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground import parts, paving, sites, stage
from pipeline.stages.ground.config import Sampling, Slopes, Structures
from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.road import Road, RoadClass, Span
from pipeline.stages.model.scene import Scene

CONF = Path(__file__).parents[3] / "conf"
KEYS = yaml.safe_load((CONF / "ground.yaml").read_text())["ground"]
CLASSES = {
    name: RoadClass(**keys)
    for name, keys in yaml.safe_load((CONF / "road_classes.yaml").read_text())["road_classes"].items()
}


def config(kind, **changes):
    return kind(**{field.name: (KEYS | changes)[field.name] for field in dataclasses.fields(kind)})


def hill(shape, side=200, cell=4.0, **fields):
    z, x = np.mgrid[0 : side + cell / 2 : cell, 0 : side + cell / 2 : cell]
    return Heightfield(shape(x, z) + 0 * x, cell, **fields)


def road(name, points, kind="road", start=None, end=None, bridges=(), **fields):
    """Straight from point to point, in steps of at most 2 m. Each bridge lies between two stations."""
    line = Polyline(np.array(points, float))
    steps = [np.linspace(a, b, int(np.ceil((b - a) / 2)) + 1)[1:] for a, b in itertools.pairwise(line.stations)]
    stations = np.concatenate([[0], *steps])
    spans = tuple(Span("bridge", *np.searchsorted(stations, ends).tolist()) for ends in bridges)
    ends = start or f"{name}_start", end or f"{name}_end"
    return Road(name, kind, CLASSES[kind].width, *ends, line.at(stations), spans, **fields)


def zigzag(kind, at, y, legs=3, leg=40.0, turn=0.0):
    """Legs along x at the class's steepest grade, joined by hairpins of its tightest radius, all turned about `at`."""
    radius, angles = CLASSES[kind].radius, np.linspace(0, np.pi, 13)
    plan = [[[0.0, 0.0]]]
    for number in range(legs):
        x, z, side = leg * (1 - number % 2), 2 * radius * number, 1 - 2 * (number % 2)
        bend = np.stack([x + side * radius * np.sin(angles), z + radius * (1 - np.cos(angles))], axis=1)
        plan.append(bend if number < legs - 1 else bend[:1])
    plan = np.concatenate(plan) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] + at
    return road(kind, np.insert(plan, 1, y + CLASSES[kind].max_grade * Polyline(plan).stations, axis=1), kind)


@dataclasses.dataclass
class Dug:
    """What the stages make of a terrain, roads and earthworks."""

    terrain: Heightfield
    roads: tuple = ()
    pads: tuple = ()
    beds: tuple = ()
    keys: dict = dataclasses.field(default_factory=dict)

    def __post_init__(self):
        terrain, sea_depth = self.terrain, KEYS["sea_depth"]
        sampling, slopes = config(Sampling, **self.keys), config(Slopes, **self.keys)
        self.level, self.earthworks = Level(roads=tuple(self.roads)), {"sketch": Earthworks(self.beds, self.pads)}
        self.pavings = {
            item.key: paving.paving(terrain, item=item.value, sampling=sampling, slopes=slopes, corner=KEYS["corner"])
            for item in paving.road_groups(self.level, classes=CLASSES)
        }
        site_works = sites.site_works(terrain, self.earthworks, sampling=sampling, slopes=slopes)
        self.works = stage.all_works(self.pavings, site_works)
        grid = stage.ground_grid(terrain, self.works, sampling=sampling)
        self.items = stage.ground_tiles(terrain, grid, self.works, stage.flat_sea(terrain), sea_depth=sea_depth)
        tiles = {
            item.key: stage.ground_tile(item=item.value, slopes=slopes, sea_depth=sea_depth) for item in self.items
        }
        self.ground = stage.ground(terrain, grid, tiles)

    def scene(self):
        sizes = config(Structures, **self.keys)
        scenes = [
            parts.road_parts({item.key: self.pavings[item.key]}, item=item.value, classes=CLASSES, sizes=sizes)
            for item in parts.road_settings(self.ground, self.pavings, self.works)
        ]
        scenes.append(parts.terrace_parts(self.ground, self.works, self.earthworks, sizes=sizes))
        scenes.append(parts.network_parts(self.level, classes=CLASSES))
        return Scene(tuple(part for scene in scenes for part in scene.parts))

    def over(self, points):
        """How far each point stands over the finished ground."""
        return points[..., 1] - ground_at(self.ground, points[..., 0], points[..., 2])


def surface(road, shares=None):
    """(station, share, xyz), every 20 cm along and across, square to each piece."""
    line = Polyline(road.points)
    stations = line.even_stations(0.2)
    shares = np.linspace(-1, 1, int(road.width / 0.2) + 1) if shares is None else np.array(shares)
    east, south = line.headings[line.piece_at(stations)].T
    right = np.stack([-south, 0 * east, east], axis=1)
    return line.at(stations)[:, None] + right[:, None] * (shares * road.width / 2)[:, None]


def triangles_of(parts, *materials):
    meshes = [mesh for part in parts for mesh in part.meshes if not materials or mesh.material in materials]
    return np.concatenate([np.empty((0, 3, 3)), *(mesh.positions[mesh.triangles] for mesh in meshes)])


def tops(triangles, points):
    """The highest face that looks up over each (x, y, z), in plan; -inf where there is none."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    triangles, normals = triangles[normals[:, 1] > 1e-7], normals[normals[:, 1] > 1e-7]
    flat = points.reshape(-1, 3)
    tree = shapely.STRtree(shapely.polygons(triangles[..., ::2]))
    point, face = tree.query(shapely.points(flat[:, ::2]), "dwithin", 1e-3)
    rise = ((triangles[face, 0] - flat[point]) * normals[face]).sum(axis=1) / normals[face, 1]
    found = np.full(len(flat), -np.inf)
    np.maximum.at(found, point, flat[point, 1] + np.minimum(rise, triangles[face, :, 1].max(axis=1) - flat[point, 1]))
    return found.reshape(points.shape[:-1])


def square(x, z, side):
    return np.array([[x, z], [x + side, z], [x + side, z + side], [x, z + side]], float)
