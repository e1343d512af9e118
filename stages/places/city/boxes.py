"""A city's boxes in the world, with those of its plinth."""

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import make_boxes, move_boxes
from pipeline.stages.deck.parapets import Openings, wall_boxes, walls_round
from pipeline.stages.deck.shape import Deck, Rectangles
from pipeline.stages.places.city.fit import Block
from pipeline.stages.places.city.frame import CityFrame

FOOTING = 1.0  # m that the plinth reaches under the lowest ground


def placed_city(city_boxes: xr.Dataset, frame: CityFrame, block: Block, owner: str) -> tuple[xr.Dataset, xr.Dataset]:
    """The plinth, and the city that stands on it."""
    city = move_boxes(city_boxes, frame.origin)
    city["owner"] = ("box", np.full(city.sizes["box"], owner))
    underside = float((city["center"].values - city["size"].values / 2)[:, 1].min())
    return _plinth_boxes(block, np.multiply(frame.size, frame.tile), underside), city


def _plinth_boxes(block: Block, city_size: np.ndarray, underside: float) -> xr.Dataset:
    """A walkway on each side, flush with the roads, and a core under them, so that no two tops share a plane."""
    (x, z), (inner_x, inner_z) = np.array(block.top.size) / 2, city_size / 2
    level, bottom = block.top.level, min(block.lowest, underside) - FOOTING
    low, high = np.array(
        [
            [[-x, bottom, -z], [x, level, -inner_z]],
            [[-x, bottom, inner_z], [x, level, z]],
            [[-x, bottom, -inner_z], [-inner_x, level, inner_z]],
            [[inner_x, bottom, -inner_z], [x, level, inner_z]],
            [[-inner_x, bottom, -inner_z], [inner_x, underside, inner_z]],
        ]
    ).swapaxes(0, 1)
    center = (low + high) / 2 + np.insert(block.top.center, 1, 0.0)
    return make_boxes(center, high - low, tag=["floor"] * 4 + ["under"], material="plinth", part="city")


def plinth_walls(block: Block, gates: Openings, deck: Deck) -> xr.Dataset:
    half, reach = np.array(block.top.size)[:, None] / 2
    top = Rectangles(np.zeros(1), np.array([block.top.center]), np.array([[0.0, 1.0]]), -reach, reach, half)
    walls = wall_boxes(walls_round(top, np.array([block.top.level]), deck.parapet_thickness, half), gates, deck)
    return walls.assign(part=("box", np.full(walls.sizes["box"], "city")))
