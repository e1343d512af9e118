"""Pictures of one thing at evenly spaced headings."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Sprite:
    """`frames` is (heading, row, column, RGBA). Frame i shows the yaw 2πi / count, north up, about its middle."""

    frames: np.ndarray
    pixels_per_unit: float


@dataclass(frozen=True)
class Sprites:
    """What a stage that joins the collection `sprite_sets` returns."""

    by_name: dict[str, Sprite]
