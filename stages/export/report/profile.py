"""The way against distance: its height, its grade, and how far it stands over the ground."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pipeline.stages.export.pages.markup import Markup, tag
from pipeline.stages.export.report.drawing import WIDTH, shape, svg, text
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.frame import round_step

LEFT, RIGHT = 60, 12  # pixels
SAMPLES = 1200  # of the ground, besides those under the joints


@dataclass(frozen=True)
class Panel:
    top: int
    height: int
    length: float
    low: float
    high: float

    def pixels(self, along: ArrayLike, values: ArrayLike) -> np.ndarray:
        x = LEFT + np.divide(along, self.length) * (WIDTH - LEFT - RIGHT)
        y = self.top + np.subtract(self.high, values) / (self.high - self.low) * self.height
        return np.stack(np.broadcast_arrays(x, y), axis=-1)

    def rule(self, value: float, style: str) -> Markup:
        return shape("polyline", self.pixels([0, self.length], value), style)

    def axes(self, name: str) -> list[Markup]:
        parts = [
            tag("rect", x=LEFT, y=self.top, width=WIDTH - LEFT - RIGHT, height=self.height, class_="field"),
            text(LEFT, self.top - 14, name, "start", "name"),
        ]
        for value in _ticks(self.low, self.high, self.height / 28):
            parts += [self.rule(value, "grid"), text(LEFT - 8, self.pixels(0, value)[1], f"{value:,.6g}", "end")]
        ends = [self.low, self.high]
        return parts + [shape("polyline", self.pixels(at, ends), "grid") for at in _ticks(0, self.length, 12)]

    def area(self, along: np.ndarray, values: np.ndarray, base: float, style: str) -> Markup:
        return shape("polygon", self.pixels([0, *along, self.length], [base, *values, base]), style)


def profile(terrain: Heightfield, way: xr.Dataset, boxes: xr.Dataset, grade: float) -> Markup:
    points, street = way["points"].values, way.attrs["street"]
    runs = np.hypot(*np.diff(points[:, ::2], axis=0).T)
    joints = np.concatenate([[0], np.cumsum(runs)])
    length = float(joints[-1])
    along = np.union1d(joints, np.linspace(0, length, SAMPLES))
    line = np.column_stack([np.interp(along, joints, axis) for axis in points.T])
    ground = np.fmin(ground_at(terrain, line[:, 0], line[:, 2]), line[:, 1])
    over = line[:, 1] - ground
    falls = -100 * np.diff(points[:, 1]) / runs
    pier_at, pier_heights = _piers(terrain, boxes, line, along, way.attrs["width"] + length / SAMPLES)

    heights = Panel(30, 240, length, *_padded(ground.min(), line[:, 1].max()))
    grades = Panel(314, 110, length, *_padded(min(falls.min(), 0), max(falls.max(), 100 * grade)))
    piers = Panel(468, 110, length, 0, _padded(0, pier_heights.max(initial=over.max()))[1])
    deck = heights.pixels(joints, points[:, 1])
    steps = joints.repeat(2)[1:-1], falls.repeat(2)
    return svg(
        626,
        "The way's profile",
        heights.axes("Deck and ground (m). The street is blue, and dots are hairpins."),
        heights.area(along, ground, heights.low, "earth"),
        shape("polyline", deck[: street + 1], "way"),
        shape("polyline", deck[street:], "street"),
        [tag("circle", cx=x, cy=y, r=4, class_="hairpin") for x, y in deck[way["landings"].values[:, 0]].round(1)],
        grades.axes(f"Grade (% downhill). The dashed line is grade={grade:g}."),
        grades.area(*steps, 0, "area"),
        shape("polyline", grades.pixels(*steps), "way"),
        grades.rule(100 * grade, "limit"),
        piers.axes("Pier height (m). Each stroke is a pier; the red line is the deck's centre over the ground."),
        piers.area(along, over, 0, "area"),
        [
            shape("polyline", piers.pixels(at, [0, high]), "pier")
            for at, high in zip(pier_at, pier_heights, strict=True)
        ],
        shape("polyline", piers.pixels(along, over), "way"),
        [text(piers.pixels(at, 0)[0], 592, f"{at:,.6g}") for at in _ticks(0, length * 0.99, 12, length)],
        text((WIDTH + LEFT) / 2, 612, "distance along the way (m)"),
    )


def _piers(
    terrain: Heightfield, boxes: xr.Dataset, line: np.ndarray, along: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The distance along the way and the height of each pier whose top is within `reach` of it."""
    chosen = (boxes["tag"].values == "under") & (boxes["part"].values == "deck")
    tops = boxes["center"].values[chosen] + boxes["size"].values[chosen] * [0, 0.5, 0]
    nearest = np.array([np.square(line - top).sum(axis=1).argmin() for top in tops], dtype=int)
    heights = tops[:, 1] - ground_at(terrain, tops[:, 0], tops[:, 2])
    shown = (np.linalg.norm(line[nearest] - tops, axis=1) < reach) & (heights > 0)
    return along[nearest[shown]], heights[shown]


def _padded(low: float, high: float) -> tuple[float, float]:
    pad = max(0.06 * (high - low), 0.5)
    return float(low - pad), float(high + pad)


def _ticks(low: float, high: float, count: float, span: float | None = None) -> list[float]:
    step = round_step(span or high - low, count)
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
