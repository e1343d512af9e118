"""The way on foot across the city that stands in the world."""

import numpy as np

from pipeline import stage
from pipeline.stages.city.aims import walk_from
from pipeline.stages.city.results import Floods
from pipeline.stages.model.scene import Path, Scene


@stage(when={"places": None})
def city_crossing(flood_fields: Floods, scene: Scene) -> Path:
    """The middles of the cells from the city's entry to the destination farthest from it."""
    city = scene.sections["city"]
    col, row = walk_from(flood_fields, tuple(city["entry"])).T
    return Path("the city", np.stack([col + 0.5, 0 * col, row + 0.5], axis=1) * city["tile"] + city["origin"])
