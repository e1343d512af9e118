"""city.png: the plan under a flood, with axes in metres."""

import numpy as np
import xarray as xr

from pipeline import Files, stage
from pipeline.stages.city.picture import flood_picture
from pipeline.stages.pictures.canvas import framed, png
from pipeline.stages.pictures.exhibit import Exhibit
from pipeline.stages.pictures.frame import Frame


@stage(target="city_map", writes=["city.png"])
def city_map_file(subdivide_city: xr.Dataset, flood_fields: xr.Dataset) -> Files:
    destination, mover = str(flood_fields["destination"].values[-1]), str(flood_fields["mover"].values[0])
    picture = np.asarray(flood_picture(subdivide_city, flood_fields, destination, mover))
    deep, across = np.array(subdivide_city["cells"].shape) * subdivide_city.attrs["tile"]
    return {"city.png": framed(picture, Frame(0, 0, across, deep), f"The {mover} flood from {destination}").png()}


@stage(joins="exhibits", when={"places": None, "city.kind": ["subdivide", "file"]})
def city_picture(subdivide_city: xr.Dataset, flood_fields: xr.Dataset) -> Exhibit:
    """For the report, in a stage of its own so that a new way leaves it be."""
    destination, mover = str(flood_fields["destination"].values[-1]), str(flood_fields["mover"].values[0])
    rows, cols = subdivide_city["cells"].shape
    steps = int(flood_fields["distance"].values[-1, 0].max())
    caption = f"{cols:,} × {rows:,} cells of {subdivide_city.attrs['tile']:g} m, under the flood to “{destination}” "
    reach = f"yellow at the ringed goal, blue at {steps:,} steps." if steps >= 0 else "it has nowhere to stand."
    picture = png(flood_picture(subdivide_city, flood_fields, destination, mover))
    return Exhibit("City", f"{caption}for “{mover}”: {reach}", np.frombuffer(picture, np.uint8), of="city")
