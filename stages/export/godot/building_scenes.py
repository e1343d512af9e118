"""Users' own scenes, in place of the buildings of a form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Files, InputError, Key, depends_on, did_you_mean, stage
from pipeline.stages.deck.boxes import axes_of, rotation_of
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Part

SCENE_FILES = (".tscn", ".scn", ".glb")
TRIM = 0.05  # m that the middle of a sign board or a lit strip may stand out from a wall


@dataclass(frozen=True)
class BuildingScenes:
    """The scene that takes each replaced form's place: a res:// path, or one from godot/world."""

    paths: dict[str, str]


@stage(config="export")
def building_scenes(
    *, scenes: dict[str, str | None], forms: Annotated[dict[str, Any], Key("town.forms")]
) -> BuildingScenes:
    for form, path in scenes.items():
        if path and form not in forms:
            raise InputError(f"export.scenes.{form}: town.forms has no such form.{did_you_mean(form, forms)}")
    return BuildingScenes({form: _copied(form, path) or path for form, path in scenes.items() if path})


@stage(target="godot", config="export")
def building_scene_files(*, scenes: dict[str, str | None]) -> Files:
    files = {}
    for form, path in scenes.items():
        if path and (copy := _copied(form, path)):
            depends_on(source := Path(path).expanduser())
            files[f"godot/world/{copy}"] = source.read_bytes()
    return files


def _copied(form: str, path: str) -> str | None:
    """Where in godot/world a form's scene is copied to, or None if it stays in the user's game."""
    if path.startswith(("res://", "uid://")):
        return None
    if Path(path).suffix.lower() not in SCENE_FILES or not Path(path).expanduser().is_file():
        raise InputError(
            f"export.scenes.{form}: expected a res:// path or an existing {', '.join(SCENE_FILES)} file, got {path}."
        )
    return f"forms/{node_name(form)}{Path(path).suffix.lower()}"


def with_forms_replaced(parts: Iterable[Part], scenes: Mapping[str, str]) -> list[Part]:
    """The parts, with a child `Form` for each building that has a scene, and without what that replaces."""
    parts = list(parts)
    replaced = [part for part in parts if part.layer == "buildings" and part.metadata.get("form") in scenes]
    if not replaced:
        return parts
    forms = [
        Part(f"{each.id}/Form", "forms", at=each.at, yaw=each.yaw, scene=scenes[each.metadata["form"]])
        for each in replaced
    ]
    return [*(_without(part, replaced) for part in parts), *forms]


def _without(part: Part, buildings: list[Part]) -> Part:
    if part.boxes is None:
        return part
    gone = np.any([_above_floor(part.boxes, building) for building in buildings], axis=0)
    return replace(part, boxes=part.boxes.isel(box=~gone))


def _above_floor(boxes: xr.Dataset, building: Part) -> np.ndarray:
    """Which boxes are the building's walls, roof and trim, and not its floor, footing, apron or the apron's rails."""
    _, up, out = ((boxes["center"].values - building.at) @ axes_of(rotation_of(building.yaw)).T).T
    within = (up > 0) & (out < building.metadata["size"][2] / 2 + TRIM) & (boxes["tag"].values != "floor")
    return (boxes["owner"].values == building.metadata["id"]) & within
