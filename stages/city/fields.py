"""One flood for each named destination and each kind of mover."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np

from pipeline import InputError, stage
from pipeline.stages.city.cells import Cell, Flags, passable
from pipeline.stages.city.flood import steps_to
from pipeline.stages.city.reach import network
from pipeline.stages.city.results import CityPlan, Floods, Mover
from pipeline.stages.geometry.breadth_first import NO_WAY

MOST_FLOODED_CELLS = 1 << 29

Destination = tuple[int, int] | Literal["centre"]


@stage(config="city")
def flood_fields(subdivide_city: CityPlan, *, destinations: dict[str, Destination], movers: dict[str, Mover]) -> Floods:
    cells = subdivide_city.cells
    shape = (len(destinations), len(movers))
    if not 0 < shape[0] * shape[1] * cells.size <= MOST_FLOODED_CELLS:
        raise InputError(
            f"Expected 1 to {MOST_FLOODED_CELLS // cells.size} floods for a city of this size, got {shape[0]} "
            f"city.destinations for each of {shape[1]} city.movers."
        )
    places = [_place(name, destination, cells.shape) for name, destination in destinations.items()]
    networks = [network(passable(cells, mover.mask, mover.width)) for mover in movers.values()]
    goals = np.array([[nearest(free, place) for free in networks] for place in places], np.int32)
    distance = np.full(shape + cells.shape, NO_WAY, np.int16)

    def fill(index: tuple[int, ...]) -> bool:
        """Flood one field, and say whether its distances fit the array's type."""
        col, row = goals[index].tolist()
        if col < 0:
            return True
        steps = steps_to(networks[index[1]], np.array([row * cells.shape[1] + col]))
        distance[index] = steps
        return bool(steps.max() <= np.iinfo(distance.dtype).max)

    if not all(in_threads(fill, np.ndindex(shape))):
        distance = distance.astype(np.int32)  # only a maze is this long
        in_threads(fill, np.ndindex(shape))
    notes = tuple(
        f"The city has nowhere for city.movers.{name} to stand, so its floods are empty."
        for name, free in zip(movers, networks, strict=True)
        if not free.any()
    )
    names = np.array(list(destinations)), np.array(list(movers))
    return Floods(distance, goals, *names, subdivide_city.tile, movers, notes)


def in_threads[T](work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """The kernels release the GIL. Each thread holds a flood, so their number is capped to spare memory."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, items))


def _place(name: str, destination: Destination, shape: tuple[int, ...]) -> Cell:
    rows, cols = shape
    if destination == "centre":
        return cols // 2, rows // 2
    col, row = destination
    if not (-cols <= col < cols and -rows <= row < rows):
        raise InputError(
            f"city.destinations.{name}: expected [col, row] within the city's {cols} x {rows} cells, got {[col, row]}."
        )
    return col % cols, row % rows


def nearest(free: Flags, place: Cell) -> Cell:
    """The free cell nearest to a place, or (-1, -1) if none is free."""
    col, row = place
    reach = 8
    while True:
        top, left = max(row - reach, 0), max(col - reach, 0)
        rows, cols = np.nonzero(free[top : row + reach + 1, left : col + reach + 1])
        apart = np.hypot(rows + top - row, cols + left - col)
        if len(apart) and apart.min() <= reach:
            return int(cols[apart.argmin()] + left), int(rows[apart.argmin()] + top)
        if reach > sum(free.shape):
            return -1, -1
        reach *= 4
