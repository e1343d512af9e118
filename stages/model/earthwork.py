"""Changes to the ground, as vectors. They are planned on the base ground and applied once a tile."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from pipeline import Dims
from pipeline.stages.model.heightfield import Heightfield


@dataclass(frozen=True, eq=False)
class Bed:
    """Ground brought to a line of (x, y, z), level across its `width`. With `cut_only`, lower ground is left be."""

    id: str
    points: np.ndarray
    width: float
    cut_only: bool = False


@dataclass(frozen=True, eq=False)
class Pad:
    """Ground brought to one `level` inside an outline of (x, z).

    A `walled` pad has no slopes round it, since its maker draws the wall. With `cut_only`, lower ground is left be.
    """

    id: str
    outline: np.ndarray
    level: float
    walled: bool = False
    cut_only: bool = False


@dataclass(frozen=True)
class Earthworks:
    """What a stage that joins the collection `earthworks` returns."""

    beds: tuple[Bed, ...] = ()
    pads: tuple[Pad, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Ground(Heightfield):
    """The finished ground. `moved` is the metres that earthworks added (+) or dug (-) at each sample.

    A sample is `paved` if it is a corner of a triangle that lies close under a road or a pad.
    """

    moved: Annotated[np.ndarray, Dims("z", "x")]
    paved: Annotated[np.ndarray, Dims("z", "x")]
    figures: dict[str, Any] = field(default_factory=dict)
