"""Cars and people, in proportion to the ground that they use."""

from typing import Annotated, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pipeline import InputError, Range, stage
from pipeline.stages.city.cells import PAVEMENT, ROAD, kind
from pipeline.stages.city.results import CityPlan, Population
from pipeline.stages.city.stretches import ALONG_Z

PERSON = "person"
SLOT_CELLS = 3
"""Cells between the places along a lane at which a car may begin."""

Density = Annotated[float, Range(ge=1)]


@stage(config="city")
def population(
    subdivide_city: CityPlan,
    lanes: xr.Dataset,
    *,
    seed: int,
    road_cells_per_car: Density,
    pavement_cells_per_person: Density,
    keep_to: Literal["right", "left"],
    fleet: dict[str, Annotated[float, Range(ge=0)]],
) -> Population:
    shares = np.array(list(fleet.values()))
    if not shares.sum() or PERSON in fleet:
        raise InputError(f"city.fleet: expected a type with a share above 0, and none named {PERSON}.")
    kinds, tile = kind(subdivide_city.cells), subdivide_city.tile
    chance = chance_from(seed)
    hand = 1 if keep_to == "right" else -1
    car_at, car_heading = _cars(np.flatnonzero(kinds == ROAD), lanes, tile, road_cells_per_car, hand, chance)
    pavement = np.flatnonzero(kinds == PAVEMENT)
    chosen = np.sort(chance.choice(pavement, int(len(pavement) // pavement_cells_per_person), replace=False))
    person_at = (_cols_rows(chosen, kinds.shape[1]) + chance.uniform(0.25, 0.75, (len(chosen), 2))) * tile
    person_heading = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])[chance.integers(4, size=len(chosen))]
    types = chance.choice(list(fleet), len(car_at), p=shares / shares.sum())
    return Population(
        np.concatenate([types, np.full(len(chosen), PERSON)]),
        np.concatenate([car_at, person_at]).round(3),
        np.concatenate([car_heading, person_heading]).astype(np.int8),
        hand,
    )


def chance_from(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)


def _cols_rows(flat: NDArray[np.intp], cols: int) -> NDArray[np.intp]:
    return np.stack([flat % cols, flat // cols], axis=1)


def _cars(
    road: NDArray[np.intp], lanes: xr.Dataset, tile: float, cells_each: float, hand: int, chance: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Cars stand apart in lanes, facing with the traffic. Other road cells serve only once the lanes are full."""
    cell = _cols_rows(road, lanes.sizes["col"])
    each = np.arange(len(road))
    along = (lanes["direction"].values.ravel()[road] == ALONG_Z).astype(np.int8)
    across = 1 - along
    centre = lanes["centre"].values.reshape(-1, 2)[road, across]
    lane_width = lanes["lane_width"].values.ravel()[road]
    offset = (cell[each, across] + 0.5) * tile - centre
    side = np.where(offset < 0, -1, 1)
    lane = centre + side * (np.floor(abs(offset) / lane_width) + 0.5) * lane_width
    in_lane = ~lanes["junction"].values.ravel()[road] & (lane // tile == cell[each, across])
    slot = in_lane & (cell[each, along] % SLOT_CELLS == 0)
    count = int(len(road) // cells_each)
    chosen = np.sort(np.argpartition(chance.random(len(road)) - slot, count - 1)[:count])
    each, along, across = np.arange(count), along[chosen], across[chosen]
    at = (cell[chosen] + 0.5) * tile
    at[each, across] = np.where(in_lane[chosen], lane[chosen], at[each, across])
    heading = np.zeros((count, 2), np.int64)
    # Facing +x the right hand is +z, and facing +z it is -x.
    heading[each, along] = side[chosen] * hand * np.where(along, -1, 1)
    return at, heading
