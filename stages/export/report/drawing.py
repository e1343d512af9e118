"""Shapes and pictures for the report."""

import base64
import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from pipeline.stages.export.pages.markup import Markup, tag
from pipeline.stages.pictures.canvas import Colour, thinned
from pipeline.stages.pictures.frame import round_step

WIDTH = 1212  # pixels, as wide as the map
LEFT, RIGHT = 60, 12  # pixels beside a chart


def svg(height: float, label: str, *children: Any, width: int = WIDTH) -> Markup:
    """A narrow screen scrolls it, since its text would shrink with it."""
    box, least = f"0 0 {width} {height:.0f}", f"min-width:{0.75 * width:.0f}px"
    return wide(tag("svg", children, viewBox=box, role="img", aria_label=label, style=least))


def wide(child: Markup) -> Markup:
    return tag("div", child, class_="wide")


def shape(kind: str, pixels: ArrayLike, style: str, *children: Any, **attributes: Any) -> Markup:
    """A polyline or a polygon."""
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in thinned(np.reshape(pixels, (-1, 2))).tolist())
    return tag(kind, children, points=points, class_=style, **attributes)


def text(x: float, y: float, words: str, anchor: str = "middle", style: str | None = None) -> Markup:
    return tag("text", words, x=f"{x:.1f}", y=f"{y + 4.5:.1f}", text_anchor=anchor, class_=style)


def css(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def jpeg_url(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return data_url(file.getvalue(), "jpeg")


def place(point: list[float]) -> str:
    return ", ".join(f"{value:.1f}" for value in point)


@dataclass(frozen=True)
class Panel:
    """A chart of values from `low` to `high` against a distance up to `length`."""

    top: int
    height: int
    length: float
    low: float
    high: float
    width: int = WIDTH

    def pixels(self, along: ArrayLike, values: ArrayLike) -> np.ndarray:
        x = LEFT + np.divide(along, self.length) * (self.width - LEFT - RIGHT)
        y = self.top + np.subtract(self.high, values) / (self.high - self.low) * self.height
        return np.stack(np.broadcast_arrays(x, y), axis=-1)

    def rule(self, value: float, style: str) -> Markup:
        return shape("polyline", self.pixels([0, self.length], value), style)

    def axes(self, name: str) -> list[Markup]:
        parts = [
            tag("rect", x=LEFT, y=self.top, width=self.width - LEFT - RIGHT, height=self.height, class_="field"),
            text(LEFT, self.top - 14, name, "start", "name"),
        ]
        for value in _ticks(self.low, self.high, self.height / 28):
            parts += [self.rule(value, "grid"), text(LEFT - 8, self.pixels(0, value)[1], f"{value:,.6g}", "end")]
        return parts + [shape("polyline", self.pixels(at, [self.low, self.high]), "grid") for at in self._distances()]

    def distances(self) -> list[Markup]:
        below, shown = self.top + self.height + 14, [at for at in self._distances() if at < 0.98 * self.length]
        return [text(self.pixels(at, 0)[0], below, f"{at:,.6g}") for at in shown]

    def area(self, along: np.ndarray, values: np.ndarray, base: ArrayLike, style: str) -> Markup:
        """Between the values and a base, which is one number or one for each."""
        under = self.pixels(along if np.ndim(base) else along[[0, -1]], base)
        return shape("polygon", np.vstack([self.pixels(along, values), under[::-1]]), style)

    def _distances(self) -> list[float]:
        return _ticks(0, self.length, self.width / 100)


def padded(low: float, high: float) -> tuple[float, float]:
    pad = max(0.06 * (high - low), 0.5)
    return float(low - pad), float(high + pad)


def _ticks(low: float, high: float, count: float) -> list[float]:
    step = round_step(high - low, count)
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
