"""Every box of the seeds' world, in one set."""

import numpy as np
import xarray as xr

from pipeline import InputError, stage
from pipeline.stages.deck.boxes import join_boxes
from pipeline.stages.deck.lay import deck_boxes, yard_boxes
from pipeline.stages.deck.piers import without_blocking_piers
from pipeline.stages.deck.shape import DeckConfig, RulesConfig
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.level.extras import checked_openings, extra_boxes_of
from pipeline.stages.model.heightfield import Heightfield

ELBOW_ROOM = 0.2  # m beside the character, since parapets lean into a bend on a ramp


@stage(gathers=["extra_boxes"], when={"places": None})
def emit_boxes(
    terrain: Heightfield,
    site: xr.Dataset,
    relax_heights: xr.Dataset,
    town_boxes: xr.Dataset,
    extra_boxes: dict[str, xr.Dataset],
    *,
    deck: DeckConfig,
    rules: RulesConfig,
) -> xr.Dataset:
    needed = 2 * (deck.radius + ELBOW_ROOM + deck.parapet_thickness)
    if deck.width <= needed:
        raise InputError(
            f"deck.width={deck.width:g} leaves no room for the character between the parapets. Make it over "
            f"{needed:g}, or lower character.radius or deck.parapet_thickness."
        )
    points = relax_heights["points"].values
    others = {"town_boxes": town_boxes} | extra_boxes
    openings = [opening for name, boxes in others.items() for opening in checked_openings(name, boxes)]
    way = deck_boxes(points, relax_heights["landings"].values, terrain, deck, rules, openings=openings)
    yard = yard_boxes(site.attrs["yard"], points[0], terrain, deck, openings)
    extras = [extra_boxes_of(name, boxes) for name, boxes in extra_boxes.items()]
    boxes = without_blocking_piers(join_boxes([way, yard, town_boxes, *extras]), deck)

    piers = (boxes["tag"].values == "under") & (boxes["part"].values == "deck")
    x, y, z = boxes["center"].values[piers].T
    heights = y + boxes["size"].values[piers, 1] / 2 - ground_at(terrain, x, z)
    figures = {"highest_pier_m": round(float(np.fmax.reduce(heights, initial=0.0)), 1), "boxes": boxes.sizes["box"]}
    return boxes.assign_attrs(figures=figures)
