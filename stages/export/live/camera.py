"""Where the live view looks, and the buttons that turn it."""

# mypy does not see the setter of a viser control's value.
# mypy: disable-error-code="misc"

import numpy as np
import viser

from pipeline.stages.export.sights import Sight
from pipeline.stages.export.strokes import strokes_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene

EVERYTHING, LAND = "World", "Land"
NEAR = 0.9  # m; viser hangs the sky 1 m from the camera
FIELD = np.radians(50)  # from the top of the view to the bottom
SMALLEST = 45.0  # m of radius that the view shows
ASIDE, ABOVE = 0.75, 0.54  # radians
MOST_BUTTONS = 8


class Camera:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        self._points: dict[str, np.ndarray] = {}
        self._extent = (0.0, 0.0)
        self._control: viser.GuiButtonGroupHandle | viser.GuiDropdownHandle | None = None
        self._order = server.gui.add_html("").order
        server.on_client_connect(self._welcome)

    def follow(self, scene: Scene, sights: list[Sight], ground: Heightfield) -> None:
        reached = [each.points for each in sights] + [each.points for each in strokes_of(scene)]
        level = np.vstack(reached)[:, 1].min() if reached else 0.0
        corners = np.array([[0, level, 0], np.insert(ground.extent, 1, level)])
        offered = list(self._points)
        self._points = {EVERYTHING: np.vstack(reached or [corners]), LAND: corners}
        self._points |= {each.id: each.points for each in sights}
        if list(self._points) != offered:
            self._offer(list(self._points))
        if (extent := tuple(ground.extent.tolist())) != self._extent:
            self._extent, initial = extent, self._server.initial_camera
            initial.near, initial.far, initial.fov = NEAR, 30 * max(extent), FIELD
            self._look_at(EVERYTHING, initial, 1.0)
            for client in self._server.get_clients().values():
                self._welcome(client)

    def _offer(self, names: list[str]) -> None:
        if self._control:
            self._control.remove()
        gui = self._server.gui
        if len(names) <= MOST_BUTTONS:
            self._control = buttons = gui.add_button_group("Look at", names, order=self._order)
            buttons.on_click(self._look)
        else:
            self._control = choice = gui.add_dropdown("Look at", names, order=self._order)
            choice.on_update(self._look)

    def _look(self, event: viser.GuiEvent) -> None:
        if event.client and event.target.value in self._points:
            self._look_at(event.target.value, event.client.camera, event.client.camera.aspect)

    def _look_at(self, name: str, camera: viser.CameraHandle | viser.InitialCameraConfig, aspect: float) -> None:
        """From just so far that the sphere round its points fits the view."""
        points, world = self._points[name], self._points[EVERYTHING]
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = max(float(np.linalg.norm(points - middle, axis=1).max()), SMALLEST)
        distance = radius / np.sin(np.arctan(np.tan(FIELD / 2) * min(aspect or 1.0, 1.0)))
        # From downhill and to one side, so that the mountain is behind the world and not before it.
        away = np.arctan2(*(world[world[:, 1].argmin()] - world[world[:, 1].argmax()])[::2]) + ASIDE
        toward = np.array([np.cos(ABOVE) * np.sin(away), np.sin(ABOVE), np.cos(ABOVE) * np.cos(away)])
        camera.position, camera.look_at = middle + distance * toward, middle

    def _welcome(self, client: viser.ClientHandle) -> None:
        """Only now is the shape of its window known."""
        if span := max(self._extent):
            initial = self._server.initial_camera
            client.camera.far, client.camera.near, client.camera.fov = initial.far, initial.near, initial.fov
            client.camera.max_orbit_distance = 5 * span
            self._look_at(EVERYTHING, client.camera, client.camera.aspect)
