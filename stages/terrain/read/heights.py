"""From a file's values to metres."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.strips import strips
from pipeline.stages.terrain.read import earth, units
from pipeline.stages.terrain.read.raster import Metres, Raster
from pipeline.stages.terrain.read.sheet import Sheet
from pipeline.stages.terrain.read.voids import FAR, SHEER, refuse_pits, void_undeclared

GREY_TOLERANCE = 2  # codes of 255 by which a lossy picture's channels may differ
OVERSHOOT = 0.5  # how far past 0 to 1, or -1 to 1, a normalised picture may stray
EARTH = (-12_000.0, 9_500.0)  # m; packed colours that leave this were packed another way
TALLEST = 25_000.0  # m

NEEDS_RANGE = "terrain.range=[lo,hi], the metres at its lowest and highest code"
NEEDS_CELL = "terrain.cell, the metres between samples"

type Window = tuple[slice, slice]


@dataclass(frozen=True)
class Coding:
    """What a file's values stand for, where it does not say."""

    range: tuple[float, float] | None
    height_unit: Literal["m", "dm", "cm", "mm", "km", "ft", "us-ft", "in", "yd", "fathom"] | Metres | None
    positive: Literal["up", "down"] | None
    encoding: Literal["terrarium", "terrain-rgb"] | None
    nodata: float | Literal["none"] | None


def to_metres(
    raster: Raster, window: Window, coding: Coding, has_sea: bool, notes: list[str], source: dict[str, Any]
) -> tuple[Sheet, bool]:
    """Heights with NaN for voids, and whether they are metres. If not, they run from 0 to 1 over the file's codes.

    What was assumed is added to `notes`, and the type and range of the file's own values to `source`.
    """
    values, in_metres = _upward(raster, window, coding, has_sea, notes, source)
    positive = coding.positive or raster.positive
    if positive == "unclear":
        raise InputError(
            "its values are named as depths, but it does not say which way they run. "
            "Set terrain.positive=down if a greater value is deeper, or terrain.positive=up if it is higher."
        )
    if positive == "down":
        notes.append("The values are depths, and were turned into heights.")
        values = rescaled(values, -1.0, 0.0 if in_metres else 1.0)
    return values, in_metres


def _upward(
    raster: Raster, window: Window, coding: Coding, has_sea: bool, notes: list[str], source: dict[str, Any]
) -> tuple[Sheet, bool]:
    told = () if coding.nodata is None or coding.nodata == "none" else (coding.nodata,)
    values = Sheet((window[0].stop - window[0].start, window[1].stop - window[1].start))
    for first, bands in raster.read(*window):
        for rows in strips(*bands.shape[1:]):
            top = first - window[0].start + rows.start
            values[top : top + rows.stop - rows.start] = _one_band(bands[:, rows], coding, raster.nodata + told)
    if coding.encoding:
        notes.append(f"The colours were unpacked as {coding.encoding}.")
    codes = _code_range(bands.dtype, raster.bits) if not coding.encoding else None
    span = coding.range or raster.range
    is_picture = codes is not None and codes[0] == 0 and not (raster.surveyed or coding.height_unit)
    if not (codes and codes[0] == 0 and (is_picture or span)):
        void_undeclared(values, notes)
    low, high = values.span()
    if np.isnan(low):
        raise InputError("it holds no ground: every sample is a void. Check terrain.nodata and terrain.crop.")
    source |= {"type": bands.dtype.name + " colour" * (len(bands) > 1), "values": [low, high]}
    if coding.encoding:
        if coding.range:
            raise InputError(f"terrain.encoding={coding.encoding} already gives metres. Leave out terrain.range.")
        if low < EARTH[0] or high > EARTH[1]:
            raise InputError(
                f"terrain.encoding={coding.encoding} gives heights of {low:,.0f} to {high:,.0f} m, "
                "so it is not this picture's encoding."
            )
        return values, True
    normalised = codes is None and low >= -1 - OVERSHOOT and high <= 1 + OVERSHOOT
    if span:
        if span[0] >= span[1]:
            raise InputError(f"expected terrain.range=[lo,hi] with lo under hi, got [{span[0]:g},{span[1]:g}].")
        if not (codes or normalised):
            raise InputError(
                f"terrain.range gives the metres at 0.0 and 1.0, but the file holds {low:g} to {high:g}. "
                "Leave it out to take these as metres, or rescale them with terrain.tall."
            )
        first, last = codes or (0, 1)
        gain = (span[1] - span[0]) / (last - first)
        notes.append(f"Values {first} to {last} stand for {span[0]:g} to {span[1]:g} m.")
        if codes and last <= 255:
            notes.append(f"The file is {last.bit_length()}-bit, so its ground is stepped, by {gain:.3g} m.")
        return rescaled(values, gain, span[0] - first * gain), True
    if codes and is_picture:
        if codes[1] <= 255:
            notes.append(f"The file is {codes[1].bit_length()}-bit, so its ground is stepped.")
        return rescaled(values, 1 / codes[1], 0.0), False
    if normalised and low < high and not (raster.surveyed or coding.height_unit):
        return values, False
    unit = _unit(raster, coding, notes)
    if coding.nodata != "none" and not raster.exported:
        # Cliffs rise from the sea, and a hand-made map may have them anywhere.
        sheer = FAR if has_sea or raster.blank is None else SHEER
        refuse_pits(
            values, raster.blank if raster.blank and np.isfinite(raster.blank) else 0.0, abs(raster.gain) * unit, sheer
        )
    if raster.format == "raw" and codes == (0, 65535) and high * unit > TALLEST:
        raise InputError(
            f"its values reach {high:g}, which is higher than any mountain. If they are signed, set "
            f"terrain.sample_type=int16; if they are codes, give {NEEDS_RANGE}."
        )
    if (high - low) * raster.gain * unit > TALLEST and not coding.height_unit:
        raise InputError(
            f"its values run from {low:g} to {high:g}, which as metres is taller than any mountain. Give "
            + (f"{NEEDS_RANGE}, or " if codes else "")
            + "their unit with terrain.height_unit, or the value that marks a void with terrain.nodata."
        )
    if (raster.gain, raster.offset) != (1, 0):
        notes.append(f"The file's own scale of {raster.gain:g} and offset of {raster.offset:g} were applied.")
    if unit != 1:
        name = " (feet)" if earth.FEET[0] < unit < earth.FEET[1] else ""
        notes.append(f"Heights in units of {unit:.4g} m{name} became metres.")
    elif not raster.surveyed:
        notes.append("The values are taken as metres.")
    if codes and codes[1] <= 255:
        notes.append(f"The file is 8-bit, so its ground is stepped, by {raster.gain * unit:.3g} m.")
    return rescaled(values, raster.gain * unit, raster.offset * unit), True


def _unit(raster: Raster, coding: Coding, notes: list[str]) -> float:
    """Metres in one unit of height."""
    if isinstance(coding.height_unit, int | float):
        return coding.height_unit
    if stated := units.height_unit([coding.height_unit] if coding.height_unit else raster.units):
        return stated
    if foot := earth.foot_of(raster.placement):
        notes.append(
            "The file gives its heights no unit. Unless terrain.height_unit is set, they are feet, like its cells."
        )
    return foot or 1.0


def rescaled(values: Sheet, gain: float, offset: float) -> Sheet:
    """In place, by way of float64, so that equal heights come out equal from every format."""
    if (gain, offset) != (1, 0):
        # Without the rounding, the code for 0 m can come out a hair over the sea.
        values.change(lambda part: np.round(part.astype(np.float64) * gain + offset, 9))
    return values


def _code_range(dtype: np.dtype, bits: int | None) -> tuple[int, int] | None:
    """None for floats, and for integers so wide that no one spreads heights over them."""
    if dtype.kind not in "iu" or dtype.itemsize > 2:
        return None
    return (0, 2**bits - 1) if bits and dtype.kind == "u" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _one_band(bands: np.ndarray, coding: Coding, nodata: tuple[float, ...]) -> np.ndarray:
    if coding.encoding and (len(bands) != 3 or bands.dtype != np.uint8):
        raise InputError(f"terrain.encoding={coding.encoding} needs a picture in 8-bit colour, which this is not.")
    with np.errstate(over="ignore", invalid="ignore"):
        part: np.ndarray = np.ma.getdata(bands).astype(np.float64 if len(bands) > 1 else np.float32)
        if isinstance(declared := np.ma.getmask(bands), np.ndarray):
            part[:, declared[0]] = np.nan
        if coding.encoding == "terrarium":
            part[0] = part[0] * 256 + part[1] + part[2] / 256 - 32768
        elif coding.encoding == "terrain-rgb":
            part[0] = (part[0] * 65536 + part[1] * 256 + part[2] - 100_000) / 10
        elif len(part) > 1 and (np.ptp(part, axis=0) > (GREY_TOLERANCE if bands.dtype == np.uint8 else 0)).any():
            raise InputError(
                "it is a colour picture. If its colours pack heights, set terrain.encoding=terrarium or "
                "terrain.encoding=terrain-rgb; if one band holds them, name it with terrain.layer."
            )
        values = np.asarray(part[0], np.float32)
        for mark in nodata:
            values[values == np.float32(mark)] = np.nan
    return values
