"""Shapes for the report's SVG."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.export.pages.markup import Markup, tag

WIDTH = 1212  # pixels, as wide as the map


def svg(height: float, label: str, *children: Any) -> Markup:
    return tag("svg", children, viewBox=f"0 0 {WIDTH} {height:.0f}", role="img", aria_label=label)


def shape(kind: str, pixels: ArrayLike, style: str, *children: Any, **attributes: Any) -> Markup:
    """A polyline or a polygon."""
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.reshape(pixels, (-1, 2)).tolist())
    return tag(kind, children, points=points, class_=style, **attributes)


def text(x: float, y: float, words: str, anchor: str = "middle", style: str | None = None) -> Markup:
    return tag("text", words, x=f"{x:.1f}", y=f"{y + 4.5:.1f}", text_anchor=anchor, class_=style)
