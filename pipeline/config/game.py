"""What follows from `out` lying inside a Godot game."""

import os
from pathlib import Path
from typing import Any

from pipeline.config.parameters import leaves
from pipeline.errors import InputError, did_you_mean

IN_GAME = "res://"


def settle_for_game(config: dict[str, Any], out: Path) -> None:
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


def _require_files(config: dict[str, Any], game: Path) -> None:
    """A scene that names a missing file does not load at all."""
    for key, value in leaves(config):
        if isinstance(value, str) and value.startswith(IN_GAME):
            path = game / value.removeprefix(IN_GAME).lstrip("/")
            if not path.is_file():
                siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
                raise InputError(f"{key}: the game at {game} has no {value}.{did_you_mean(path.name, siblings)}")
