"""`python -m pipeline walk`: build a world in a scratch folder, and walk it in headless Godot."""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import pipeline
from pipeline import InputError, Key, Range, command, stage
from pipeline.stages.export.godot.engine import STANDING_ALONE, import_if_needed
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.surroundings.godot import find_godot
from pipeline.stages.walk.itinerary import legs_of
from pipeline.stages.walk.trial import ENGINES, Trial, run_trial


@dataclass(frozen=True)
class Walk:
    godot: str | None
    project: str | None
    physics: Literal["godot", "jolt", "both"]
    speed: Annotated[float, Range(ge=0.5, le=20)]
    drop: Annotated[float, Range(gt=0)]
    car_speed: Annotated[float, Range(ge=3, le=30)]
    arrive: Annotated[float, Range(ge=0, le=1)]
    character: CharacterConfig


@stage
def walk_settings(*, settings: Annotated[Walk, Key("walk")]) -> Walk:
    return settings


def walk_world(*overrides: str, watcher: pipeline.Watcher | None = None, **config_files: Any) -> list[Trial]:
    """Each physics engine's walk of the world that `overrides` describe. Nothing is written but the cache."""
    build = partial(pipeline.build, *overrides, watcher=watcher, **config_files)
    preview = build("targets=[walk_settings]", write=False)
    settings = preview.read("walk_settings", Walk)
    godot = find_godot(settings.godot)
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch).resolve() / "godot"
        if settings.project:
            _copy_project(Path(settings.project).expanduser(), project)
            world = build("targets=[markers]", write=False)
        else:
            world = build(*STANDING_ALONE, f"out={project.parent}")
        import_if_needed(godot, project)

        legs = legs_of(world, navmesh=(project / "world/navigation/navigation.tscn").is_file())
        body = asdict(settings.character) | {"speed": settings.speed, "drop": settings.drop}

        def on_engine(engine: str) -> Trial:
            # The engine is a setting of the project, so each has a copy.
            own = shutil.copytree(project, project.with_name(f"on_{engine}"))
            return run_trial(godot, own, engine, legs, body, settings.car_speed, settings.arrive)

        with ThreadPoolExecutor() as threads:
            return list(threads.map(on_engine, ENGINES if settings.physics == "both" else [settings.physics]))


def _copy_project(source: Path, project: Path) -> None:
    if not all((source / name).is_file() for name in ("project.godot", "world/world.tscn")):
        raise InputError(f"walk.project: expected a folder with project.godot and world/world.tscn, got {source}.")
    shutil.copytree(source, project, ignore=shutil.ignore_patterns(".godot", ".git"))


@command
def walk(args: list[str]) -> int:
    """Walk and drive the world in headless Godot, and name any place that a stock character or car cannot pass."""
    parser = argparse.ArgumentParser("worldbake walk", description=walk.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("overrides", nargs="*", help="as for a build; the walk's own keys are under `walk`")
    options = parser.parse_intermixed_args(args)
    with pipeline.Progress().shown() as progress:
        trials = walk_world(
            *options.overrides, watcher=progress, config_dir=options.config_dir, config_name=options.config_name
        )
    print(*trials, sep="\n")
    return int(any(trial.faults for trial in trials))
