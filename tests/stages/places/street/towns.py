"""Made terrains, and the town's stages run on them without a router."""

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import numpy as np
import xarray as xr

from pipeline import arguments
from pipeline.stages.deck.boxes import axes_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.city_ground import city_ground
from pipeline.stages.places.seeds.ends import way_start
from pipeline.stages.places.seeds.has_street import has_street
from pipeline.stages.places.seeds.results import WorldSite
from pipeline.stages.places.seeds.site import site
from pipeline.stages.places.seeds.town import Town as Plan
from pipeline.stages.places.seeds.town import plan_town, town_boxes
from pipeline.stages.places.street.heading import lowest_profile
from pipeline.stages.places.street.street import beside
from pipeline.stages.roads.way.land import Land


def terrain_of(height_at, side=600, cell=2.0, **attrs):
    metres = np.arange(0, side + cell / 2, cell)
    x, z = np.meshgrid(metres, metres)
    height = np.broadcast_to(height_at(x, z), x.shape).astype(np.float32)
    return Heightfield(height, cell, **attrs)


def flat(**options):
    return terrain_of(lambda x, z: 10.0, **options)


def hill(x, z):
    """A cone 60 m high at (120, 120), on a plain at 10 m."""
    return 10 + np.maximum(60 - 0.6 * np.hypot(x - 120, z - 120), 0)


@cache
def config_of(stage, overrides):
    return arguments(stage, "town=auto", *overrides)


def run(stage, overrides, *inputs):
    return stage(*inputs, **config_of(stage, tuple(overrides)))


def ends_on(terrain, overrides):
    """The inputs that `site` and the survey share."""
    kept = run(city_ground, overrides, terrain)
    return terrain, run(has_street, overrides), kept, run(way_start, overrides, terrain, kept)


def site_on(terrain, *overrides):
    return run(site, overrides, *ends_on(terrain, overrides))


@dataclass
class Town:
    site: WorldSite
    street: np.ndarray
    plan: Plan
    boxes: xr.Dataset

    @property
    def buildings(self):
        return [vars(each) | {"footprint": each.footprint.tolist()} for each in self.plan.buildings]

    def along_and_left(self, point):
        dx, dz = self.site.street_heading
        x, _, z = point - self.street[0]
        return x * dx + z * dz, x * dz - z * dx


def town_on(terrain, *overrides, lead_in=None):
    """The street lies as low as it can. With street.headings=1 it runs straight on from the start."""
    placed = site_on(terrain, *overrides)
    plan, heading = placed.street, np.array(placed.street_heading or [0, 1])
    stations = np.linalg.norm(plan - plan[0], axis=1)
    ground = Land(terrain).ground(beside(plan[0], heading, stations[:, None], np.linspace(-2.5, 2.5, 6)))
    street = np.insert(plan, 1, lowest_profile(ground.max(axis=1) + 0.1, stations, 0.34), axis=1)
    before = np.insert(np.array(lead_in or [plan[0] - 10 * heading], dtype=float), 1, street[0, 1], axis=1)
    way = SimpleNamespace(points=np.vstack([before, street]), street=len(before))
    planned = run(plan_town, overrides, terrain, placed, way)
    return Town(placed, street, planned, run(town_boxes, overrides, planned))


def in_world(building, local):
    """Points given from the middle of a building's floor, with its door toward +z."""
    sin, cos = np.sin(building["yaw"]), np.cos(building["yaw"])
    return np.asarray(local) @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + building["at"]


def cast(boxes, origins, directions):
    """How far each ray goes before it meets a box, or infinity."""
    axes, half = axes_of(boxes["rotation"].values), boxes["size"].values / 2
    origins, directions = (np.reshape(rays, (-1, 3)) for rays in np.broadcast_arrays(origins, directions))
    start = np.einsum("bij,rbj->rbi", axes, origins[:, None] - boxes["center"].values)
    pace = np.einsum("bij,rj->rbi", axes, directions) + 1e-15
    one, other = (-half - start) / pace, (half - start) / pace
    enter, leave = np.minimum(one, other).max(axis=2), np.maximum(one, other).min(axis=2)
    return np.where((enter <= leave) & (leave >= 0), np.maximum(enter, 0), np.inf).min(axis=1)


def boxes_of(town, building, tag=None):
    mine = town.boxes["owner"].values == building["id"]
    return town.boxes.isel(box=mine & (town.boxes["tag"].values == tag) if tag else mine)
