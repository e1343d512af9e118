"""Where earth was moved."""

import numpy as np
from PIL import Image

from pipeline.stages.export.map.ground import Shaded
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.pictures.canvas import framed
from pipeline.stages.pictures.shade import resampled

CUT, FILL = (200, 50, 30), (30, 90, 200)
STRONGEST = 1.0  # m of cut or fill that has the full colour


def earth_picture(ground: Ground, shaded: Shaded) -> Image.Image:
    pale = Image.fromarray(shaded.picture).convert("L").point(lambda grey: 110 + 0.57 * grey).convert("RGB")
    moved = np.nan_to_num(resampled(ground.tiled("moved"), ground.cell, shaded.view.frame, shaded.view.size))
    for sign, colour in ((-1, CUT), (1, FILL)):
        pale.paste(colour, mask=Image.fromarray((255 * np.clip(sign * moved / STRONGEST, 0, 1)).astype(np.uint8)))
    return framed(pale, shaded.view.frame, "Cut (red) and fill (blue)").image
