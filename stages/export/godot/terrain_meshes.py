"""The terrain as Godot draws it. Nothing here depends on the way, so `grade` rewrites none of it."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Files, Range, stage
from pipeline.stages.export import detail
from pipeline.stages.export.godot.tscn import Scene, transform
from pipeline.stages.export.landscape import Landscape, water_meshes
from pipeline.stages.model.heightfield import Heightfield


@stage(when={"places": None}, joins="sights")
def way_ends(site: xr.Dataset) -> xr.Dataset:
    return xr.Dataset(attrs={"ends": [site.attrs["start"], site["street"].values[0]]})


@stage(config="export", gathers=["sights"])
def terrain_detail(
    ground: Heightfield,
    sights: dict[str, xr.Dataset],
    *,
    tolerance: Annotated[float, Range(ge=0)],
    triangles: Annotated[int, Range(ge=10_000)],
    exact_up_to: Annotated[int, Range(ge=0)],
    reach: Annotated[float, Range(gt=0)],
) -> xr.Dataset:
    """Each sample's `rank`, and the `threshold` from which a sample is drawn in Godot."""
    height, cell, sea = ground.height, ground.cell, ground.sea_level
    squares = detail.square_ranks(height, cell, sea)
    ranks, threshold, notes = detail.sample_ranks(squares), 0, []
    if 2 * (height.shape[0] - 1) * (height.shape[1] - 1) > min(exact_up_to, triangles):
        wanted = max(detail.rank_of(tolerance), int(tolerance > 0))
        if sights and detail.threshold_for(ranks, triangles) > wanted:
            ends = np.array(sights["way_ends"].attrs["ends"])
            ranks = detail.sample_ranks(detail.fade_with_distance(squares, cell, ends, reach))
        threshold = max(wanted, detail.threshold_for(ranks, triangles))
        if threshold > wanted:
            notes.append(
                f"To keep within export.triangles={triangles}, the ground near the way is drawn to "
                f"{detail.error_of(threshold):.2f} m, not to export.tolerance={tolerance:g}. Its collision is exact."
            )
    lowest, highest = float(np.fmin.reduce(height, axis=None)), float(np.fmax.reduce(height, axis=None))
    attrs = {
        "threshold": threshold,
        "land": [lowest if sea is None else max(lowest, sea), highest],
        "notes": notes,
    }
    return xr.Dataset({"rank": (("row", "col"), ranks)}, attrs=attrs)


@stage(target="godot")
def terrain_mesh_files(ground: Heightfield, terrain_detail: xr.Dataset) -> Files:
    scene, landscape = Scene("godot/world/terrain/meshes.tscn", "Meshes"), Landscape(ground, terrain_detail)
    for row, col in landscape.chunks():
        if mesh := landscape.mesh(row, col, terrain_detail.attrs["threshold"], levels=True):
            scene.mesh(f"Chunk_{row}_{col}", mesh, transform=transform(landscape.corner(row, col)))
    water = Scene("godot/world/terrain/water.tscn", "Water")
    for name, mesh in water_meshes(ground).items():
        water.mesh(name, mesh, cast_shadow=0)
    return scene.files() | water.files()
