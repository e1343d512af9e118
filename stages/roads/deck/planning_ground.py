"""The ground on which a level's deck is planned, which stands in for the ground that is yet to be dug."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import nearest_sample
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import Road

CELL = 2.0  # m between its samples
MOST_SAMPLES = 2048  # a side
VERGE = 2.0  # m beside a road that count as the road
CUT_REACH = 60.0  # m from a shape within which its cutting is made


def planning_ground(terrain: Heightfield) -> Heightfield:
    """The base ground, sampled so finely that the finished ground differs from it by little but its earthworks."""
    cell = max(CELL, float(terrain.extent.max()) / MOST_SAMPLES)
    if cell >= terrain.cell:
        return terrain
    x, z = (np.arange(math.floor(side / cell) + 1) * cell for side in terrain.extent)
    nearest = np.broadcast_arrays(*nearest_sample(terrain, x, z[:, None]))
    river, keep_out = (None if mask is None else mask[*nearest] for mask in (terrain.river, terrain.keep_out))
    return terrain.replaced(
        height=base_at(terrain, x, z[:, None]), cell=cell, river=river, keep_out=keep_out, landmarks=None
    )


def along_roads(ground: Heightfield, roads: Sequence[Road], rise: float, keep: np.ufunc) -> Heightfield:
    """Along each road, whichever `keep` chooses of the ground and a level `rise` over the road."""
    if not roads:
        return ground
    height = ground.height.copy()
    for road in roads:
        line, half = Polyline(road.points), road.width / 2 + max(VERGE, ground.cell / 2)
        stations = line.even_stations(ground.cell / 2)
        at, left = line.at(stations), line.headings[line.piece_at(stations)][:, ::-1] * [1, -1]
        across = np.linspace(-half, half, math.ceil(4 * half / ground.cell) + 1)[:, None, None]
        x, z = np.moveaxis(at[:, ::2] + across * left, -1, 0)
        with np.errstate(invalid="ignore"):
            keep.at(height, nearest_sample(ground, x, z), np.broadcast_to(at[:, 1] + rise, x.shape))
    return replace(ground, height=height)


def cut_round(
    ground: Heightfield, shape: shapely.Geometry, level: float, slope: float, deepest: float = np.inf
) -> Heightfield:
    """Cut down to `level` within the shape, and to a `slope` up from its edge, but by no more than `deepest`."""
    west, north, east, south = shape.buffer(min(deepest / slope, CUT_REACH)).bounds
    window = ground.around((west, north), (east, south))
    along = window.coordinates()
    away = shapely.distance(shape, shapely.points(*np.broadcast_arrays(along["x"], along["z"][:, None])))
    height = np.clip(level + slope * away, window.height - deepest, window.height)
    return ground.patched([window.replaced(height=height)])
