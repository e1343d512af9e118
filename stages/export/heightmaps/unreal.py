"""Heights for Unreal's landscape."""

import io
import math
from dataclasses import replace

from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.heightmaps.codes import TOP, encode, padded
from pipeline.stages.model.heightfield import Heightfield

COMPONENTS = ((63, 1), (63, 2), (127, 2), (255, 2))  # quads along a section, and sections along a component
MOST_COMPONENTS = 32  # along a side
ZERO, CODES_A_UNIT = 32768, 128  # a landscape's height is (code - ZERO) / CODES_A_UNIT times its Z scale
CM = 100


@stage(target="unreal")
def unreal_files(terrain: Heightfield) -> Files:
    codes, sidecar = encode(terrain)
    quads, sections = next(
        (size for size in COMPONENTS if math.prod(size) * MOST_COMPONENTS >= max(codes.shape) - 1), COMPONENTS[-1]
    )
    down, across = (math.ceil((count - 1) / (quads * sections)) for count in codes.shape)
    sidecar = replace(sidecar, shape=(down * quads * sections + 1, across * quads * sections + 1))
    low, high = sidecar.range
    step = (high - low) / TOP
    settings = {
        "section_size": quads,
        "sections_per_component": [sections, sections],
        "components": [across, down],
        "scale": [sidecar.cell * CM, sidecar.cell * CM, step * CODES_A_UNIT * CM],
        "location": [0.0, 0.0, (low + ZERO * step) * CM],
    }
    file = io.BytesIO()
    Image.fromarray(padded(codes, sidecar.shape)).save(file, "PNG", compress_level=3)
    return {"unreal/heights.png": file.getvalue(), "unreal/heights.png.json": sidecar.to_json("unreal", settings)}
