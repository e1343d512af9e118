"""Sprites of users' own models."""

from typing import Annotated

from pipeline import Item, Key, Range, expand_user, stage
from pipeline.stages.art.bake import BORDER, CameraConfig, bake, reach_of
from pipeline.stages.art.model_file import read_model_file
from pipeline.stages.art.surfaces import load_surfaces
from pipeline.stages.model.sprite import Sprites


@stage
def sprite_models(*, models: Annotated[dict[str, str], Key("sprites.models")]) -> list[Item[str]]:
    return [Item(name, path) for name, path in models.items()]


@stage(over="sprite_models", config="sprites", joins="sprite_sets")
def model_sprite(*, key: str, item: str, camera: CameraConfig, size: Annotated[int, Range(ge=8, le=1024)]) -> Sprites:
    setting = f"sprites.models.{key}"
    surfaces = load_surfaces(read_model_file(expand_user(item), setting), setting)
    return Sprites({key: bake(surfaces, camera, (size // 2 - BORDER) / reach_of(surfaces, camera))})
