"""Brings `out` up to date with the last good world, and notices when another build replaces that."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from pipeline import BuildError, World
from pipeline.stages.export.live.builds import Interruptible, Order, as_build_error
from pipeline.stages.export.live.saves import stamp

QUIET = 0.25  # s without a change before the files are written


class FilesDisplay(Protocol):
    def written(self, world: World) -> None: ...
    def unwritten(self, error: BuildError) -> None: ...
    def replaced(self, out: Path, is_replaced: bool) -> None: ...


class Writer:
    """It gives way to any newer change. Two editors on one `out` do not fight: each writes when it is changed."""

    def __init__(self, display: FilesDisplay, on_written: Callable[[World], None]) -> None:
        self._display, self._on_written = display, on_written
        self._state = threading.Condition()
        self._turn, self._held, self._stopped = 0, True, False
        self._order: Order | None = None
        self._due = False
        self._out: Path | None = None  # while it holds what was last written
        self._files: Any = None
        self._stamp: object = None
        self._is_replaced = False

    def hold(self) -> None:
        with self._state:
            self._turn, self._held = self._turn + 1, True

    def release(self, order: Order | None = None) -> None:
        with self._state:
            self._held = False
            if order:
                self._order, self._due, self._out = order, True, None
            self._state.notify_all()

    def write_again(self) -> None:
        with self._state:
            self._due, self._out = self._order is not None, None
            self._state.notify_all()

    def stop(self) -> None:
        with self._state:
            self._turn, self._stopped = self._turn + 1, True
            self._state.notify_all()

    def run(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(lambda: self._stopped or (self._due and not self._held))
                turn = self._turn
                if self._state.wait_for(lambda: self._stopped, QUIET):
                    return
                order = self._order if turn == self._turn else None
            if order:
                self._write(turn, order)

    def look(self) -> None:
        """A build that leaves the same files, as a plain build of the saved level does, replaces nothing."""
        with self._state:
            if self._out and self._stamp != (now := stamp(self._out / "build.json")):
                self._stamp, was_replaced = now, self._is_replaced
                self._is_replaced = _record(self._out).get("files", {}) != self._files
                if self._is_replaced != was_replaced:
                    self._display.replaced(self._out, self._is_replaced)

    def _write(self, turn: int, order: Order) -> None:
        try:
            world = order.build(write=True, watcher=Interruptible(lambda: self._turn != turn))
        except Exception as error:
            with self._state:
                if self._turn == turn:
                    self._due = False
                    self._display.unwritten(as_build_error(error))
            return
        record = _record(world.out)
        is_ours = _keys(record.get("stages", ())) == _keys(world.stages)
        self._on_written(world)
        with self._state:
            if self._turn == turn:
                self._due, self._out, self._is_replaced = False, world.out, False
                self._files, self._stamp = record["files"] if is_ours else None, ()
                self._display.written(world)


def _record(out: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((out / "build.json").read_bytes()))
    except OSError, TypeError, ValueError:
        return {}


def _keys(stages: Any) -> set[tuple[str, str]]:
    return {(each["name"], each["key"]) for each in stages}
