"""Rasters that mark parts of the terrain."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.strips import strips
from pipeline.stages.terrain.read.formats import open_raster
from pipeline.stages.terrain.read.raster import Layout, Raster, check_size, flipped
from pipeline.stages.terrain.read.sheet import Sheet

ASPECT_TOLERANCE = 0.02  # by which a mask's proportions may differ from the map's


def read_mask(
    path: Path,
    layout: Layout,
    ground: Raster,
    cell: tuple[float, float] | None,
    flips: tuple[bool, bool],
    rows: np.ndarray,
    cols: np.ndarray,
) -> Sheet:
    """Stretch a raster over the whole of the ground's file, and look it up at that file's `rows` and `cols`."""
    shape = ground.shape if path.suffix.lower() in (".raw", ".r8", ".r16") else None
    mask = flipped(
        open_raster(path, replace(layout, layer=None, axes=None, shape=shape, sample_type=None), ground), *flips
    )
    aspect = ground.shape[1] / ground.shape[0]
    aspects = np.array([aspect, aspect * cell[0] / cell[1] if cell else aspect])
    if np.abs(aspects * mask.shape[0] / mask.shape[1] - 1).min() > ASPECT_TOLERANCE + 1 / min(mask.shape):
        raise InputError(
            f"its {mask.shape[1]} x {mask.shape[0]} samples are not in the proportions of the terrain's "
            f"{ground.shape[1]} x {ground.shape[0]}. A mask covers the whole file, before any crop."
        )
    rows, cols = (
        ((along + 0.5) * own / theirs).astype(int)
        for along, own, theirs in zip((rows, cols), mask.shape, ground.shape, strict=True)
    )
    check_size(rows[-1] + 1 - rows[0], cols[-1] + 1 - cols[0])
    picked, brightest = Sheet((len(rows), len(cols))), 0.0
    for first, bands in mask.read(slice(int(rows[0]), int(rows[-1]) + 1), slice(int(cols[0]), int(cols[-1]) + 1)):
        light = np.nan_to_num(np.ma.filled(bands, 0).max(axis=0), copy=False)
        light[np.isin(light, mask.nodata)] = 0
        brightest = max(brightest, float(light.max()))
        top, bottom = np.searchsorted(rows, [first, first + len(light)])
        for part in strips(bottom - top, len(cols)):
            within = slice(top + part.start, top + part.stop)
            picked[within] = light[rows[within] - first][:, cols - cols[0]]
    # Pictures have soft edges and noise, so they are cut half way. Elsewhere any class or count is a mark.
    least = brightest / 2 if light.dtype.kind == "u" and brightest > 64 else 0
    marked = Sheet(picked.shape, bool)
    for part in picked.strips:
        marked[part] = picked[part] > least
    return marked
