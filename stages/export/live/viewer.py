"""The page: a scene and a panel that follow a session. The session's news is handed to viser's loop."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import BuildError, World, command_line
from pipeline.stages.export.live.builds import Order, as_build_error
from pipeline.stages.export.live.controls import Controls
from pipeline.stages.export.live.editor import Editor, Pinner
from pipeline.stages.export.live.inputs import on_click
from pipeline.stages.export.live.inspector import Inspector
from pipeline.stages.export.live.overlay import Fault, Overlay, faults_in
from pipeline.stages.export.live.private_server import HOST, PrivateServer
from pipeline.stages.export.live.replay import Replay
from pipeline.stages.export.live.session import DRAWN, Session
from pipeline.stages.export.live.status import Status
from pipeline.stages.export.live.things import Things
from pipeline.stages.export.live.toolbar import Toolbar
from pipeline.stages.export.live.view import View
from pipeline.stages.export.sights import counted, summary_of
from pipeline.stages.model.level import Level
from pipeline.stages.model.scene import Scene

MOST_OTHERS = 3


class Viewer:
    def __init__(self, session: Session, pinner: Pinner, port: int) -> None:
        self._session, self.editor = session, Editor(session, pinner)
        self.server = server = PrivateServer(port)
        self.address, gui = f"http://{HOST}:{server.get_port()}", server.gui
        gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._status = Status(gui)
        on_click(self._status.write_again, self._act, lambda: session.writer.write_again())
        self._parts = Toolbar(gui, session, self.editor, self._act), Inspector(gui, self.editor, self._act)
        self._controls, self._view = Controls(gui, session, self._act), View(server)
        self._overlay = Overlay(server, self.editor, self._act)
        with gui.add_folder("Traffic", expand_by_default=False, visible=False, order=1e5 + 1) as self._traffic:
            self._replay = Replay(server, lambda error: self._soon(self._status.refused, "Show traffic", error))
        self._faults: list[Fault] = []  # of the world that is shown
        self._has_greeted = False
        session.start(self)

    def stop(self) -> None:
        self._session.stop()
        self._replay.stop()
        self.server.stop()

    def asked(self) -> None:
        self._soon(self._status.asked)
        self._soon(lambda: self._overlay.mark(self._faults))

    def building(self, stage: str) -> None:
        self._soon(self._status.building, stage)

    def tell(self, words: str) -> None:
        self._soon(self._status.tell, words)

    def sketch(self, level: Level) -> None:
        self._view.sketch(level)

    def show(self, world: World, order: Order, began: float) -> None:
        scene, ground = self._view.show(world)
        summary = f"{summary_of(scene)}; sent in {1000 * (time.perf_counter() - began):,.0f} ms."
        things, marks = Things.of(world, scene, ground), world.read("fault_marks", Scene).markers

        def follow() -> None:
            self.editor.things, self._faults = things, [(np.array(each.at), each.metadata["rule"]) for each in marks]
            self._overlay.mark(self._faults)
            self._status.shown(world, summary, order.command(world, DRAWN))
            self._replay.follow(order, scene.sections.get("city"))
            self._traffic.visible = "way" in scene.sections
            self._settle()

        self._soon(follow)

    def written(self, world: World) -> None:
        self._soon(self._status.written, world)

    def unwritten(self, error: BuildError) -> None:
        self._soon(self._status.unwritten, error)

    def replaced(self, out: Path, is_replaced: bool) -> None:
        self._soon(self._status.replaced, out, is_replaced)

    def failed(self, error: BuildError) -> None:
        self._soon(self._status.failed, error)
        self._go_back(error)

    def refused(self, label: str, error: BuildError) -> None:
        self._soon(self._status.refused, label, error)
        self._go_back(error)

    def _go_back(self, error: BuildError) -> None:
        def mark() -> None:
            if self.editor.is_ready:
                self._overlay.mark(faults_in(str(error), self.editor.things) + self._faults)
            self._settle()

        self._view.unsketch()
        self._soon(mark)

    def _soon(self, function: Callable[..., None], *arguments: Any) -> None:
        self.server.get_event_loop().call_soon_threadsafe(function, *arguments)

    def _act(self, function: Callable[..., None], *arguments: Any) -> None:
        try:
            self._status.dismiss()
            self._overlay.mark(self._faults)
            function(*arguments)
        except Exception as error:
            self._status.refused("", as_build_error(error))
        self._refresh()

    def _settle(self) -> None:
        """After a build, whether or not it gave a world."""
        # The controls may be what mends a failure. The config may be past reading, though.
        with contextlib.suppress(Exception):
            self._controls.follow(self._session.document.resolved)
        if self.editor.is_ready:
            with self._forgiving():
                self.editor.forget_what_is_gone()
        self._greet()
        self._refresh()

    def _refresh(self) -> None:
        for part in (*self._parts, self._overlay):
            with self._forgiving():
                part.refresh()

    def _forgiving(self) -> contextlib.AbstractContextManager[None]:
        """A config that fails to build may hold values of any type."""
        return contextlib.suppress(Exception) if self._status.is_failing else contextlib.nullcontext()

    def _greet(self) -> None:
        if self._has_greeted or not (journal := self._session.document.journal):
            return
        self._has_greeted = True
        if (tuning := journal.resumed) and tuning.done and not self._session.document.is_as_started:
            self._status.tell(f"Resumed after {counted(len(tuning.done), 'change')}. Reset goes back to the start.")
        for other in journal.others[:MOST_OTHERS]:
            command = command_line(["serve", *other.arguments])
            self._status.tell(f"Unsaved tuning from another start is kept in {journal.folder.name}: {command}")
