"""The config that follows from the Godot at hand, and from `out` lying inside a game."""

import os
from pathlib import Path
from typing import Any

from pipeline import InputError, did_you_mean, leaves, on_plan

IN_GAME = "res://"


@on_plan
def settle_for_game(config: dict[str, Any], out: Path, recipe: list[str]) -> None:
    """Godot ignores a folder that holds a project of its own, so a world inside a game must not bring one."""
    export = config.get("export")
    if not isinstance(export, dict):
        return
    places = Path(os.path.abspath(out)), out.resolve()  # noqa: PTH100 (a link in a game is part of it)
    game = next((each for at in places for each in (at, *at.parents) if (each / "project.godot").is_file()), None)
    if export.get("project") is None:
        export["project"] = game is None
    if game and not export.get("stand_ins"):
        _require_files(config, game)
    if export.get("navmesh") is True:
        program = config.get("walk", {}).get("godot")
        export["godot_version"] = _version_for_baking(program, export.get("godot_version"))


def _version_for_baking(program: Any, wanted: Any) -> str:
    """It is part of each tile's cache key, so it must be known before anything is looked up."""
    from pipeline.stages.surroundings.godot import find_godot, godot_version

    try:
        found = godot_version(find_godot(None if program is None else str(program)))
    except InputError as error:
        raise InputError(f"export.navmesh: the mesh is baked by Godot. {error}") from None
    if wanted is not None and not f"{found}.".startswith(f"{wanted}."):
        raise InputError(f"export.godot_version: expected Godot {wanted}, found {found}. Give its path in walk.godot.")
    return found


def _require_files(config: dict[str, Any], game: Path) -> None:
    """A scene that names a missing file does not load at all."""
    for key, value in leaves(config):
        if isinstance(value, str) and value.startswith(IN_GAME):
            path = game / value.removeprefix(IN_GAME).lstrip("/")
            if not path.is_file():
                siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
                raise InputError(f"{key}: the game at {game} has no {value}.{did_you_mean(path.name, siblings)}")
