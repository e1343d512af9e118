"""Users' own models and scenes, in place of one building or of all those of a form."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Files, InputError, Item, Key, Range, did_you_mean, stage
from pipeline.stages.art.asset import Asset, read_assets
from pipeline.stages.art.surfaces import bounds_of
from pipeline.stages.deck.boxes import axes_of, rotation_of
from pipeline.stages.export.godot.fitting import fitted
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.scene import Part

TRIM = 0.05  # m that the middle of a sign board or a lit strip may stand out from a wall


@dataclass(frozen=True)
class Given:
    """The variants under one config `key`, and where in godot/world they are copied to."""

    key: str
    paths: tuple[str, ...]
    home: str


@dataclass(frozen=True, eq=False)
class Model:
    """`path` is in the game, or from godot/world. `bounds` are the corners of a model; a Godot scene has none."""

    path: str
    bounds: np.ndarray | None = None


@dataclass(frozen=True)
class Models:
    variants: tuple[Model, ...]


@dataclass(frozen=True)
class BuildingScenes:
    """By "form/<form>" or "building/<id>": what stands there, and the height that it is given, if any."""

    models: dict[str, Models]
    tall: dict[str, float]


@stage(config="export")
def building_art(
    *,
    scenes: dict[str, str | list[str] | None],
    street_forms: Annotated[dict[str, Any], Key("town.forms")],
    village_forms: Annotated[dict[str, Any], Key("village.forms")],
    edits: Annotated[Any, Key("buildings")] = None,
) -> list[Item[Given]]:
    forms, items = street_forms | village_forms, []
    for form, paths in scenes.items():
        if paths and form not in forms:
            raise InputError(
                f"export.scenes.{form}: town.forms and village.forms have no such form.{did_you_mean(form, forms)}"
            )
        if paths:
            items.append(Item(f"form/{form}", Given(f"export.scenes.{form}", _listed(paths), f"forms/{form}")))
    for name, edit in edits.items() if isinstance(edits, dict) else ():
        if isinstance(edit, dict) and (paths := edit.get("scene")):
            items.append(
                Item(f"building/{name}", Given(f"buildings.{name}.scene", _listed(paths), f"buildings/{name}"))
            )
    return items


def _listed(paths: str | list[str]) -> tuple[str, ...]:
    return tuple(map(str, paths)) if isinstance(paths, list) else (str(paths),)


def _assets(given: Given) -> list[Asset]:
    return read_assets(given.paths, given.key, given.home)


@stage(over="building_art")
def building_models(*, item: Given) -> Models:
    return Models(tuple(Model(each.path, bounds_of(each.surfaces) if each.model else None) for each in _assets(item)))


@stage(over="building_art", target="godot")
def building_scene_files(*, item: Given) -> Files:
    return {f"godot/world/{path}": data for asset in _assets(item) for path, data in asset.files.items()}


@stage(config="export")
def building_scenes(
    building_models: dict[str, Models], *, tall: dict[str, Annotated[float, Range(gt=0, le=500)]]
) -> BuildingScenes:
    owners = {key.partition("/")[2]: key for key in building_models}
    for name in tall:
        if name not in owners or any(each.bounds is None for each in building_models[owners[name]].variants):
            raise InputError(
                f"export.tall.{name}: no form or building of that name has a .gltf or .glb to scale."
                f"{did_you_mean(name, owners.keys() - {name})} Give export.scenes.{name} or buildings.{name}.scene."
            )
    return BuildingScenes(building_models, {owners[name]: metres for name, metres in tall.items()})


def with_buildings_replaced(
    parts: Iterable[Part], scenes: BuildingScenes, art: OwnArt, walled_only: bool = False
) -> list[Part]:
    """The parts, with a child `Form` for each building that has a scene, and without what that replaces.

    With `walled_only`, a building stays as it is where its scene brings collision that we cannot see.
    """
    parts = list(parts)
    meshed = {name for part in parts for name in part.owners}
    replaced, added = {}, []
    for part in parts:
        name, form = part.metadata.get("id"), part.metadata.get("form")
        key = next((key for key in (f"building/{name}", f"form/{form}") if key in scenes.models), None)
        if part.layer != "buildings" or key is None:
            continue
        variants = scenes.models[key].variants
        model = variants[zlib.crc32(str(name).encode()) % len(variants)]
        made = fitted(part, model.path, model.bounds, scenes.tall.get(key), has_own_size=name not in meshed)
        if art.usable(model.path) and (not walled_only or any(each.colliders for each in made)):
            replaced[str(name)] = part
            added += made
    return [*(_without(part, replaced) for part in parts), *added] if replaced else parts


def _without(part: Part, buildings: Mapping[str, Part]) -> Part:
    if part.boxes is not None:
        gone = np.any([_above_floor(part.boxes, building) for building in buildings.values()], axis=0)
        part = replace(part, boxes=part.boxes.isel(box=~gone))
    if owners := [number for number, name in enumerate(part.owners) if name in buildings]:
        part = replace(part, meshes=_unowned(part.meshes, owners), colliders=_unowned(part.colliders, owners))
    return part


def _unowned(meshes: Iterable[Mesh], owners: Collection[int]) -> tuple[Mesh, ...]:
    kept = []
    for mesh in meshes:
        left = mesh.triangles if mesh.owners is None else mesh.triangles[~np.isin(mesh.owners, list(owners))]
        used, triangles = np.unique(left, return_inverse=True)
        arrays = {name: getattr(mesh, name) for name in ("positions", "normals", "colours", "uvs")}
        arrays = {name: values[used] for name, values in arrays.items() if values is not None}
        kept.append(replace(mesh, triangles=triangles.reshape(-1, 3), owners=None, **arrays))
    return tuple(kept)


def _above_floor(boxes: xr.Dataset, building: Part) -> np.ndarray:
    """Which boxes are the building's walls, roof and trim, and not its floor, footing, apron or the apron's rails."""
    _, up, out = ((boxes["center"].values - building.at) @ axes_of(rotation_of(building.yaw)).T).T
    within = (up > 0) & (out < building.metadata["size"][2] / 2 + TRIM) & (boxes["tag"].values != "floor")
    return (boxes["owner"].values == building.metadata["id"]) & within
