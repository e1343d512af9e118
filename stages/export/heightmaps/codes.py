"""Heights as 16-bit codes, on grids of the size that an engine accepts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from pipeline.stages.geometry.strips import strips
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.sidecar import Sidecar

TOP = 65535
LEAST_SPAN = 1.0  # m; no engine takes a terrain of no height


def encode(ground: Heightfield) -> tuple[np.ndarray, Sidecar]:
    """Little-endian codes that span the ground's heights. Where there are voids, code 0 is kept for them."""
    height = ground.height
    low, high = float(np.nanmin(height)), float(np.nanmax(height))
    high = max(high, low + LEAST_SPAN)
    voids = bool(np.isnan(height).any())
    if voids:
        low -= (high - low) / (TOP - 1)
    codes = np.empty(height.shape, "<u2")
    for rows in strips(*height.shape):
        codes[rows] = np.nan_to_num(np.round((height[rows].astype(np.float64) - low) * (TOP / (high - low))))
    shape = height.shape[0], height.shape[1]
    return codes, Sidecar(
        shape=shape,
        ground=shape,
        cell=ground.cell,
        origin=ground.origin,
        values="uint16",
        range=(low, high),
        nodata=0 if voids else None,
        sea_level=ground.sea_level,
    )


def padded(samples: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The south and east edges carried outward. Resampling instead would move the ground under the roads."""
    wanted = (*shape, *samples.shape[2:])
    return np.pad(samples, [(0, side - had) for side, had in zip(wanted, samples.shape, strict=True)], "edge")


def tiles(codes: np.ndarray, whole: Sidecar, shape: tuple[int, int]) -> Iterator[tuple[str, np.ndarray, Sidecar]]:
    """The name, codes and sidecar of each tile of this shape that the map needs. Neighbours share an edge."""
    rows, cols = (range(0, count - 1, side - 1) for count, side in zip(codes.shape[:2], shape, strict=True))
    for (down, row), (across, col) in product(enumerate(rows), enumerate(cols)):
        part = codes[row : row + shape[0], col : col + shape[1]]
        origin = whole.origin[0] + col * whole.cell, whole.origin[1] + row * whole.cell
        name = "heights" if len(rows) == len(cols) == 1 else f"heights_x{across}_z{down}"
        yield name, padded(part, shape), replace(whole, shape=shape, ground=(len(part), part.shape[1]), origin=origin)
