"""Heights for Godot's Terrain3D add-on."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR

from pipeline import BuildError, Files, stage
from pipeline.stages.export.heightmaps.codes import encode, padded
from pipeline.stages.export.heightmaps.splats import PaintingConfig, Splats
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import MaskTile

REGION_SIZES = (256, 512, 1024)  # samples; from Terrain3D's default up to the one that holds the longest side
MOST_REGIONS = 16  # east and south of the origin
SPACING = (0.25, 100.0)  # m; Terrain3D clamps to these


@stage(target="terrain3d")
def terrain3d_files(ground: Heightfield, mask_tile: dict[Any, MaskTile], *, painting: PaintingConfig) -> Files:
    """Whole regions, since Terrain3D fills the rest of a partial one with height 0."""
    region = _region_size(ground)
    codes, sidecar = encode(ground)
    rows, cols = (count + -count % region for count in codes.shape)
    sidecar = replace(sidecar, shape=(rows, cols))
    settings = {
        "region_size": region,
        "vertex_spacing": sidecar.cell,
        "import_position": [0, 0],
        "import_scale": 1,
        "height_offset": 0,
    }
    # Terrain3D's holes are in its control map, so a void is given a height: one just under all the ground.
    floor = None if sidecar.nodata is None else float(np.floor(sidecar.range[0]) - 1)
    metres = padded(ground.height, sidecar.shape)
    metres[np.isnan(metres)] = floor
    exact = replace(sidecar, values="metres", range=(float(metres.min()), float(metres.max())), nodata=floor)
    r16 = {**settings, "r16_range": sidecar.range, "r16_size": sidecar.shape[::-1]}
    files = (splats := Splats(mask_tile, painting)).files("terrain3d", sidecar, sidecar.shape)
    if splats:
        control = padded(splats.control_map(np.isnan(ground.height)), sidecar.shape)
        files["terrain3d/control.exr"] = _exr(control.view(np.float32))
    return files | {
        "terrain3d/heights.exr": _exr(metres),
        "terrain3d/heights.exr.json": exact.to_json("terrain3d", settings),
        "terrain3d/heights.r16": padded(codes, sidecar.shape).tobytes(),
        "terrain3d/heights.r16.json": sidecar.to_json("terrain3d", r16),
    }


def _region_size(ground: Heightfield) -> int:
    if not SPACING[0] <= ground.cell <= SPACING[1]:
        raise BuildError(
            f"Terrain3D's vertex_spacing runs from {SPACING[0]:g} to {SPACING[1]:g} m, and this ground's samples are "
            f"{ground.cell:.5g} m apart. Rescale the map with terrain.wide, or in a level set ground.cell."
        )
    rows, cols = ground.shape
    fitting = [size for size in REGION_SIZES if size * MOST_REGIONS >= max(rows, cols)]
    if not fitting:
        raise BuildError(
            f"Terrain3D imports at most {REGION_SIZES[-1] * MOST_REGIONS:,} samples a side, and this ground has "
            f"{cols:,} x {rows:,}. Choose a part with terrain.crop, or in a level raise ground.cell."
        )
    return fitting[0]


def _exr(metres: np.ndarray) -> bytes:
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "heights.exr")
        OpenEXR.File(header, dict.fromkeys("RGB", metres)).write(str(path))
        return path.read_bytes()
