"""world.tscn: the scene that a game instances."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Files, InputError, Key, depends_on, stage
from pipeline.errors import did_you_mean
from pipeline.stages.deck.boxes import axes_of, rotation_of
from pipeline.stages.export.godot.labels import add_sign, add_town_name
from pipeline.stages.export.godot.solids import add_boxes
from pipeline.stages.export.godot.tscn import Scene, transform, vector
from pipeline.stages.export.names import node_name
from pipeline.stages.places.street.buildings import Form

SCENE_FILES = (".tscn", ".scn", ".glb")
TRIM = 0.05  # m that the middle of a sign board or a lit strip may stand out from a wall


@stage(target="godot")
def world_scene_files(emit_boxes: xr.Dataset, world_markers: xr.Dataset, building_scenes: xr.Dataset) -> Files:
    markers, replacements = world_markers.attrs["markers"], building_scenes.attrs["paths"]
    scene = Scene("godot/world/world.tscn", "World")
    terrain = scene.node("Terrain")
    scene.node("Meshes", parent=terrain, instance="terrain/meshes.tscn")
    scene.node("Solid", parent=terrain, instance="terrain/solid.tscn")
    scene.node("Water", instance="terrain/water.tscn")

    parts, owners = emit_boxes["part"].values, emit_boxes["owner"].values
    kept = np.ones(len(parts), bool)
    for building in markers["buildings"]:
        if building["form"] in replacements:
            kept &= ~_above_floor(emit_boxes, building)
    add_boxes(scene, emit_boxes.isel(box=parts == "deck"), scene.node("Deck"))

    town = scene.node("Town", metadata={"name": markers["town"]["name"]})
    add_boxes(scene, emit_boxes.isel(box=(parts == "town") & kept), town)
    add_town_name(scene, town, markers["town"]["name"], markers["way"])
    _add_buildings(scene, scene.node("Buildings", parent=town), markers["buildings"], replacements)

    if (round_city := (parts == "city") & (owners != "city")).any():
        add_boxes(scene, emit_boxes.isel(box=round_city), scene.node("Plinth"))
    if "city" in markers:
        scene.node("City", instance="city.tscn", transform=transform(markers["city"]["origin"]))
    _add_markers(scene, markers)
    return scene.files()


def _above_floor(boxes: xr.Dataset, building: dict[str, Any]) -> np.ndarray:
    """Which boxes are the building's walls, roof and trim, and not its floor, footing, apron or the apron's rails."""
    _, up, out = ((boxes["center"].values - building["at"]) @ axes_of(rotation_of(building["yaw"])).T).T
    within = (up > 0) & (out < building["size"][2] / 2 + TRIM) & (boxes["tag"].values != "floor")
    return (boxes["owner"].values == building["id"]) & within


def _add_buildings(scene: Scene, parent: str, buildings: list[dict[str, Any]], replacements: dict[str, str]) -> None:
    for building in buildings:
        node = scene.node(
            node_name(building["id"]),
            parent=parent,
            groups=["buildings"],
            metadata={"id": building["id"], "form": building["form"], "size": vector(building["size"])},
            transform=transform(building["at"], building["yaw"]),
        )
        if building["form"] in replacements:
            scene.node("Form", parent=node, instance=replacements[building["form"]])
        if building["sign"]:
            add_sign(scene, node, building)


def _add_markers(scene: Scene, markers: dict[str, Any]) -> None:
    holder = scene.node("Markers")
    for marker in markers["markers"]:
        name, place = marker["name"], transform(marker["at"], marker["yaw"])
        scene.node(node_name(name), "Marker3D", holder, metadata={"name": name}, transform=place)
    holder = scene.node("Places")
    for entry in markers["places"]:
        name, place = entry["name"], transform(entry["center"], entry["yaw"])
        area = scene.node(node_name(name), "Area3D", holder, metadata={"name": name}, transform=place)
        scene.node("Shape", "CollisionShape3D", area, shape=scene.internal("BoxShape3D", size=vector(entry["size"])))


def _copied(form: str, path: str) -> str | None:
    """Where in godot/world a form's scene is copied to, or None if it stays in the user's game."""
    if path.startswith(("res://", "uid://")):
        return None
    if Path(path).suffix.lower() not in SCENE_FILES or not Path(path).expanduser().is_file():
        raise InputError(
            f"export.scenes.{form}: expected a res:// path or an existing {', '.join(SCENE_FILES)} file, got {path}."
        )
    return f"forms/{node_name(form)}{Path(path).suffix.lower()}"


@stage(config="export")
def building_scenes(
    *, scenes: dict[str, str | None], forms: Annotated[dict[str, Form], Key("town.forms")]
) -> xr.Dataset:
    """`attrs["paths"]`: the scene that takes each replaced form's place, as world.tscn names it."""
    for form, path in scenes.items():
        if path and form not in forms:
            raise InputError(f"export.scenes.{form}: town.forms has no such form.{did_you_mean(form, forms)}")
    return xr.Dataset(attrs={"paths": {form: _copied(form, path) or path for form, path in scenes.items() if path}})


@stage(target="godot", config="export")
def building_scene_files(*, scenes: dict[str, str | None]) -> Files:
    files = {}
    for form, path in scenes.items():
        if path and (copy := _copied(form, path)):
            depends_on(source := Path(path).expanduser())
            files[f"godot/world/{copy}"] = source.read_bytes()
    return files
