"""Heights for Unreal's landscape."""

import io
import math
from typing import Any

from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.heightmaps.codes import TOP, encode, tiles
from pipeline.stages.export.heightmaps.splats import PaintingConfig, Splats
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import MaskTile

COMPONENTS = ((63, 1), (63, 2), (127, 2), (255, 2))  # quads along a section, and sections along a component
MOST_COMPONENTS = 32  # along a side
MOST_QUADS = 8160  # along a side: the most whole components within the editor's cap of 8,191
ZERO, CODES_A_UNIT = 32768, 128  # a landscape's height is (code - ZERO) / CODES_A_UNIT times its Z scale
CM = 100


@stage(target="unreal")
def unreal_files(ground: Heightfield, mask_tile: dict[Any, MaskTile], *, painting: PaintingConfig) -> Files:
    """One landscape; or, past Unreal's largest, several of one size that share their edges."""
    codes, whole = encode(ground)
    spans = [(count - 1) / math.ceil((count - 1) / MOST_QUADS) for count in codes.shape]
    quads, sections = next(size for size in COMPONENTS if math.prod(size) * MOST_COMPONENTS >= max(spans))
    down, across = (math.ceil(span / (quads * sections)) for span in spans)
    low, high = whole.range
    step = (high - low) / TOP
    shape = down * quads * sections + 1, across * quads * sections + 1
    files = Splats(mask_tile, painting).files("unreal", whole, shape)
    for name, part, sidecar in tiles(codes, whole, shape):
        x, z = sidecar.origin
        settings = {
            "section_size": quads,
            "sections_per_component": [sections, sections],
            "components": [across, down],
            "scale": [whole.cell * CM, whole.cell * CM, step * CODES_A_UNIT * CM],
            "location": [x * CM, z * CM, (low + ZERO * step) * CM],
        }
        file = io.BytesIO()
        Image.fromarray(part).save(file, "PNG", compress_level=3)
        files |= {f"unreal/{name}.png": file.getvalue(), f"unreal/{name}.png.json": sidecar.to_json("unreal", settings)}
    return files
