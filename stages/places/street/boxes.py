"""The `town_boxes` stage: every building, footing and apron as boxes."""

import math
from typing import Annotated, Any

import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.deck.boxes import join_boxes, make_boxes, move_boxes
from pipeline.stages.deck.shape import Deck, DeckConfig
from pipeline.stages.places.street.apron import Apron, apron_rail, apron_slabs
from pipeline.stages.places.street.buildings import Fabric, FabricConfig, Form
from pipeline.stages.places.street.forms import building_boxes


@stage(config="town", when={"places": None})
def town_boxes(
    plan_town: xr.Dataset,
    *,
    fabric: FabricConfig,
    deck: DeckConfig,
    lip: Annotated[float, Key("rules.lip"), Range(ge=0.005)],
) -> xr.Dataset:
    planned = list(zip(plan_town.attrs["buildings"], plan_town.attrs["plots"], strict=True))
    boxes = join_boxes(placed_boxes(building, plot, fabric, deck, lip) for building, plot in planned)
    return boxes.assign_attrs(
        openings=[{"at": building["apron"], "width": plot["apron_width"]} for building, plot in planned]
    )


def placed_boxes(building: dict[str, Any], plot: dict[str, Any], fabric: Fabric, deck: Deck, lip: float) -> xr.Dataset:
    form, floor = Form(**plot["form"]), building["at"][1]
    length = math.dist(building["door"][::2], building["apron"][::2])
    apron = Apron(form.deep / 2, length, plot["apron_width"], building["apron"][1] - floor, plot["street_slope"])
    boxes = [*building_boxes(form, fabric, floor - plot["lowest"], bool(building["sign"]))]
    boxes += apron_slabs(apron, deck.thickness, lip)
    for side, fall in zip((-1, 1), plot["rails"], strict=True):
        if fall is not None:
            boxes += apron_rail(apron, side, deck.wall_height, fall + fabric.footing)
    center, size, tag, material, rotation = zip(*boxes, strict=True)
    local = make_boxes(center, size, rotation, tag=tag, material=material, part="town", owner=building["id"])
    return move_boxes(local, building["at"], building["yaw"])
