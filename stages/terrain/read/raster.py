"""What every format's reader returns, and what the user may say about a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np

from pipeline import InputError, Range, did_you_mean
from pipeline.stages.terrain.read.names import is_height

LIMIT = 16_385
"""The most samples that are loaded is this squared."""

Metres = Annotated[float, Range(gt=0)]
Side = Annotated[int, Range(ge=2)]


class UnknownFormat(InputError):
    """No reader knows the file."""


@dataclass(frozen=True)
class Layout:
    """How to find the samples in a file that does not say."""

    layer: str | None
    axes: list[str] | None
    shape: tuple[Side, Side] | None
    sample_type: Literal["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"] | None
    byte_order: Literal["little", "big"] | None
    decimal: Literal["point", "comma"] | None


@dataclass(frozen=True)
class Placement:
    """Where a north-up grid lies, in the file's own coordinates, eastward and northward."""

    step: tuple[float, float]
    middle: tuple[float, float]
    crs: str | dict[str, Any] | None = None
    """The coordinate system, as text or as the attributes of a CF grid mapping."""
    unit: str | None = None
    """The coordinates' unit, where it is stated apart from the system."""


@dataclass
class Raster:
    """What a file states, as it states it, and a way to read part of it."""

    format: str
    shape: tuple[int, int]
    read: Callable[[slice, slice], np.ndarray]
    """Rows and columns, north-up, as (band, row, col): one band or three. A masked array if the file declares voids."""
    cell: tuple[float, float] | None = None
    placement: Placement | None = None
    range: tuple[float, float] | None = None
    surveyed: bool = False
    """Whether the file says that its values are heights, so that none is taken for a picture's code."""
    gain: float = 1.0
    offset: float = 0.0
    units: list[str] = field(default_factory=list)
    """Each statement of the heights' unit, which holds once `gain` and `offset` are applied."""
    positive: Literal["up", "down", "unclear"] = "up"
    nodata: tuple[float, ...] = ()
    blank: float | None = None
    """What a sample that was never written reads as, in the formats that can have one."""
    exported: bool = False
    """Whether a sidecar of ours describes it, so that nothing is in doubt."""
    bits: int | None = None
    sea_level: float | None = None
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


def flipped(raster: Raster, x: bool, z: bool) -> Raster:
    """With west and east exchanged, or north and south, or both."""

    def read(*window: slice) -> np.ndarray:
        rows, cols = (
            slice(size - part.stop, size - part.start) if flip else part
            for part, flip, size in zip(window, (z, x), raster.shape, strict=True)
        )
        return raster.read(rows, cols)[:, :: -1 if z else 1, :: -1 if x else 1]

    return replace(raster, read=read)


def north_up(raster: Raster, east_first: bool, south_first: bool) -> Raster:
    if south_first:
        raster.notes.append("The file is stored south-up, and was turned north-up.")
    if east_first:
        raster.notes.append("The file is stored from east to west, and was turned round.")
    return flipped(raster, east_first, south_first)


def check_size(rows: int, cols: int, advice: str = "Choose a part with terrain.crop.") -> None:
    if rows * cols > LIMIT**2:
        raise InputError(f"{cols:,} x {rows:,} samples are past the limit of {LIMIT:,} x {LIMIT:,}. {advice}")


def choose_layer(names: Sequence[str], wanted: str | None, kind: str = "arrays") -> str:
    """The array, band or column of heights among those of one file."""
    if not names:
        raise InputError("it holds no array of rows and columns.")
    listed = ", ".join(names)
    if wanted is not None:
        if str(wanted) not in names:
            raise InputError(f"terrain.layer={wanted} is not among {listed}.{did_you_mean(str(wanted), names)}")
        return str(wanted)
    likely = [name for name in names if is_height(name.split("/")[-1])] or names
    if len(likely) > 1:
        likely = [name for name in likely if name == "terrain/height"]
    if len(likely) != 1:
        raise InputError(f"it holds several {kind} ({listed}). Name the heights with terrain.layer.")
    return likely[0]
