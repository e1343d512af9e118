"""The ground as the live view draws it, in a stage so that it is meshed and sent only when it changes."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Range, stage
from pipeline.stages.export.detail import threshold_for
from pipeline.stages.export.gltf import Gltf, glb
from pipeline.stages.export.landscape import Detail, Landscape
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.model.earthwork import Ground


@stage(config="view")
def view_ground(ground: Ground, terrain_detail: Detail, *, triangles: Annotated[int, Range(ge=10_000)]) -> xr.Dataset:
    """The bytes of two .glb files."""
    document, landscape = Gltf(), Landscape(ground, terrain_detail)
    threshold = max(terrain_detail.threshold, threshold_for(landscape.ranks, triangles))
    for row, col in landscape.chunks():
        if mesh := landscape.mesh(row, col, threshold):
            document.node(f"Chunk_{row}_{col}", mesh, at=landscape.corner(row, col))
    files = {"terrain": document.encode(), "water": glb(water_meshes(ground))}
    return xr.Dataset({name: (f"{name}_byte", np.frombuffer(data, np.uint8)) for name, data in files.items()})
