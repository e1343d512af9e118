"""`python -m pipeline shots`: build a world in a scratch folder, and take pictures of it in Godot."""

import argparse
import math
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pipeline
from pipeline import InputError, Key, Range, command, did_you_mean, expand_user, stage
from pipeline.stages.export.godot.engine import STANDING_ALONE, import_if_needed, screen_for_drawing
from pipeline.stages.export.godot.play_project import EYES
from pipeline.stages.export.godot.sunlight import Sunlight
from pipeline.stages.export.shots.cameras import Camera, cameras_of
from pipeline.stages.export.shots.render import Shot, render
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene
from pipeline.stages.surroundings.godot import find_godot

Pixels = Annotated[int, Range(ge=16, le=8192)]


@dataclass(frozen=True)
class Shots:
    folder: str
    width: Pixels
    height: Pixels
    only: list[str] | None
    godot: Annotated[str | None, Key("walk.godot")]
    character: CharacterConfig


@stage
def shots_settings(*, settings: Annotated[Shots, Key("shots")]) -> Shots:
    return settings


def take_shots(*overrides: str, watcher: pipeline.Watcher | None = None, **config_files: Any) -> dict[Path, Shot]:
    """Draw the world that `overrides` describe, and write the pictures. Returns them by the path that each took."""
    build = partial(pipeline.build, *overrides, watcher=watcher, **config_files)
    settings = build("targets=[shots_settings]", write=False).read("shots_settings", Shots)
    godot, folder = find_godot(settings.godot), expand_user(settings.folder)
    screen_for_drawing()  # Its lack is told before the build and not after.
    if files := [each for each in (folder, *folder.parents) if each.is_file()]:
        raise InputError(f"shots.folder: {files[0]} is a file, not a folder.")
    with tempfile.TemporaryDirectory() as scratch:
        world = build(*STANDING_ALONE, f"out={Path(scratch).resolve()}")
        sun = math.radians(world.read("sunlight", Sunlight).yaw_degrees)
        scene, ground = world.read("scene", Scene), world.read("ground", Heightfield)
        cameras = _chosen(cameras_of(scene, ground, EYES * settings.character.height, sun), settings.only)
        import_if_needed(godot, world.out / "godot")
        taken = render(godot, world.out / "godot", cameras, (settings.width, settings.height))
    return {pipeline.write_loose(folder / f"{shot.name}.png", shot.png): shot for shot in taken}


def _chosen(cameras: list[Camera], only: list[str] | None) -> list[Camera]:
    names = [camera.name for camera in cameras]
    for name in only or ():
        if name not in names:
            raise InputError(
                f"shots.only: there is no picture {name}.{did_you_mean(name, names)} Pictures: {', '.join(names)}."
            )
    return [camera for camera in cameras if only is None or camera.name in only]


@command
def shots(args: list[str]) -> int:
    """Draw the world in Godot, from the air and at eye height at each place, to PNG files."""
    parser = argparse.ArgumentParser("worldbake shots", description=shots.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("overrides", nargs="*", help="as for a build; the pictures' own keys are under `shots`")
    options = parser.parse_intermixed_args(args)
    with pipeline.Progress().shown() as progress:
        taken = take_shots(
            *options.overrides, watcher=progress, config_dir=options.config_dir, config_name=options.config_name
        )
    for path, shot in taken.items():
        print(f"{path}  {shot.draw_calls:,} draw calls, {shot.triangles:,} triangles")
    return 0
