"""city.png: the plan under a flood, with axes in metres."""

import numpy as np
import xarray as xr

from pipeline import Files, stage
from pipeline.stages.city.picture import flood_picture
from pipeline.stages.pictures.canvas import framed
from pipeline.stages.pictures.frame import Frame


@stage(target="city_map", writes=["city.png"])
def city_map_file(subdivide_city: xr.Dataset, flood_fields: xr.Dataset) -> Files:
    destination, mover = str(flood_fields["destination"].values[-1]), str(flood_fields["mover"].values[0])
    picture = np.asarray(flood_picture(subdivide_city, flood_fields, destination, mover))
    deep, across = np.array(subdivide_city["cells"].shape) * subdivide_city.attrs["tile"]
    return {"city.png": framed(picture, Frame(0, 0, across, deep), f"The {mover} flood from {destination}").png()}
