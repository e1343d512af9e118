"""Heights for Godot's Terrain3D add-on."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenEXR

from pipeline import Files, stage
from pipeline.stages.export.heightmaps.codes import encode
from pipeline.stages.model.heightfield import Heightfield


@stage(target="terrain3d")
def terrain3d_files(terrain: Heightfield) -> Files:
    codes, sidecar = encode(terrain)
    settings = {"vertex_spacing": sidecar.cell, "import_position": [0, 0], "import_scale": 1, "height_offset": 0}
    # Terrain3D's holes are in its control map, so a void is given a height: one just under all the ground.
    floor = None if sidecar.nodata is None else float(np.floor(sidecar.range[0]) - 1)
    metres = np.array(terrain.height, np.float32, order="C")
    metres[np.isnan(metres)] = floor
    exact = replace(sidecar, values="metres", range=(float(metres.min()), float(metres.max())), nodata=floor)
    r16 = {**settings, "r16_range": sidecar.range, "r16_size": sidecar.shape[::-1]}
    return {
        "terrain3d/heights.exr": _exr(metres),
        "terrain3d/heights.exr.json": exact.to_json("terrain3d", settings),
        "terrain3d/heights.r16": codes.tobytes(),
        "terrain3d/heights.r16.json": sidecar.to_json("terrain3d", r16),
    }


def _exr(metres: np.ndarray) -> bytes:
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "heights.exr")
        OpenEXR.File(header, dict.fromkeys("RGB", metres)).write(str(path))
        return path.read_bytes()
