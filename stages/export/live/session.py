"""Keeps a world up to date with its document and its files. It knows nothing of the browser.

One thread builds just what is drawn, the roads first. An edit that cannot be built is taken back.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from pipeline import BuildError, ConfigFiles, Patch, World, patched, relative_path, source_patterns
from pipeline.stages.export.live.builds import Interruptible, Order, Overtaken, as_build_error
from pipeline.stages.export.live.document import Document
from pipeline.stages.export.live.saves import Saves
from pipeline.stages.export.live.tuning import Step, Tuning
from pipeline.stages.export.live.writer import FilesDisplay, Writer
from pipeline.stages.model.level import Level

DRAWN = "targets=[scene,ground,view_ground,view_plants,fault_marks,pinned]"
PATIENCE = 1.0  # s; a build this young is finished even if overtaken, so that quick changes show worlds on the way
POLL = 0.15  # s, at least, between looks at the files
REST = 20  # times as long as a look took


class Display(FilesDisplay, Protocol):
    def asked(self) -> None: ...
    def building(self, stage: str) -> None: ...
    def sketch(self, level: Level) -> None: ...
    def show(self, world: World, order: Order, began: float) -> None: ...
    def failed(self, error: BuildError) -> None: ...
    def refused(self, label: str, error: BuildError) -> None: ...
    def tell(self, words: str) -> None: ...


class Session:
    """A method that changes the document raises BuildError if it cannot."""

    def __init__(self, overrides: Sequence[str], files: ConfigFiles) -> None:
        self.document = Document(overrides, files)
        self._state = threading.Condition()
        self._asked, self._answered = 1, 0  # counts of changes
        self._file_saved = True
        self._anchor, self._proven = self.document.tuning, False  # whence the edits below began, and whether it builds
        self._edits: list[Step] = []
        self._floor = 0  # steps that Undo leaves, since they came before the saved file that broke the world
        self._jobs: list[tuple[str, Callable[[], None]]] = []
        self._stopped = threading.Event()
        self._saves = Saves()
        self._threads: list[threading.Thread] = []

    def start(self, display: Display) -> None:
        self._display = display
        self.writer = Writer(display, lambda world: self._saves.watch_files(world.source_files))
        work = self._draw, self.writer.run, self._watch
        self._threads = [threading.Thread(target=each, daemon=True) for each in work]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        with self._state:
            self._stopped.set()
            self._asked += 1
            self._state.notify_all()
        self.writer.stop()
        for thread in self._threads:
            thread.join()

    @contextlib.contextmanager
    def editing(self, label: str) -> Iterator[dict[str, Any]]:
        """Gives the config, whose changes become one step."""
        with self._state:
            yield (config := self.document.config)
            if step := self.document.step_to(label, config):
                self.document.do(step)
                self._edits.append(step)
                self._ask()

    def change(self, label: str, patch: Patch) -> None:
        with self.editing(label) as config:
            config |= patched(config, patch)

    def reset(self) -> None:
        with self.editing("Reset") as config:
            config |= self.document.starting_config

    @property
    def to_undo(self) -> Step | None:
        done = self.document.tuning.done
        return done[-1] if len(done) > self._floor and self.document.is_read else None

    @property
    def to_redo(self) -> Step | None:
        undone = self.document.tuning.undone
        return undone[-1] if undone and self.document.is_read else None

    def undo(self) -> None:
        with self._state:
            if step := self.to_undo:
                self.document.undo()
                self._start_afresh(wrote=bool(step.pins))

    def redo(self) -> None:
        with self._state:
            if step := self.to_redo:
                self.document.redo()
                self._start_afresh(wrote=bool(step.pins))

    def save(self) -> None:
        """Once the edits so far are known to build."""

        def save() -> None:
            if not self._proven:
                raise BuildError("This world does not build. Its tuning is kept, and can be saved once it does.")
            with self._state:
                path = self.document.save()
                self._start_afresh(wrote=True)
            self.tell(f"Saved as {relative_path(str(path))}.")

        self._queue("Save", save)

    def repin(self, label: str, change: Callable[[Order], Sequence[str]]) -> None:
        """`change` rewrites the pins file of the config that it is given, and returns what it has to say."""

        def repin() -> None:
            before = self.document.pins
            notes = change(self._order(self.document.tuning))
            with self._state:
                self.document.do(Step(label, pins=(before, self.document.pins)))
                self._start_afresh(wrote=True)
            self.tell(" ".join(notes))

        self._queue(label, repin)

    def tell(self, words: str) -> None:
        self._display.tell(words)

    def _queue(self, label: str, job: Callable[[], None]) -> None:
        with self._state:
            self._jobs.append((label, job))
            self._state.notify_all()

    def _start_afresh(self, wrote: bool) -> None:
        """After a change that is not to be taken back, such as one that `wrote` a watched file."""
        self._anchor, self._proven, self._edits = self.document.tuning, False, []
        if wrote:
            self._saves.accept()
            self._watch_sources()
        self._ask()

    def _ask(self) -> None:
        self._asked += 1
        self.writer.hold()
        self._display.asked()
        self._state.notify_all()

    def _order(self, tuning: Tuning) -> Order:
        return Order(self.document.overrides(tuning), tuning.files)

    def _watch(self) -> None:
        took = 0.0
        while not self._stopped.wait(max(POLL, REST * took)):
            began = time.thread_time()
            if self._saves.settled_on_a_change():
                with self._state:
                    self._file_saved = True
                    self._ask()
            self.writer.look()
            took = time.thread_time() - began

    def _draw(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(lambda: self._asked != self._answered or self._jobs)
                if self._stopped.is_set():
                    return
                job = self._jobs.pop(0) if self._asked == self._answered else None
            if job:
                self._display.asked()
                try:
                    job[1]()
                except Exception as error:
                    self._display.refused(job[0], as_build_error(error))
            else:
                self._answer()

    def _answer(self) -> None:
        began, good = time.perf_counter(), None
        edits: list[Step] = []
        was_sound = self._proven
        try:
            with self._state:
                asked, saved, self._file_saved = self._asked, self._file_saved, False
                if saved:
                    self._reread()
                tuning, edits, order = self.document.tuning, list(self._edits), self._order(self.document.tuning)
                is_level = self.document.config["places"] is not None
            world = self._built(
                order, is_level, lambda: self._asked != asked and time.perf_counter() - began > PATIENCE
            )
            with self._state:
                if self._edits[: len(edits)] == edits and self._leads_to(tuning, edits):
                    self._anchor, self._proven, self._edits, self._floor = tuning, True, self._edits[len(edits) :], 0
            self._display.show(world, order, began)
            good = order
            if saved:
                self._saves.watch_files(world.source_files)
        except Overtaken:
            pass
        except Exception as error:
            if not self._take_back(edits, as_build_error(error)):
                self._floor = len(self.document.tuning.done) if saved and was_sound else self._floor
                self._display.failed(as_build_error(error))
        with self._state:
            self._answered = asked
            self.writer.release(good)
            if self._asked != asked:
                self.writer.hold()

    def _leads_to(self, tuning: Tuning, edits: Sequence[Step]) -> bool:
        """False if an Undo has come between."""
        return self._replayed(self._anchor, edits) == tuning

    def _replayed(self, tuning: Tuning, edits: Sequence[Step]) -> Tuning:
        for step in edits:
            tuning = tuning.after(self.document.base, step)
        return tuning

    def _watch_sources(self) -> None:
        document = self.document
        self._saves.watch(source_patterns([*document.local, *document.tuning.given], document.tuning.files))

    def _reread(self) -> None:
        document, self._proven = self.document, False
        try:
            document.read()
        finally:
            self._watch_sources()
        self._anchor, self._edits = document.tuning, []

    def _built(self, order: Order, is_level: bool, overtaken: Callable[[], bool]) -> World:
        watcher = Interruptible(overtaken, self._display.building)
        if is_level and self._answered:
            self._display.sketch(order.build("targets=[level]", watcher=watcher).read("level", Level))
        return order.build(DRAWN, watcher=watcher)

    def _take_back(self, edits: list[Step], error: BuildError) -> bool:
        """Drop the first of these edits that fails, and keep the rest. False if the world failed without them too."""
        anchor, count = self._anchor, len(edits)
        for tried in range(self._proven, count):
            try:
                self._order(self._replayed(anchor, edits[:tried])).build(DRAWN)
            except Exception as earlier:
                count, error = tried, as_build_error(earlier)
                break
        with self._state:
            if not count or self._anchor is not anchor or not self.document.is_read:
                return False
            refused = self._edits.pop(count - 1)
            with contextlib.suppress(BuildError):  # the disk is full, and the next change will say so
                self.document.become(self._replayed(anchor, self._edits))
            self._asked += bool(self._edits or not self._proven)
            self._display.refused(refused.label, error)
        return True
