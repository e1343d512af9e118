"""world.glb: the whole world in one file, for Blender and for other engines."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Files, Range, stage
from pipeline.stages.deck.boxes import PARTS, corners_of
from pipeline.stages.export.detail import exact_at, threshold_for
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.landscape import Landscape, water_meshes
from pipeline.stages.export.shapes import box_meshes, by_material
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.names import node_name


def points_under(boxes: xr.Dataset, cell: float) -> np.ndarray:
    """Points (x, z), under a cell apart, all over the floors that are not the city's."""
    floors = boxes.isel(box=(boxes["tag"].values == "floor") & (boxes["part"].values != "city"))
    corners = corners_of(floors)[..., ::2]
    origin, across, along = corners[:, 2], corners[:, 6] - corners[:, 2], corners[:, 3] - corners[:, 2]
    wide, long = (np.ceil(np.linalg.norm(side, axis=1) / (0.7 * cell)).astype(np.int64) + 2 for side in (across, along))
    box = np.repeat(np.arange(len(origin)), wide * long)
    u, v = np.divmod(np.arange(len(box)) - (np.cumsum(wide * long) - wide * long)[box], long[box])
    return origin[box] + across[box] * (u / (wide[box] - 1))[:, None] + along[box] * (v / (long[box] - 1))[:, None]


@stage(target="glb", writes=["world.glb"], config="export")
def glb_file(
    terrain: Heightfield,
    terrain_detail: xr.Dataset,
    emit_boxes: xr.Dataset,
    world_markers: xr.Dataset,
    *,
    glb_triangles: Annotated[int, Range(ge=10_000)],
) -> Files:
    document, markers = Gltf(), world_markers.attrs["markers"]
    landscape, threshold = Landscape(terrain, terrain_detail), 0
    if 2 * (terrain.height.shape[0] - 1) * (terrain.height.shape[1] - 1) > glb_triangles:
        threshold = threshold_for(landscape.ranks, glb_triangles)
        exact = points_under(emit_boxes, landscape.cell)
        landscape.ranks = exact_at(landscape.ranks, landscape.chunk, landscape.cell, exact)
    holder = document.node("Terrain")
    for row, col in landscape.chunks():
        if mesh := landscape.mesh(row, col, threshold):
            document.node(f"Chunk_{row}_{col}", mesh, parent=holder, at=landscape.corner(row, col))
    for name, mesh in water_meshes(terrain).items():
        document.node(name, mesh)

    for part in PARTS:
        holder = document.node(part.title(), extras=markers["town"] if part == "town" else None)
        for name, mesh in by_material(box_meshes(emit_boxes.isel(box=emit_boxes["part"].values == part))).items():
            document.node(f"{part}_{name}", mesh, parent=holder)

    # Each name has an ending of ours, since importers act on endings such as _wheel and -col.
    for kind, key, position in (("building", "id", "at"), ("marker", "name", "at"), ("place", "name", "center")):
        holder = document.node(f"{kind.title()}s")
        for entry in markers[f"{kind}s"]:
            name = f"{node_name(entry[key])}_{kind}"
            document.node(name, parent=holder, at=entry[position], yaw=entry["yaw"], extras=entry)
    return {"world.glb": document.encode()}
