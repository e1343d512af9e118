"""city.png: the plan under a flood, with axes in metres."""

import numpy as np

from pipeline import Files, stage
from pipeline.stages.city.picture import SHOWN, flood_picture
from pipeline.stages.city.results import CityPlan, Floods
from pipeline.stages.pictures.canvas import framed, png
from pipeline.stages.pictures.exhibit import Exhibit
from pipeline.stages.pictures.frame import Frame


@stage(target="city_map", writes=["city.png"])
def city_map_file(subdivide_city: CityPlan, flood_fields: Floods) -> Files:
    destination, mover = flood_fields.destination[SHOWN[0]], flood_fields.mover[SHOWN[1]]
    picture = np.asarray(flood_picture(subdivide_city, flood_fields))
    across, deep = subdivide_city.extent
    return {"city.png": framed(picture, Frame(0, 0, across, deep), f"The {mover} flood from {destination}").png()}


@stage(joins="exhibits", when={"places": None, "city.kind": ["subdivide", "file"]})
def city_picture(subdivide_city: CityPlan, flood_fields: Floods) -> Exhibit:
    """For the report, in a stage of its own so that a new way leaves it be."""
    destination, mover = flood_fields.destination[SHOWN[0]], flood_fields.mover[SHOWN[1]]
    rows, cols = subdivide_city.cells.shape
    steps = int(flood_fields.distance[SHOWN].max())
    caption = f"{cols:,} × {rows:,} cells of {subdivide_city.tile:g} m, under the flood to “{destination}” "
    reach = f"yellow at the ringed goal, blue at {steps:,} steps." if steps >= 0 else "it has nowhere to stand."
    picture = png(flood_picture(subdivide_city, flood_fields))
    return Exhibit("City", f"{caption}for “{mover}”: {reach}", np.frombuffer(picture, np.uint8), of="city")
