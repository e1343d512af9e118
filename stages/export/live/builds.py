"""A build that the editor may start, and drop when it is overtaken."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline import BuildError, ConfigFiles, Watcher, World, build, command_line, parse_override, relative_path


class Overtaken(Exception):
    pass


class Interruptible(Watcher):
    def __init__(self, overtaken: Callable[[], bool], on_start: Callable[[str], None] = lambda stage: None) -> None:
        self._overtaken, self._on_start = overtaken, on_start

    def started(self, task: Any) -> None:
        if self._overtaken():
            raise Overtaken
        self._on_start(task.name)


@dataclass(frozen=True)
class Order:
    """What to build."""

    overrides: list[str]
    files: ConfigFiles

    def build(self, *more: str, write: bool = False, watcher: Watcher | None = None) -> World:
        folder, name = self.files.folder, self.files.name
        return build(*self.overrides, *more, config_dir=folder, config_name=name, write=write, watcher=watcher)

    def command(self, world: World, added: str) -> str:
        """What builds that world, fit to be passed on: it names `out` only if that is in the working folder."""
        words = [word for word in world.overrides if word != added]
        is_named = any(parse_override(each).key == "out" for each in self.overrides)
        if is_named and world.out.absolute().is_relative_to(Path.cwd()):
            words.append(f"out={relative_path(str(world.out))}")
        return command_line(words)


def as_build_error(error: Exception) -> BuildError:
    """A resident process outlives even a fault that would end a build with a traceback."""
    return error if isinstance(error, BuildError) else BuildError("".join(traceback.format_exception(error)))
