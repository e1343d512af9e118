"""Every box of the seeds' world, in one set."""

import numpy as np
import xarray as xr

from pipeline import stage
from pipeline.stages.deck.boxes import join_boxes, no_boxes
from pipeline.stages.deck.lay import yard_boxes
from pipeline.stages.deck.piers import without_blocking_piers
from pipeline.stages.deck.shape import DeckConfig
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.level.decks import Decks
from pipeline.stages.level.extras import extra_boxes_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import WorldSite


@stage(gathers=["extra_boxes"], when={"places": None})
def emit_boxes(
    ground: Heightfield,
    site: WorldSite,
    decks: Decks,
    town_boxes: xr.Dataset,
    extra_boxes: dict[str, xr.Dataset],
    *,
    deck: DeckConfig,
) -> xr.Dataset:
    way, spur = decks.boxes["way"], decks.boxes.get("spur", no_boxes())
    yard = yard_boxes(site.yard, ground, deck, decks.openings)
    extras = [extra_boxes_of(name, boxes) for name, boxes in extra_boxes.items()]
    boxes = without_blocking_piers(join_boxes([way, yard, town_boxes, spur, *extras]), deck)

    piers = (boxes["tag"].values == "under") & (boxes["part"].values == "deck")
    x, y, z = boxes["center"].values[piers].T
    heights = y + boxes["size"].values[piers, 1] / 2 - ground_at(ground, x, z)
    figures = {"highest_pier_m": round(float(np.fmax.reduce(heights, initial=0.0)), 1), "boxes": boxes.sizes["box"]}
    return boxes.assign_attrs(figures=figures)
