"""The aims of every flood."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.city.aims import aims, way_back
from pipeline.stages.city.cells import WALK, passable
from pipeline.stages.city.fields import in_threads
from pipeline.stages.city.results import FIELD, CityPlan, Floods

Ahead = Annotated[int, Key("city.aim_ahead"), Range(ge=1, le=32)]


@stage(config="city")
def aim_fields(subdivide_city: CityPlan, flood_fields: Floods, *, ahead: Ahead) -> xr.Dataset:
    cells, distance = subdivide_city.cells, flood_fields.distance
    widths = [flood_fields.movers[name].width for name in flood_fields.mover]
    aim = np.empty((*distance.shape, 2), np.int8)

    def fill(mover: int) -> None:
        back = way_back(distance[0, mover] >= 0, passable(cells, WALK, widths[mover]), ahead)
        for destination, steps in enumerate(distance[:, mover]):
            np.add(aims(steps, ahead), back, out=aim[destination, mover])

    in_threads(fill, range(len(widths)))
    return xr.Dataset(
        {"aim": ((*FIELD, "col_row"), aim)},
        coords={"destination": flood_fields.destination, "mover": flood_fields.mover},
    )
