"""The seeds' city as a Godot scene of its own, with its look-ups and their reader."""

from pathlib import Path

from pipeline import Files, stage
from pipeline.stages.export.godot.own_art import OwnArtConfig
from pipeline.stages.export.godot.parts import PartWriter
from pipeline.stages.export.tree import tree_of
from pipeline.stages.model.scene import Scene

FOLDER = "godot/world"
READER = "lookups.gd"


@stage(target="godot", when={"places": None, "city.kind": ["subdivide", "file"]})
def city_scene_files(city_parts: Scene, *, art: OwnArtConfig) -> Files:
    writer = PartWriter(FOLDER, f"{FOLDER}/city", art.replaced)
    writer.write(f"{FOLDER}/city.tscn", tree_of(city_parts.parts, "World").child("City"))
    return writer.files


@stage(target="godot", assets=[READER], when={"places": None, "city.kind": ["subdivide", "file"]})
def city_reader_files(lookup_files: Files) -> Files:
    files = lookup_files | {f"city/{READER}": Path(__file__).with_name(READER).read_bytes()}
    return {f"{FOLDER}/{path}": content for path, content in files.items()}
