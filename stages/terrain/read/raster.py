"""What every format's reader returns, and what the user may say about a file."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np

from pipeline import InputError, Range, did_you_mean
from pipeline.stages.terrain.read.names import is_height

LIMIT = 16_385
"""The most samples that are loaded is this squared."""
FEWEST_READ, MOST_READ = 2**20, 2**25  # samples at a time

type Strips = Iterator[tuple[int, np.ndarray]]
"""Runs of rows, in any order: the first row of each, and its samples."""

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
    read: Callable[[slice, slice], Strips]
    """Rows and columns, north-up, as (band, row, col): one band or three. Masked arrays if the file declares voids."""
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


def runs_of(rows: slice, cols: slice, block: int = 1) -> list[slice]:
    """The rows in runs to read at a time. A file that is stored in blocks of so many rows decodes each once."""
    width = cols.stop - cols.start
    step = min(math.ceil(FEWEST_READ / width / block) * block, max(1, MOST_READ // width))
    firsts = range(rows.start - rows.start % block, rows.stop, step)
    return [
        slice(max(first, rows.start), min(first + step, rows.stop)) for first in firsts if first + step > rows.start
    ]


def of_array(format: str, array: Any, block: int = 1, **header: Any) -> Raster:
    """A raster over anything that slices like an array: (row, col), or (row, col, channel) as pictures are."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected numbers, got values of type {array.dtype}.")
    shape = tuple(array.shape)
    is_one_band = len(shape) == 3 and shape[0] == 1
    if not (is_one_band or shape[2:] in ((1,), (3,), (4,)) or len(shape) == 2):
        raise InputError(f"expected rows and columns of heights, got an array of shape {shape}.")

    def bands(rows: slice, cols: slice) -> np.ndarray:
        if is_one_band:
            return np.asarray(array[:, rows, cols])
        return np.moveaxis(array[rows, cols, :3], 2, 0) if shape[2:] else np.asarray(array[rows, cols])[None]

    def read(rows: slice, cols: slice) -> Strips:
        return ((run.start, bands(run, cols)) for run in runs_of(rows, cols, block))

    return Raster(format, shape[1:] if is_one_band else shape[:2], read, **header)


def of_mapped(format: str, mapped: Callable[[], np.ndarray], **header: Any) -> Raster:
    """A raster over a file that `mapped` maps into memory."""
    array = _Remapped(mapped)
    return of_array(format, array, LIMIT if array.is_by_column else 1, **header)


class _Remapped:
    """A mapping holds on to all that is read through it, so each serves for a few megabytes."""

    def __init__(self, mapped: Callable[[], np.ndarray]) -> None:
        self._mapped, whole = mapped, mapped()
        self.shape, self.dtype, self.is_by_column = whole.shape, whole.dtype, np.isfortran(whole)

    def __getitem__(self, window: tuple[slice, ...]) -> np.ndarray:
        view = self._mapped()[window]
        found = np.empty(view.shape, view.dtype)
        slowest = int(np.argmax(np.where(np.array(view.shape) > 1, view.strides, 0)))
        step = max(1, MOST_READ // view.strides[slowest])
        for first in range(0, view.shape[slowest], step):
            part = (slice(None),) * slowest + (slice(first, first + step),)
            found[part] = self._mapped()[window][part]
        return found


def flipped(raster: Raster, x: bool, z: bool) -> Raster:
    """With west and east exchanged, or north and south, or both."""

    def read(*window: slice) -> Strips:
        rows, cols = (
            slice(size - part.stop, size - part.start) if flip else part
            for part, flip, size in zip(window, (z, x), raster.shape, strict=True)
        )
        for first, bands in raster.read(rows, cols):
            yield (
                raster.shape[0] - first - bands.shape[1] if z else first,
                bands[:, :: -1 if z else 1, :: -1 if x else 1],
            )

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
