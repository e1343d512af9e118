"""The city as boxes, in its own frame: x and z from its north-west corner, with the road's top at y = 0."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from pipeline import InputError, Key, Range, stage
from pipeline.stages.city.cells import BUILDING, PARK, ROAD, TONES, Cells, kind, runs, tone
from pipeline.stages.city.results import CityPlan
from pipeline.stages.city.stretches import ALONG_X, ALONG_Z, lanes_a_side, measure, transposed
from pipeline.stages.deck.boxes import join_boxes, make_boxes

STOCK_STEP = 0.1
"""The highest step, in metres, that a stock Godot character crosses."""

Storeys = Annotated[int, Range(ge=1, le=200)]


@dataclass(frozen=True)
class Dressing:
    kerb: Annotated[float, Range(gt=0)]
    lawn: Annotated[float, Range(gt=0)]
    road_thickness: Annotated[float, Range(gt=0, le=100)]
    storey: Annotated[float, Range(gt=0, le=100)]
    storeys: tuple[Storeys, Storeys]
    marking_width: Annotated[float, Range(gt=0, le=1)]
    marking_height: Annotated[float, Range(gt=0, le=STOCK_STEP / 2)]

    def __post_init__(self) -> None:
        if self.kerb + self.lawn > STOCK_STEP + 1e-9:
            raise InputError(f"city.kerb plus city.lawn is over {STOCK_STEP} m, which a stock character cannot cross.")
        if self.storeys[0] > self.storeys[1]:
            raise InputError(f"city.storeys: expected [lowest, tallest], got {list(self.storeys)}.")


@stage(config="city")
def city_boxes(subdivide_city: CityPlan, *, dressing: Annotated[Dressing, Key("city")]) -> xr.Dataset:
    cells, tile = subdivide_city.cells, subdivide_city.tile
    rows, cols = cells.shape
    kinds, kerb = kind(cells), dressing.kerb
    lots, heights, tones = _buildings(cells, dressing)
    boxes = join_boxes(
        [
            _standing(np.array([[0, 0, cols, rows]]) * tile, -dressing.road_thickness, 0.0, "floor", "road"),
            _standing(rectangles(kinds != ROAD) * tile, 0.0, kerb, "floor", "pavement"),
            _standing(rectangles(kinds == PARK) * tile, kerb, kerb + dressing.lawn, "floor", "park"),
            _standing(markings(cells, tile, dressing.marking_width), 0.0, dressing.marking_height, "floor", "marking"),
            _standing(lots * tile, kerb, kerb + heights, "wall", np.array([f"tone{n}" for n in range(TONES)])[tones]),
        ]
    )
    return boxes.assign_attrs(size=[cols * tile, rows * tile], tile=tile)


def rectangles(values: NDArray[np.generic]) -> NDArray[np.intp]:
    """[west, north, east, south] of rectangles that cover the non-zero cells once, each of one value.

    Equal runs in successive rows merge, so a plain lot is one rectangle and a notched one is two.
    """
    starts, lengths = runs(values)
    value = values.ravel()[starts]
    keep = value != 0
    (row, col), lengths, value = np.divmod(starts[keep], values.shape[1]), lengths[keep], value[keep]
    order = np.lexsort((row, col))
    row, col, lengths, value = row[order], col[order], lengths[order], value[order]
    begins = np.ones(len(row), bool)
    begins[1:] = (np.diff(row) != 1) | (np.diff(col) != 0) | (np.diff(lengths) != 0) | (value[1:] != value[:-1])
    first = np.flatnonzero(begins)
    tall = np.diff(first, append=len(row))
    return np.stack([col[first], row[first], (col + lengths)[first], row[first] + tall], axis=1)


def markings(cells: Cells, tile: float, line_width: float) -> NDArray[np.float64]:
    """[west, north, east, south] in metres of the centre lines, and of thinner lines between lanes of one side."""
    streets = measure(cells)
    lines = [np.empty((0, 4))]
    for direction in (ALONG_X, ALONG_Z):
        widths = np.where(streets.plain & (streets.direction == direction) & (streets.width > 1), streets.width, 0)
        # Laid so that the street runs down the rows, its cross-sections are runs, which merge.
        left, start, right, end = rectangles(transposed(widths) if direction == ALONG_X else widths).T
        count = lanes_a_side(right - left) * (end - start > 2)
        for lane in range(1 - count.max(initial=0), count.max(initial=0)):
            has = abs(lane) < count
            at = ((left + right)[has] + lane * (right - left)[has] / count[has]) * tile / 2
            half = line_width / (4 if lane else 2)
            line = np.stack([at - half, (start[has] + 0.5) * tile, at + half, (end[has] - 0.5) * tile], axis=1)
            lines.append(line[:, [1, 0, 3, 2]] if direction == ALONG_X else line)
    return np.concatenate(lines)


def _buildings(cells: Cells, dressing: Dressing) -> tuple[NDArray[np.intp], NDArray[np.float64], Cells]:
    """Rectangles with their heights and tones. A building is a connected patch of one tone.

    Its height follows from where it begins, so the plan holds the whole city and an edit moves no other roof.
    """
    solid = kind(cells) == BUILDING
    lots = rectangles(cells * solid)
    cols, rows = lots[:, 0], lots[:, 1]
    tones = tone(cells[rows, cols])
    corner = np.zeros(len(lots), np.uint64)
    for value in np.unique(tones):
        same = tones == value
        labels = ndimage.label(cells == BUILDING + value)[0][rows[same], cols[same]]
        _, first, building = np.unique(labels, return_index=True, return_inverse=True)
        corner[same] = (rows[same] << 16 | cols[same])[first][building]
    lowest, tallest = dressing.storeys
    # Cubed, so that most buildings are low and a few tower.
    storeys = lowest + np.floor(_scatter(corner) ** 3 * (tallest - lowest + 1))
    return lots, storeys * dressing.storey, tones


def _scatter(keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    """A number in [0, 1) for each key, unrelated to its neighbours'."""
    for _ in range(2):
        keys = (keys + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return (keys >> np.uint64(11)) / 2.0**53


def _standing(plan: NDArray, bottom: float, top: ArrayLike, tag: str, material: ArrayLike) -> xr.Dataset:
    low = np.stack(np.broadcast_arrays(plan[:, 0], bottom, plan[:, 1]), axis=1)
    high = np.stack(np.broadcast_arrays(plan[:, 2], top, plan[:, 3]), axis=1)
    return make_boxes((low + high) / 2, high - low, tag=tag, material=material, part="city")
