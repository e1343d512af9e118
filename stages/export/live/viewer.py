"""The page: a scene and a panel that follow a session."""

import contextlib
from collections.abc import Sequence

from pipeline import BuildError, World
from pipeline.stages.export.live.controls import Controls
from pipeline.stages.export.live.private_server import HOST, PrivateServer
from pipeline.stages.export.live.replay import Replay
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.live.status import Status
from pipeline.stages.export.live.view import View


class Viewer:
    def __init__(self, session: Session, port: int) -> None:
        self._session = session
        self.server = server = PrivateServer(port)
        self.address, gui = f"http://{HOST}:{server.get_port()}", server.gui
        gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._controls, self._view = Controls(server, session), View(server)
        self._status = Status(gui, session.undo)
        with gui.add_folder("Traffic", expand_by_default=False, order=1e5 + 1) as self._traffic:
            self._replay = Replay(server, session.build, self._status.failed)
        session.start(self)

    def stop(self) -> None:
        self._session.stop()
        self._replay.stop()
        self.server.stop()

    def building(self, stage: str) -> None:
        self._status.building(stage)

    def show(self, world: World, overrides: Sequence[str], began: float) -> None:
        self._view.show(world)
        self._controls.ground = self._view.ground
        self._status.shown(world, self._session.command_line(world, overrides), began)
        self._controls.follow(world.config, overrides)
        self._replay.follow(overrides, self._view.scene.sections.get("city"))
        self._traffic.visible = "way" in self._view.scene.sections

    def written(self, world: World) -> None:
        self._status.written(world)

    def failed(self, error: BuildError, overrides: Sequence[str]) -> None:
        self._status.failed(error)
        # The controls may be what mends it. The config may be past reading, though, or hold values of any type.
        with contextlib.suppress(Exception):
            self._controls.follow(self._session.config(overrides), overrides)
