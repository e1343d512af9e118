"""Every building, footing and apron of a street as boxes."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import xarray as xr

from pipeline.stages.deck.boxes import join_boxes, make_boxes, move_boxes
from pipeline.stages.deck.shape import Deck
from pipeline.stages.model.road import Opening
from pipeline.stages.places.street.apron import Apron, apron_rail, apron_slabs
from pipeline.stages.places.street.buildings import Fabric
from pipeline.stages.places.street.forms import building_boxes
from pipeline.stages.places.street.plan import Lot, apron_width


def openings_of(lots: Sequence[Lot]) -> tuple[Opening, ...]:
    return tuple(Opening(lot.building.apron, apron_width(lot.form)) for lot in lots)


def street_boxes(lots: Sequence[Lot], fabric: Fabric, deck: Deck, lip: float) -> xr.Dataset:
    boxes = join_boxes(_lot_boxes(lot, fabric, deck, lip) for lot in lots)
    return boxes.assign_attrs(openings=[asdict(each) | {"at": list(each.at)} for each in openings_of(lots)])


def _lot_boxes(lot: Lot, fabric: Fabric, deck: Deck, lip: float) -> xr.Dataset:
    building, form, floor = lot.building, lot.form, lot.building.at[1]
    length = math.dist(building.door[::2], building.apron[::2])
    apron = Apron(form.deep / 2, length, apron_width(form), building.apron[1] - floor, lot.street_slope)
    boxes = [*building_boxes(form, fabric, floor - lot.lowest, bool(building.sign))]
    boxes += apron_slabs(apron, deck.thickness, lip)
    for side, fall in zip((-1, 1), lot.rails, strict=True):
        if fall is not None:
            boxes += apron_rail(apron, side, deck.wall_height, fall + fabric.footing)
    center, size, tag, material, rotation = zip(*boxes, strict=True)
    local = make_boxes(center, size, rotation, tag=tag, material=material, part="town", owner=building.id)
    return move_boxes(local, building.at, building.yaw)
