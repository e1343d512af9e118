"""Which file `pins=auto` stands for."""

import os
from pathlib import Path
from typing import Any

from pipeline import ConfigFiles, on_config


def pins_file(files: ConfigFiles) -> Path:
    return files.beside(".pins.json")


@on_config
def find_pins(config: dict[str, Any], files: ConfigFiles) -> None:
    """The seeds' world has nothing to pin, so a file that a level left beside the same config is not its own."""
    if config.get("pins") == "auto":
        config["pins"] = str(path) if config.get("places") and os.path.lexists(path := pins_file(files)) else None
