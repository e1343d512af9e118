"""A city's boxes in the world, with those of its plinth."""

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import make_boxes, move_boxes
from pipeline.stages.deck.parapets import Openings, wall_boxes, walls_round
from pipeline.stages.deck.shape import Deck, Rectangles, Rules
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import Block
from pipeline.stages.places.city.frame import CityFrame

PIECE = 2.0  # m between the places at which the drop from the edge is measured
FOOTING = 1.0  # m that the plinth reaches under the lowest ground


def placed_city(city_boxes: xr.Dataset, frame: CityFrame, owner: str) -> xr.Dataset:
    city = move_boxes(city_boxes, frame.origin)
    return city.assign(owner=("box", np.full(city.sizes["box"], owner)))


def plinth_boxes(block: Block, frame: CityFrame, city_boxes: xr.Dataset) -> xr.Dataset:
    """A walkway on each side, flush with the roads, and a core under them, so that no two tops share a plane."""
    city_size = np.multiply(frame.size, frame.tile)
    underside = float((city_boxes["center"].values + frame.origin - city_boxes["size"].values / 2)[:, 1].min())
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
    return _wall_boxes(_walls_round(block, deck), gates, deck)


def walls_over_drops(block: Block, terrain: Heightfield, gates: Openings, deck: Deck, rules: Rules) -> xr.Dataset:
    """Parapets only where the base ground lies too far under the plinth's edge to step back up from."""
    walls = []
    for wall in map(Polyline, _walls_round(block, deck)):
        feet = wall.at(wall.even_stations(PIECE))
        high = feet[:, 1] - base_at(terrain, feet[:, 0], feet[:, 2]) > rules.edge_limit / 2
        changes = np.flatnonzero(np.diff(np.r_[False, high[:-1] | high[1:], False]))
        walls.append(feet[changes.reshape(-1, 2)])
    return _wall_boxes(np.concatenate(walls), gates, deck)


def _walls_round(block: Block, deck: Deck) -> np.ndarray:
    half, reach = np.array(block.top.size)[:, None] / 2
    top = Rectangles(np.zeros(1), np.array([block.top.center]), np.array([[0.0, 1.0]]), -reach, reach, half)
    return walls_round(top, np.array([block.top.level]), deck.parapet_thickness, half)


def _wall_boxes(walls: np.ndarray, gates: Openings, deck: Deck) -> xr.Dataset:
    boxes = wall_boxes(walls, gates, deck)
    return boxes.assign(part=("box", np.full(boxes.sizes["box"], "city")))
