"""Every cell's nearest street, and its lanes."""

import numpy as np
import xarray as xr
from scipy import ndimage

from pipeline import stage
from pipeline.stages.city.cells import ROAD, Cells, kind
from pipeline.stages.city.results import CityPlan
from pipeline.stages.city.stretches import ALONG_Z, lanes_a_side, measure

PLAN = ("row", "col")


@stage
def lanes(subdivide_city: CityPlan) -> xr.Dataset:
    return measure_lanes(subdivide_city.cells, subdivide_city.tile)


def measure_lanes(cells: Cells, tile: float) -> xr.Dataset:
    """Junctions and cells off the road take after the nearest plain street.

    Lane i's middle lies (i + 0.5) * `lane_width` to either side of `centre`, for each i under `count`.
    """
    streets = measure(cells)
    road = kind(cells) == ROAD
    known = streets.plain if streets.plain.any() else road
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    rows, cols = nearest.clip(0, out=nearest)
    direction, width = streets.direction[rows, cols], streets.width[rows, cols]
    middle = streets.first[rows, cols] + width / np.float32(2)
    centre = np.empty((*cells.shape, 2), np.float32)
    centre[..., 0] = np.where(direction == ALONG_Z, middle, cols.astype(np.float32) + 0.5)
    centre[..., 1] = np.where(direction == ALONG_Z, rows.astype(np.float32) + 0.5, middle)
    centre *= tile
    count = lanes_a_side(width)
    return xr.Dataset(
        {
            "direction": (PLAN, direction),
            "junction": (PLAN, road & ~streets.plain),
            "centre": ((*PLAN, "xz"), centre),
            "count": (PLAN, count * bool(road.any())),
            "lane_width": (PLAN, width * np.float32(tile / 2) / count),
        }
    )
