"""The city as a Godot scene of its own, with its look-ups and their reader."""

from pathlib import Path

import xarray as xr

from pipeline import Files, stage
from pipeline.stages.export.godot.solids import add_boxes
from pipeline.stages.export.godot.tscn import Scene

FOLDER = "godot/world"
READER = "lookups.gd"
DISTRICT_CELLS = 256
"""A larger city is split, because Godot's time to load a body grows with the square of its shapes."""


@stage(target="godot")
def city_scene_files(city_boxes: xr.Dataset) -> Files:
    scene = Scene(f"{FOLDER}/city.tscn", "City")
    side = DISTRICT_CELLS * city_boxes.attrs["tile"]
    if max(city_boxes.attrs["size"]) <= side:
        add_boxes(scene, city_boxes)
    else:
        cols, rows = (city_boxes["center"].values[:, ::2] // side).astype(int).T
        for col, row in sorted(set(zip(cols.tolist(), rows.tolist(), strict=True))):
            district = city_boxes.isel(box=(cols == col) & (rows == row))
            add_boxes(scene, district, scene.node(f"District_{col}_{row}"))
    return scene.files()


@stage(target="godot", assets=[READER])
def city_reader_files(lookup_files: Files) -> Files:
    files = lookup_files | {f"city/{READER}": Path(__file__).with_name(READER).read_bytes()}
    return {f"{FOLDER}/{path}": content for path, content in files.items()}
