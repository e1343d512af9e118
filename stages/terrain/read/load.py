"""A user's heightfield as the `terrain` dataset."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from pipeline import InputError, Range
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.read import earth
from pipeline.stages.terrain.read.formats import open_raster
from pipeline.stages.terrain.read.heights import NEEDS_CELL, NEEDS_RANGE, Coding, rescaled, to_metres
from pipeline.stages.terrain.read.masks import read_mask
from pipeline.stages.terrain.read.raster import Layout, Metres, Raster, check_size, flipped
from pipeline.stages.terrain.read.resample import squared
from pipeline.stages.terrain.read.sheet import Sheet
from pipeline.stages.terrain.read.voids import fill_small

SEA_AT_ZERO = ("SRTMHGT", "DTED")  # formats that store the open sea as 0
SEA_SHARE = 0.01

# What no landscape passes.
GREATEST_RELIEF = 30_000.0  # m, from the lowest to the highest ground on Mars
STEEPEST = 20.0  # relief over the map's longer side; a close crop of a big wall has about 10
WIDEST = 45e6  # m, more than the way round the Earth


@dataclass(frozen=True)
class Shaping:
    """Which part of the file becomes the world, and how large."""

    cell: Metres | tuple[Metres, Metres] | None
    crs: str | None
    flip_x: bool
    flip_z: bool
    sea_level: float | None
    fill: Annotated[int, Range(ge=0, le=1_000_000)]
    crop: tuple[float, float, float, float] | None
    tall: Metres | None
    wide: Metres | None


class NoScale(InputError):
    """The file was read, but neither it nor the config says how large it is."""

    unscaled: Heightfield
    """What was read, with cells of 1."""


@contextmanager
def _about(key: str, path: Path) -> Iterator[None]:
    """Readers say only what is wrong. This adds which file."""
    try:
        yield
    except InputError as error:
        error.args = (f"Cannot use {key}={path}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"Cannot use {key}={path}: {error.strerror or error}.") from error


def load_terrain(
    path: Path, layout: Layout, coding: Coding, shaping: Shaping, masks: Mapping[str, Path | None]
) -> Heightfield:
    """`masks` gives the file, if any, for each boolean variable to add."""
    with _about("terrain.path", path):
        flips = shaping.flip_x, shaping.flip_z
        raster = flipped(earth.with_system(open_raster(path, layout), shaping.crs), *flips)
        notes = list(raster.notes)
        notes += [
            f"The map was flipped from {way}."
            for way, flip in zip(("west to east", "north to south"), flips, strict=True)
            if flip
        ]
        cell = _cell(raster, shaping, notes)
        window = _window(raster.shape, cell, shaping.crop, notes)
        check_size(*(part.stop - part.start for part in window))
        source: dict[str, Any] = {"format": raster.format, "shape": list(raster.shape)}
        has_sea = raster.format in SEA_AT_ZERO or (shaping.sea_level, raster.sea_level) != (None, None)
        height, in_metres = to_metres(raster, window, coding, has_sea, notes, source)
        source["filled"], source["void"] = fill_small(height, shaping.fill, notes)
        if missing := _missing_scale(bool(cell or shaping.wide), in_metres or bool(shaping.tall)):
            error = NoScale(missing)
            error.unscaled = Heightfield(height.finished(), 1.0, source=source, notes=tuple(notes))
            raise error
        sea_level = _sea_level(height, raster, notes) if shaping.sea_level is None else shaping.sea_level
        read_shape = height.shape
        height, side = squared(height, cell or (1.0, 1.0), notes)
        stretch = side / np.array(cell or (1.0, 1.0))[::-1]
        side = _resize(height, side, sea_level, shaping, bool(cell) and in_metres, in_metres, notes)
        low, high = height.span()
        _refuse_unearthly(high - low, side * (max(height.shape) - 1))
    marked = {}
    # Where each row and column of the result lies among the file's own.
    rows, cols = (
        part.start + np.minimum(np.arange(count) * step, read - 1)
        for part, count, step, read in zip(window, height.shape, stretch, read_shape, strict=True)
    )
    for name, file in masks.items():
        if file:
            with _about(f"terrain.{name}_mask", file):
                mask = read_mask(file, layout, raster, cell, flips, rows, cols)
            marked[name] = mask.finished()
            notes.append(f"The {name.replace('_', '-')} mask marks {mask.count(True) / mask.size:.1%} of the map.")
    if high - low < 2:
        notes.append(f"The ground is flat to within {high - low:.2g} m. If it should not be, set terrain.range.")
    return Heightfield(
        height.finished(),
        side,
        sea_level,
        river=marked.get("river"),
        keep_out=marked.get("keep_out"),
        source=source,
        notes=tuple(notes),
    )


def _cell(raster: Raster, shaping: Shaping, notes: list[str]) -> tuple[float, float] | None:
    if shaping.cell is None:
        if raster.cell and not all(0 < side < math.inf for side in raster.cell):
            raise InputError(f"its cells measure {raster.cell[0]:g} x {raster.cell[1]:g} m. Set terrain.cell.")
        return raster.cell or (earth.cell_of(raster.placement, notes) if raster.placement else None)
    x, z = map(float, np.broadcast_to(shaping.cell, 2))
    with suppress(InputError):  # terrain.cell is the cure for cells that cannot be worked out
        own = raster.cell or (earth.cell_of(raster.placement, []) if raster.placement else None)
        if own and not np.allclose(own, (x, z)):
            notes.append(f"terrain.cell replaces the file's own cells of {own[0]:.4g} x {own[1]:.4g} m.")
    return x, z


def _window(
    shape: tuple[int, int], cell: tuple[float, float] | None, crop: tuple[float, ...] | None, notes: list[str]
) -> tuple[slice, slice]:
    if crop is None:
        return slice(0, shape[0]), slice(0, shape[1])
    if cell is None:
        raise InputError(f"terrain.crop is in metres, so it needs {NEEDS_CELL}.")
    cols, rows = (
        slice(max(0, math.floor(low / side + 1e-6)), min(count, math.ceil(high / side - 1e-6) + 1))
        for low, high, side, count in zip(crop[:2], crop[2:], cell, shape[::-1], strict=True)
    )
    if crop[0] >= crop[2] or crop[1] >= crop[3] or min(rows.stop - rows.start, cols.stop - cols.start) < 2:
        raise InputError(
            f"expected terrain.crop=[x0,z0,x1,z1] with x0 under x1 and z0 under z1, on a map of "
            f"{(shape[1] - 1) * cell[0]:.0f} x {(shape[0] - 1) * cell[1]:.0f} m, got {list(crop)}."
        )
    notes.append(
        f"The map is cropped: its [0, 0] is [{cols.start * cell[0]:g}, {rows.start * cell[1]:g}] of the whole."
    )
    return rows, cols


def _sea_level(height: Sheet, raster: Raster, notes: list[str]) -> float | None:
    """Elsewhere, ground at exactly 0 is as likely to be a plain as the sea, so it is only pointed out."""
    mapped = raster.placement and raster.placement.crs
    if raster.sea_level is not None or not mapped or (share := height.count(0) / height.size) < SEA_SHARE:
        return raster.sea_level
    if raster.format in SEA_AT_ZERO:
        notes.append(f"The {share:.0%} of the map at exactly 0 m is taken as the sea. terrain.sea_level sets another.")
        return 0.0
    notes.append(f"{share:.0%} of the map is at exactly 0 m. If that is the sea, set terrain.sea_level=0.")
    return None


def _missing_scale(has_cell: bool, has_heights: bool) -> str | None:
    if has_cell and has_heights:
        return None
    if has_cell:
        return f"the file does not say how tall it is. Give {NEEDS_RANGE}, as well as terrain.cell."
    if has_heights:
        return (
            f"the file does not say how wide it is. Give {NEEDS_CELL} (its heights are known, or set by terrain.range)."
        )
    return f"the file has no scale. Give {NEEDS_CELL}, and {NEEDS_RANGE}."


def _resize(
    height: Sheet,
    side: float,
    sea_level: float | None,
    shaping: Shaping,
    to_scale: bool,
    in_metres: bool,
    notes: list[str],
) -> float:
    """Apply `tall` and `wide` to the heights in place, and return the new cell. `to_scale`: the slopes are known."""
    if not (shaping.tall or shaping.wide):
        return side
    low, high = height.span()
    foot = sea_level if sea_level is not None and in_metres else low
    if shaping.tall and high <= foot:
        raise InputError("terrain.tall cannot rescale ground that is flat or all under terrain.sea_level.")
    up = shaping.tall / (high - foot) if shaping.tall else None
    across = shaping.wide / (side * (height.shape[1] - 1)) if shaping.wide else None
    if to_scale:
        up, across = up or across, across or up
    up, across = up or 1.0, across or 1.0
    rescaled(height, up, (foot if in_metres else 0.0) - foot * up)
    wide = side * across * (height.shape[1] - 1)
    notes.append(f"The ground was rescaled to {(high - foot) * up:.5g} m tall and {wide:.5g} m wide.")
    return side * across


def _refuse_unearthly(relief: float, extent: float) -> None:
    if relief > GREATEST_RELIEF:
        raise InputError(
            f"its ground would be {relief:,.0f} m tall, which no planet's is. "
            "Check terrain.height_unit, terrain.range, terrain.nodata and terrain.tall."
        )
    if relief > STEEPEST * extent or extent > WIDEST:
        raise InputError(
            f"its ground would rise {relief:,.5g} m across {extent:,.5g} m, which no landscape does. Check "
            "terrain.cell (in metres; for cells in degrees set terrain.crs=EPSG:4326), terrain.range, "
            "terrain.height_unit, terrain.tall and terrain.wide."
        )
