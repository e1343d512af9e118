"""worldbake's build engine. These names are all that a stage or a script needs."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.code.kernels import kernel
from pipeline.code.loader import watch_imports
from pipeline.declare import Dims, Files, InputFile, Item, JobSummary, Key, Range, command, depends_on, overview, stage
from pipeline.errors import BuildError, InputError, did_you_mean

if TYPE_CHECKING:
    from pipeline.api import World, arguments, build, configure
    from pipeline.cli.main import config_options
    from pipeline.cli.terminal import Progress
    from pipeline.run.builder import Watcher
    from pipeline.store.tiles import Tiled, TiledRecord

__version__ = "0.2.0"

__all__ = [
    "BuildError",
    "Dims",
    "Files",
    "InputError",
    "InputFile",
    "Item",
    "JobSummary",
    "Key",
    "Progress",
    "Range",
    "Tiled",
    "TiledRecord",
    "Watcher",
    "World",
    "arguments",
    "build",
    "command",
    "config_options",
    "configure",
    "depends_on",
    "did_you_mean",
    "kernel",
    "overview",
    "stage",
]

# A worker or a module that only declares stages has no use for these.
_LAZY = {
    "Progress": "cli.terminal",
    "Tiled": "store.tiles",
    "TiledRecord": "store.tiles",
    "Watcher": "run.builder",
    "World": "api",
    "arguments": "api",
    "build": "api",
    "config_options": "cli.main",
    "configure": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


# A wheel holds `stages` and `conf` inside this package. In a checkout they stand beside it.
if not (Path(__file__).parent / "stages").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

watch_imports()
