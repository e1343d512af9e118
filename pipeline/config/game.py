"""The one default that follows from where `out` lies."""

import os
from pathlib import Path
from typing import Any


def settle_export_project(config: dict[str, Any], out: Path) -> None:
    """Godot ignores a folder that holds a project of its own, so a world inside a game must not bring one."""
    export = config.get("export")
    if isinstance(export, dict) and export.get("project") is None:
        places = {Path(os.path.abspath(out)), out.resolve()}  # noqa: PTH100 (a link in a game is part of it)
        export["project"] = not any((each / "project.godot").is_file() for at in places for each in (at, *at.parents))
