"""What every format's reader returns, and what the user may say about a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np

from pipeline import InputError, Range
from pipeline.errors import did_you_mean

LIMIT = 16_385
"""The most samples that are loaded is this squared."""

HEIGHT_NAMES = ("height", "heights", "heightmap", "elevation", "elev", "altitude", "dem", "z")

Metres = Annotated[float, Range(gt=0)]
Side = Annotated[int, Range(ge=2)]


@dataclass(frozen=True)
class Layout:
    """How to find the samples in a file that does not say."""

    layer: int | str | None
    shape: tuple[Side, Side] | None
    byte_order: Literal["little", "big"] | None
    decimal: Literal["point", "comma"] | None


@dataclass
class Raster:
    """A file's header, and a way to read part of it."""

    format: str
    shape: tuple[int, int]
    read: Callable[[slice, slice], np.ndarray]
    """Rows and columns, north-up, as (band, row, col): one band or three. A masked array if the file declares voids."""
    cell: tuple[float, float] | None = None
    range: tuple[float, float] | None = None
    surveyed: bool = False
    """Whether the file says that its values are heights, so that none is taken for a picture's code."""
    gain: float = 1.0
    offset: float = 0.0
    unit: float = 1.0
    """Metres in one unit of height, once `gain` and `offset` are applied."""
    nodata: float | None = None
    bits: int | None = None
    sea_level: float | None = None
    grid: dict[str, Any] | None = None
    """The `crs`, `transform`, `width` and `height` of the north-up grid, if the file is placed on the Earth."""
    notes: list[str] = field(default_factory=list)


def of_array(format: str, array: Any, **header: Any) -> Raster:
    """A raster over anything that slices like an array: (row, col), or (row, col, channel) as pictures are."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected numbers, got values of type {array.dtype}.")
    shape = tuple(array.shape)
    if len(shape) == 3 and shape[0] == 1:
        return Raster(format, shape[1:], lambda rows, cols: np.asarray(array[:, rows, cols]), **header)
    if len(shape) == 3 and shape[2] in (1, 3, 4):
        return Raster(format, shape[:2], lambda rows, cols: np.moveaxis(array[rows, cols, :3], 2, 0), **header)
    if len(shape) != 2:
        raise InputError(f"expected rows and columns of heights, got an array of shape {shape}.")
    return Raster(format, shape, lambda rows, cols: np.asarray(array[rows, cols])[None], **header)


def check_size(rows: int, cols: int, advice: str = "Choose a part with terrain.crop.") -> None:
    if rows * cols > LIMIT**2:
        raise InputError(f"{cols:,} x {rows:,} samples are past the limit of {LIMIT:,} x {LIMIT:,}. {advice}")


def choose_layer(names: Sequence[str], wanted: int | str | None) -> str:
    """The array of heights among those of one file."""
    if not names:
        raise InputError("it holds no array of rows and columns.")
    listed = ", ".join(names)
    if wanted is not None:
        if str(wanted) not in names:
            raise InputError(f"terrain.layer={wanted} is not among {listed}.{did_you_mean(str(wanted), names)}")
        return str(wanted)
    likely = [name for name in names if name.lower().split("/")[-1] in HEIGHT_NAMES] or names
    if len(likely) > 1:
        likely = [name for name in likely if name == "terrain/height"]
    if len(likely) != 1:
        raise InputError(f"it holds several arrays ({listed}). Name the heights with terrain.layer.")
    return likely[0]
