"""The page: a scene and a panel that follow a session."""

import contextlib
from collections.abc import Sequence

import viser

from pipeline import BuildError, World
from pipeline.stages.export.live.controls import Controls
from pipeline.stages.export.live.private_server import HOST, PrivateServer
from pipeline.stages.export.live.replay import Replay
from pipeline.stages.export.live.scene import LAYERS, SIGHTS, Scene
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.live.status import Status


class Viewer:
    def __init__(self, session: Session, port: int) -> None:
        self._session = session
        self.server = server = PrivateServer(port)
        self.address, gui = f"http://{HOST}:{server.get_port()}", server.gui
        gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._scene = Scene(server)
        self._controls = Controls(server, session, self._scene)
        sights = gui.add_button_group("Look at", SIGHTS)
        sights.on_click(self._look)
        self._status = Status(gui, session.undo)
        with gui.add_folder("Layers", expand_by_default=False):
            for name in LAYERS:
                self._add_toggle(name)
        with gui.add_folder("Traffic", expand_by_default=False):
            self._replay = Replay(server, session.build, self._status.failed)
        session.start(self)

    def stop(self) -> None:
        self._session.stop()
        self._replay.stop()
        self.server.stop()

    def building(self, stage: str) -> None:
        self._status.building(stage)

    def show(self, world: World, overrides: Sequence[str], began: float) -> None:
        self._scene.show(world)
        self._status.shown(world, self._session.command_line(world, overrides), began)
        self._controls.follow(world.config, overrides)
        self._replay.follow(overrides, self._scene.markers.get("city"))

    def written(self, world: World) -> None:
        self._status.written(world)

    def failed(self, error: BuildError, overrides: Sequence[str]) -> None:
        self._status.failed(error)
        # The controls may be what mends it. The config may be past reading, though, or hold values of any type.
        with contextlib.suppress(Exception):
            self._controls.follow(self._session.config(overrides), overrides)

    def _look(self, event: viser.GuiEvent) -> None:
        if event.client:
            self._scene.look_at(event.target.value, event.client.camera)

    def _add_toggle(self, layer: str) -> None:
        box = self.server.gui.add_checkbox(f"Show {layer}", True)
        box.on_update(lambda event: setattr(self._scene.layers[layer], "visible", box.value))
