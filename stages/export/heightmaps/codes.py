"""Heights as 16-bit codes, on a grid of the size that an engine accepts."""

import numpy as np

from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.read.raster import strips
from pipeline.stages.terrain.read.sidecar import Sidecar

TOP = 65535
LEAST_SPAN = 1.0  # m; no engine takes a terrain of no height


def encode(terrain: Heightfield) -> tuple[np.ndarray, Sidecar]:
    """Little-endian codes that span the ground's heights. Where there are voids, code 0 is kept for them."""
    height = terrain.height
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
        cell=terrain.cell,
        origin=(0.0, 0.0),
        values="uint16",
        range=(low, high),
        nodata=0 if voids else None,
        sea_level=terrain.sea_level,
    )


def padded(codes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The south and east edges carried outward. Resampling instead would move the ground under the deck."""
    return np.pad(codes, [(0, wanted - had) for wanted, had in zip(shape, codes.shape, strict=True)], "edge")
