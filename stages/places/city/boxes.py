"""The joined city's boxes: the city itself, its plinth, and the spur."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from pipeline import stage
from pipeline.stages.deck.boxes import join_boxes, make_boxes, move_boxes, no_boxes
from pipeline.stages.deck.lay import deck_boxes
from pipeline.stages.deck.parapets import wall_boxes, walls_round
from pipeline.stages.deck.shape import Deck, DeckConfig, Rectangles, RulesConfig
from pipeline.stages.model.heightfield import Heightfield

FOOTING = 1.0  # m that the plinth reaches under the lowest ground


@stage(joins="extra_boxes")
def joined_city(
    terrain: Heightfield,
    city_site: xr.Dataset,
    city_boxes: xr.Dataset,
    spur: xr.Dataset,
    *,
    deck: DeckConfig,
    rules: RulesConfig,
) -> xr.Dataset:
    sections = spur.attrs["sections"]
    if not sections:
        return no_boxes()
    points, landings = (np.array(sections["spur"][key]) for key in ("points", "landings"))
    city = move_boxes(city_boxes, sections["city"]["origin"])
    city["owner"] = ("box", np.full(city.sizes["box"], "city"))
    between_parapets = deck.width - 2 * deck.parapet_thickness
    junction, gate = ({"at": at, "width": between_parapets} for at in (spur.attrs["junction"], points[-1]))
    underside = float((city["center"].values - city["size"].values / 2)[:, 1].min())
    boxes = [
        deck_boxes(points, landings, terrain, deck, rules, close_end=False),
        _plinth_boxes(city_site.attrs["plinth"], np.array(city_boxes.attrs["size"]), underside),
        _plinth_walls(city_site.attrs["plinth"], gate, deck),
        city,
    ]
    return join_boxes(boxes).assign_attrs(openings=[junction])


def _plinth_boxes(plinth: Mapping[str, Any], city_size: np.ndarray, underside: float) -> xr.Dataset:
    """A walkway on each side, flush with the roads, and a core under them, so that no two tops share a plane."""
    (x, z), (inner_x, inner_z) = np.array(plinth["size"]) / 2, city_size / 2
    level, bottom = plinth["level"], min(plinth["lowest"], underside) - FOOTING
    low, high = np.array(
        [
            [[-x, bottom, -z], [x, level, -inner_z]],
            [[-x, bottom, inner_z], [x, level, z]],
            [[-x, bottom, -inner_z], [-inner_x, level, inner_z]],
            [[inner_x, bottom, -inner_z], [x, level, inner_z]],
            [[-inner_x, bottom, -inner_z], [inner_x, underside, inner_z]],
        ]
    ).swapaxes(0, 1)
    center = (low + high) / 2 + np.insert(plinth["center"], 1, 0.0)
    return make_boxes(center, high - low, tag=["floor"] * 4 + ["under"], material="plinth", part="city")


def _plinth_walls(plinth: Mapping[str, Any], gate: Mapping[str, Any], deck: Deck) -> xr.Dataset:
    half, reach = np.array(plinth["size"])[:, None] / 2
    top = Rectangles(np.zeros(1), np.array([plinth["center"]]), np.array([[0.0, 1.0]]), -reach, reach, half)
    walls = wall_boxes(walls_round(top, np.array([plinth["level"]]), deck.parapet_thickness, half), [gate], deck)
    return walls.assign(part=("box", np.full(walls.sizes["box"], "city")))
