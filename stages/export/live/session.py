"""Keeps a world up to date with its overrides and its files. It knows nothing of the browser.

One thread builds just what is drawn. Another then brings `out` up to date, and gives way to any newer change.
"""

import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from pipeline import (
    BuildError,
    ConfigFiles,
    Watcher,
    World,
    build,
    command_line,
    configure,
    parse_override,
    relative_path,
    source_patterns,
)
from pipeline.stages.export.live.saves import Saves

DRAWN = "targets=[scene,ground,view_ground,view_plants]"
PATIENCE = 1.0  # s; a build this young is finished even if overtaken, so that a dragged slider shows worlds on the way
QUIET = 0.25  # s without a change before the files are written
POLL = 0.15  # s, at least, between looks at the files
REST = 20  # times as long as a look took


class Display(Protocol):
    def building(self, stage: str) -> None: ...
    def show(self, world: World, overrides: Sequence[str], began: float) -> None: ...
    def written(self, world: World) -> None: ...
    def failed(self, error: BuildError, overrides: Sequence[str]) -> None: ...


class Overtaken(Exception):
    pass


class _Interruptible(Watcher):
    def __init__(self, overtaken: Callable[[], bool], on_start: Callable[[str], None]) -> None:
        self._overtaken, self._on_start = overtaken, on_start

    def started(self, task: Any) -> None:
        if self._overtaken():
            raise Overtaken
        self._on_start(task.name)


class Session:
    def __init__(self, overrides: Sequence[str], files: ConfigFiles) -> None:
        self._given, self._files = [str(parse_override(each)) for each in overrides], files
        self._overrides = self._good = self._given
        self._state = threading.Condition()
        self._asked, self._answered = 1, 0  # counts of changes
        self._saved, self._failing = True, False
        self._stopped = threading.Event()
        self._unwritten: list[str] | None = None
        self._saves = Saves()
        self._threads: list[threading.Thread] = []

    def change(self, values: Mapping[str, str | None]) -> None:
        """Set these keys, or with None leave them to the config. Changes that are still waiting merge into one."""
        with self._state:
            kept = [each for each in self._overrides if parse_override(each).key not in values]
            self._ask(kept + [f"{key}={text}" for key, text in values.items() if text is not None])

    def reset(self) -> None:
        with self._state:
            self._ask(self._given)

    def undo(self) -> None:
        """Back to the overrides of the last good world."""
        with self._state:
            self._ask(self._good)

    def is_latest(self, overrides: Sequence[str]) -> bool:
        return self._overrides == overrides

    def command_line(self, world: World, overrides: Sequence[str]) -> str:
        """What builds the drawn world, fit to be passed on: it names `out` only if that is in the working folder."""
        words = [word for word in world.overrides if word != DRAWN]
        if any(parse_override(each).key == "out" for each in overrides) and world.out.absolute().is_relative_to(
            Path.cwd()
        ):
            words.append(f"out={relative_path(str(world.out))}")
        return command_line(words)

    def build(self, overrides: Sequence[str], *, write: bool = False, watcher: Watcher | None = None) -> World:
        files = self._files
        return build(*overrides, config_dir=files.folder, config_name=files.name, write=write, watcher=watcher)

    def config(self, overrides: Sequence[str]) -> dict[str, Any]:
        return configure(*overrides, config_dir=self._files.folder, config_name=self._files.name)

    def start(self, display: Display) -> None:
        self._display = display
        self._threads = [threading.Thread(target=each, daemon=True) for each in (self._draw, self._write, self._watch)]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        with self._state:
            self._stopped.set()
            self._ask(self._overrides)
        for thread in self._threads:
            thread.join()

    def _ask(self, overrides: list[str]) -> None:
        self._overrides = overrides
        self._asked += 1
        self._state.notify_all()

    def _busy(self) -> bool:
        return self._asked != self._answered

    def _watch(self) -> None:
        took = 0.0
        while not self._stopped.wait(max(POLL, REST * took)):
            began = time.thread_time()
            if self._saves.settled_on_a_change():
                with self._state:
                    self._saved = True
                    self._ask(self._overrides)
            took = time.thread_time() - began

    def _draw(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(self._busy)
                if self._stopped.is_set():
                    return
                asked, overrides, saved, self._saved = self._asked, self._overrides, self._saved, False
            try:
                self._draw_once(asked, overrides, saved)
                self._unwritten, self._good, self._failing = overrides, overrides, False
            except Overtaken:
                pass
            except Exception as error:
                self._failing = True
                self._display.failed(as_build_error(error), overrides)
            with self._state:
                self._answered = asked
                self._state.notify_all()

    def _draw_once(self, asked: int, overrides: list[str], saved: bool) -> None:
        began = time.perf_counter()
        if saved:
            self._saves.watch(source_patterns(overrides, self._files))

        def overtaken() -> bool:
            return self._asked != asked and time.perf_counter() - began > PATIENCE

        world = self.build([*overrides, DRAWN], watcher=_Interruptible(overtaken, self._display.building))
        self._display.show(world, overrides, began)
        if saved:
            self._saves.watch_files(world.source_files)

    def _write(self) -> None:
        """`out` follows the last good world, even when a later change has failed."""
        while True:
            with self._state:
                self._state.wait_for(
                    lambda: self._stopped.is_set() or (self._unwritten is not None and not self._busy())
                )
                asked = self._asked
            if self._stopped.wait(QUIET):
                return
            with self._state:
                if self._asked != asked:
                    continue
                overrides, self._unwritten = self._unwritten or [], None
            self._write_once(asked, overrides)
            with self._state:
                if self._asked != asked and self._unwritten is None:
                    self._unwritten = overrides

    def _write_once(self, asked: int, overrides: list[str]) -> None:
        watcher = _Interruptible(lambda: self._asked != asked, lambda stage: None)
        try:
            world = self.build(overrides, write=True, watcher=watcher)
            self._saves.watch_files(world.source_files)
            if self._asked == asked:
                self._display.written(world)
        except Exception as error:
            if self._asked == asked and not self._failing:
                self._display.failed(as_build_error(error), overrides)


def as_build_error(error: Exception) -> BuildError:
    """A resident process outlives even a fault that would end a build with a traceback."""
    return error if isinstance(error, BuildError) else BuildError("".join(traceback.format_exception(error)))
