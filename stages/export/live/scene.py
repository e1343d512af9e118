"""The world in the browser's 3D scene. Each layer is sent only when it has changed."""

from typing import Any

import numpy as np
import viser
import xarray as xr

from pipeline import World
from pipeline.stages.deck.boxes import PARTS
from pipeline.stages.export.gltf import glb
from pipeline.stages.export.godot.solids import box_meshes
from pipeline.stages.export.map.file import SPUR, STREET
from pipeline.stages.export.map.ground import city_corners
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import linear
from pipeline.stages.pictures.canvas import ACCENT
from pipeline.stages.pictures.frame import whole

LAYERS = ("terrain", "water", "deck", "town", "city", "line", "names")
SIGHTS = ("World", "Start", "Town", "City")
SKY = ((132, 176, 222), (226, 236, 242))
LINE_LIFT = 2.5  # m over the deck, clear of its parapets and of a coarsely drawn ground
NAME_LIFT = 20.0  # m
NEAR = 0.9  # m; viser hangs the sky 1 m from the camera


def linear_bytes(srgb: np.ndarray) -> np.ndarray:
    """viser takes the colours of lines and instances as linear light."""
    return (255 * linear(srgb / 255)).round().astype(np.uint8)


class Scene:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server, scene = server, server.scene
        scene.set_up_direction("+y")
        scene.configure_environment_map(None)
        scene.configure_default_lights(enabled=False, cast_shadow=False)
        scene.add_light_directional("/sun", color=(255, 246, 228), intensity=2.6, position=(-0.7, 0.75, -0.35))
        scene.add_light_ambient("/sky", color=(214, 226, 255), intensity=1.3)
        scene.set_background_image(np.linspace(SKY[0], SKY[1], 64).astype(np.uint8)[:, None].repeat(2, axis=1), "png")
        self.layers = {name: scene.add_frame(f"/{name}", show_axes=False) for name in LAYERS}
        self.terrain: Heightfield | None = None
        self.markers: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self._span = 0.0
        server.on_client_connect(self._fit_lens)

    def show(self, world: World) -> None:
        """The deck goes first, since it is what a change of grade waits for."""
        boxes, self.markers = world["emit_boxes"], world["world_markers"].attrs["markers"]
        for part in PARTS:
            self._send_boxes(part, boxes.isel(box=boxes["part"].values == part))
        self._send_line()
        self._send_names()
        key = next(stage["key"] for stage in world.stages if stage["name"] == "view_ground")
        if self._is_new("ground", key):
            for name, data in world["view_ground"].items():
                self._send_glb(str(name), data.values.tobytes())
            self.terrain = world["terrain"]
            self._span = max(whole(self.terrain).size)
            if self._is_new("extent", whole(self.terrain)):
                self._point_cameras()
        self._server.flush()

    def look_at(self, sight: str, camera: viser.CameraHandle | viser.InitialCameraConfig) -> None:
        if not self.markers:
            return
        points = self._points_of(sight)
        low, high = points.min(axis=0), points.max(axis=0)
        middle, reach = (low + high) / 2, max(float(np.linalg.norm(high - low)), 90.0)
        # From downhill and to one side, so that the mountain is behind the way and not before it.
        way = np.array(self.markers["way"]["points"])
        away = np.arctan2(*(way[-1] - way[0])[::2]) + 0.75
        camera.position = middle + reach * np.array([0.8 * np.sin(away), 0.48, 0.8 * np.cos(away)])
        camera.look_at = middle

    def _points_of(self, sight: str) -> np.ndarray:
        way, city = np.array(self.markers["way"]["points"]), self.markers.get("city")
        corners = np.insert(city_corners(city), 1, city["origin"][1], axis=1) if city else way
        sights = {"Start": way[:1], "Town": way[self.markers["way"]["street"] :], "City": corners}
        return sights.get(sight, np.vstack([way, corners]))

    def _point_cameras(self) -> None:
        initial = self._server.initial_camera
        initial.near, initial.far, initial.fov = NEAR, 30 * self._span, np.radians(50)
        self.look_at("World", initial)
        for client in self._server.get_clients().values():
            self._fit_lens(client)
            self.look_at("World", client.camera)

    def _fit_lens(self, client: viser.ClientHandle) -> None:
        if self._span:
            initial = self._server.initial_camera
            client.camera.far, client.camera.near, client.camera.fov = initial.far, initial.near, initial.fov
            client.camera.max_orbit_distance = 5 * self._span

    def _is_new(self, name: str, content: Any) -> bool:
        before, self._sent[name] = self._sent.get(name), content
        return bool(before != content)

    def _send_glb(self, layer: str, data: bytes) -> None:
        self._server.scene.add_glb(f"/{layer}/mesh", data, cast_shadow=False, receive_shadow=False)

    def _send_boxes(self, part: str, boxes: xr.Dataset) -> None:
        if self._is_new(part, [boxes[name].values.tobytes() for name in ("center", "size", "rotation", "material")]):
            self._send_glb(part, glb(box_meshes(boxes)))

    def _send_line(self) -> None:
        """The deck is under a pixel wide from afar."""
        way, street = np.array(self.markers["way"]["points"]), self.markers["way"]["street"]
        lines = [(way[: street + 1], ACCENT), (way[street:], STREET)]
        lines += [(np.array(self.markers["spur"]["points"]), SPUR)] if "spur" in self.markers else []
        pieces = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line, _ in lines])
        colours = np.concatenate([np.full((len(line) - 1, 2, 3), colour) for line, colour in lines])
        self._server.scene.add_line_segments(
            "/line/pieces",
            pieces,
            linear_bytes(colours),
            thickness=3,
            thickness_units="screen",
            position=(0, LINE_LIFT, 0),
        )

    def _send_names(self) -> None:
        for sight, text in (("Start", "Start"), ("Town", self.markers["town"]["name"])):
            x, y, z = self._points_of(sight).mean(axis=0).round().tolist()
            if self._is_new(sight, (text, x, y, z)):
                at = x, y + NAME_LIFT, z
                self._server.scene.add_label(f"/names/{sight}", text, position=at, anchor="bottom-center")
