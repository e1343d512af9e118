"""Earthworks applied to a window of the ground. A sample's result is the same in any window that has its halo."""

import math

import numpy as np

from pipeline.stages.ground.cones import add_cones
from pipeline.stages.ground.config import Slopes
from pipeline.stages.ground.faces import NEAR, press, rasterise
from pipeline.stages.ground.works import BED, BRIDGE, CUT, PAD, WALLED, Works

PLAY = 0.03  # m that the ground may stand over a bed between samples; less than any road's `sink`
KEEP_BACK = 16.0  # m from a river or a bridge within which fill is held back
BLEND = 1.0  # m of height over which a slope turns into the hill


def halo_of(cell: float) -> int:
    """In samples."""
    return math.ceil(KEEP_BACK / cell) + 3


def dig(
    base: np.ndarray, river: np.ndarray | None, corner: tuple[int, int], cell: float, works: Works, slopes: Slopes
) -> tuple[np.ndarray, np.ndarray]:
    """The dug heights, and which samples something paves. `corner` is the first sample's row and column in the map.

    From weakest to strongest: fills, cuts, pads, beds, and the rule that no ground stands over a face.
    """
    faces = works.faces / [cell, 1, cell]
    faces[works.roles == BED, :, 1] += PLAY

    def of(*roles: int) -> np.ndarray:
        return faces[np.isin(works.roles, roles)]

    def raster(*roles: int, lowest: bool = True) -> np.ndarray:
        heights = np.full(base.shape, np.nan)
        rasterise(of(*roles), *corner, lowest, heights)
        return heights

    def pressed(ground: np.ndarray, *roles: int) -> np.ndarray:
        lowered = ground.copy()
        press(of(*roles), *corner, ground, lowered, paved)
        return lowered

    bridges, beds, pads = raster(BRIDGE), raster(BED) - PLAY, raster(PAD, WALLED, lowest=False)
    unfilled = np.isfinite(bridges) if river is None else np.isfinite(bridges) | river
    ground = _sloped(base, unfilled, corner, cell, works.banks, slopes)
    paved = np.zeros(base.shape, bool)

    on_bed, on_pad = np.isfinite(beds), np.isfinite(pads)
    ground[on_pad] = pads[on_pad]
    ground[on_bed] = beds[on_bed]
    if (works.roles == PAD).any():  # A bed may cross a plain pad, and a smaller pad stand on it.
        ground = np.where(on_bed | (pads > raster(PAD)), ground, pressed(ground, PAD))
    ceiling = np.fmin(bridges, raster(WALLED, CUT))
    ground = pressed(np.fmin(ground, ceiling), BED, WALLED, CUT, BRIDGE)
    ground[np.isnan(base)] = np.nan
    return ground, paved | on_bed | on_pad | (ground > ceiling - NEAR)


def _sloped(
    base: np.ndarray, unfilled: np.ndarray, corner: tuple[int, int], cell: float, banks: np.ndarray, slopes: Slopes
) -> np.ndarray:
    """Where a fill and a cut disagree the cut wins, so that the step falls at the higher rim, under its wall."""
    bounds = np.empty((*base.shape, 4))
    bounds[:] = -np.inf, 0, np.inf, 0
    add_cones(np.ascontiguousarray(banks), cell, *corner, slopes.shoulder_at(cell), slopes.rounding_at(cell), bounds)
    reached = np.isfinite(bounds[..., 2])
    fill, fall, cut, rise = bounds[reached].T
    filled = _soft_maximum(base[reached], fill, np.minimum(fall, BLEND))
    if unfilled.any() and reached.any():
        from scipy import ndimage

        clear = ndimage.distance_transform_edt(~unfilled)[reached] * cell
        filled = np.minimum(filled, np.where(clear < KEEP_BACK, base[reached] + slopes.steepest_fill * clear, np.inf))
    ground = base.copy()
    ground[reached] = -_soft_maximum(-filled, -cut, np.minimum(rise, BLEND))
    return ground


def _soft_maximum(a: np.ndarray, b: np.ndarray, blend: np.ndarray) -> np.ndarray:
    """The greater, with the crease rounded where they are within `blend` of each other."""
    return np.maximum(a, b) + np.maximum(blend - np.abs(a - b), 0) ** 2 / (4 * blend + 1e-12)
