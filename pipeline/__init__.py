"""worldbake's build engine. These names are all that a stage or a script needs."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.code.kernels import kernel
from pipeline.code.loader import watch_imports
from pipeline.declare import (
    Dims,
    Files,
    InputFile,
    Item,
    JobSummary,
    Key,
    Range,
    command,
    comparison,
    depends_on,
    on_config,
    on_plan,
    overview,
    reused,
    stage,
)
from pipeline.errors import BuildError, InputError, did_you_mean

if TYPE_CHECKING:
    from pipeline.api import World, arguments, build, configure, last_built
    from pipeline.cli.main import config_options
    from pipeline.cli.terminal import Progress, complain, say, show_kept
    from pipeline.config.compose import ConfigFiles
    from pipeline.config.overrides import parse_override
    from pipeline.config.parameters import leaves
    from pipeline.config.patch import Patch, as_overrides, difference, patched
    from pipeline.config.rebuild import NO_PART_OF_A_WORLD
    from pipeline.config.recipe import plain_text
    from pipeline.config.saving import save_config
    from pipeline.config.schema import checked_as
    from pipeline.config.watched import source_patterns
    from pipeline.output.loose import write_loose
    from pipeline.paths import expand_user, file_name
    from pipeline.privacy import relative_path
    from pipeline.records import write_whole
    from pipeline.run.builder import Watcher
    from pipeline.shell import command_line, quoted
    from pipeline.store.codec import from_dataset, to_dataset
    from pipeline.store.tiles import Tiled, TiledRecord

__version__ = "0.2.0"

__all__ = [
    "NO_PART_OF_A_WORLD",
    "BuildError",
    "ConfigFiles",
    "Dims",
    "Files",
    "InputError",
    "InputFile",
    "Item",
    "JobSummary",
    "Key",
    "Patch",
    "Progress",
    "Range",
    "Tiled",
    "TiledRecord",
    "Watcher",
    "World",
    "arguments",
    "as_overrides",
    "build",
    "checked_as",
    "command",
    "command_line",
    "comparison",
    "complain",
    "config_options",
    "configure",
    "depends_on",
    "did_you_mean",
    "difference",
    "expand_user",
    "file_name",
    "from_dataset",
    "kernel",
    "last_built",
    "leaves",
    "on_config",
    "on_plan",
    "overview",
    "parse_override",
    "patched",
    "plain_text",
    "quoted",
    "relative_path",
    "reused",
    "save_config",
    "say",
    "show_kept",
    "source_patterns",
    "stage",
    "to_dataset",
    "write_loose",
    "write_whole",
]

# A worker or a module that only declares stages has no use for these.
_LAZY = {
    "ConfigFiles": "config.compose",
    "NO_PART_OF_A_WORLD": "config.rebuild",
    "Patch": "config.patch",
    "Progress": "cli.terminal",
    "Tiled": "store.tiles",
    "TiledRecord": "store.tiles",
    "Watcher": "run.builder",
    "World": "api",
    "arguments": "api",
    "as_overrides": "config.patch",
    "build": "api",
    "checked_as": "config.schema",
    "command_line": "shell",
    "complain": "cli.terminal",
    "config_options": "cli.main",
    "configure": "api",
    "difference": "config.patch",
    "expand_user": "paths",
    "file_name": "paths",
    "from_dataset": "store.codec",
    "last_built": "api",
    "leaves": "config.parameters",
    "parse_override": "config.overrides",
    "patched": "config.patch",
    "plain_text": "config.recipe",
    "quoted": "shell",
    "relative_path": "privacy",
    "save_config": "config.saving",
    "say": "cli.terminal",
    "show_kept": "cli.terminal",
    "source_patterns": "config.watched",
    "to_dataset": "store.codec",
    "write_loose": "output.loose",
    "write_whole": "records",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


# A wheel holds `stages` and `conf` inside this package. In a checkout they stand beside it.
if not (Path(__file__).parent / "stages").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

watch_imports()
