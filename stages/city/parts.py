"""The city as parts of a scene, in its own frame."""

import xarray as xr

from pipeline import stage
from pipeline.stages.city.results import CityPlan
from pipeline.stages.model.scene import Part, Scene

DISTRICT_CELLS = 256
"""A larger city is split, because Godot's time to load a body grows with the square of its shapes."""


@stage
def city_parts(subdivide_city: CityPlan, city_boxes: xr.Dataset) -> Scene:
    if max(subdivide_city.cells.shape) <= DISTRICT_CELLS:
        return Scene((Part("City", "city", city_boxes),))
    cols, rows = (city_boxes["center"].values[:, ::2] // (DISTRICT_CELLS * subdivide_city.tile)).astype(int).T
    return Scene(
        tuple(
            Part(f"City/District_{col}_{row}", "city", city_boxes.isel(box=(cols == col) & (rows == row)))
            for col, row in sorted(set(zip(cols.tolist(), rows.tolist(), strict=True)))
        )
    )
