"""The earth that was moved: how much, and where."""

from typing import Any

import numpy as np
from PIL import Image

from pipeline.stages.export.map.ground import Shaded
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.pictures.canvas import framed
from pipeline.stages.pictures.shade import resampled

CUT, FILL = (200, 50, 30), (30, 90, 200)
TOUCHED = 0.05  # m; less does not count as a change
STRIP = 512  # rows read at once
STRONGEST = 1.0  # m of cut or fill that has the full colour


def earth_figures(ground: Ground) -> dict[str, Any]:
    strips = (ground.tiled("moved")[top : top + STRIP, :] for top in range(0, ground.shape[0], STRIP))
    moved, area = np.concatenate([strip[np.abs(strip) > 0] for strip in strips], dtype=np.float64), ground.cell**2
    return {
        "cut_m3": round(float(-moved[moved < 0].sum() * area)),
        "fill_m3": round(float(moved[moved > 0].sum() * area)),
        "ground_changed_m2": round(float((np.abs(moved) > TOUCHED).sum() * area)),
        "deepest_cut_m": round(float(-moved.min(initial=0.0)), 1) + 0.0,
        "highest_fill_m": round(float(moved.max(initial=0.0)), 1),
    }


def earth_picture(ground: Ground, shaded: Shaded) -> Image.Image:
    pale = Image.fromarray(shaded.picture).convert("L").point(lambda grey: 110 + 0.57 * grey).convert("RGB")
    moved = np.nan_to_num(resampled(ground.tiled("moved"), ground.cell, shaded.view.frame, shaded.view.size))
    for sign, colour in ((-1, CUT), (1, FILL)):
        pale.paste(colour, mask=Image.fromarray((255 * np.clip(sign * moved / STRONGEST, 0, 1)).astype(np.uint8)))
    return framed(pale, shaded.view.frame, "Cut (red) and fill (blue)").image
