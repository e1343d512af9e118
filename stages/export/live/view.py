"""The world in the browser's 3D scene. Each part is sent only when it has changed."""

import hashlib
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import partial
from typing import Any

import numpy as np
import viser
import xarray as xr

from pipeline import World
from pipeline.stages.deck.boxes import rotation_of
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.live.camera import Camera
from pipeline.stages.export.live.ground import DrawnGround
from pipeline.stages.export.shapes import by_material, drawn
from pipeline.stages.export.sights import Sight, added_parts, outline_of, sights_of
from pipeline.stages.export.strokes import strokes_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Instances, Label, Part, Path, Scene

SKY = ((132, 176, 222), (226, 236, 242))
MARK = (0, 200, 210)
LINE_LIFT = 2.5  # m over a road, clear of its parapets and of a coarsely drawn ground
NAME_LIFT = 28.0  # m
SIGN_OUT, SIGN_HEIGHT = 1.5, 0.6  # m
LINES = "line"  # the layer

type Node = tuple[Any, Callable[[str], viser.SceneNodeHandle]]
"""What a node shows, and the function that adds it under a name."""


class View:
    """Nodes are named `/layer/id`, and each layer has a switch."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, nodes = server, server.scene
        nodes.set_up_direction("+y")
        nodes.configure_environment_map(None)
        nodes.configure_default_lights(enabled=False, cast_shadow=False)
        nodes.add_light_directional("/sun", color=(255, 246, 228), intensity=2.6, position=(-0.7, 0.75, -0.35))
        nodes.add_light_ambient("/sky", color=(214, 226, 255), intensity=1.3)
        nodes.set_background_image(np.linspace(SKY[0], SKY[1], 64).astype(np.uint8)[:, None].repeat(2, axis=1), "png")
        self.camera = Camera(server)
        self._switches = server.gui.add_folder("Layers", expand_by_default=False, order=1e5)
        self._layers: dict[str, viser.GuiCheckboxHandle] = {}
        self._sent: dict[tuple[str, str], tuple[Any, viser.SceneNodeHandle]] = {}
        self._lines: dict[tuple[str, str], Node] = {}  # of the last world that was shown

    def show(self, world: World) -> tuple[Scene, Heightfield]:
        """The parts go before the ground, since they are what most changes wait for."""
        scene, ground = world.read("scene", Scene), world.read("ground", Heightfield)
        sights, self._lines = sights_of(scene), self._strokes(scene)
        plants = self._parts(world.read("view_plants", Scene))
        wanted = self._lines | self._parts(scene) | self._marks(scene, sights) | self._ground(world) | plants
        self._send(wanted, self._sent.keys() - wanted.keys())
        for layer, switch in self._layers.items():
            switch.visible = any(layer == each for each, _ in wanted)
        self.camera.follow(scene, sights, ground)
        return scene, ground

    def sketch(self, level: Level) -> None:
        """The lines of roads that are laid, while their ground is still being dug."""
        roads = tuple(Path(road.id, road.points, road.width, {"class": road.road_class}) for road in level.roads)
        self._send_lines(self._strokes(Scene((Part("Roads", "roads", paths=roads),))))

    def unsketch(self) -> None:
        self._send_lines(self._lines)

    def _send_lines(self, lines: dict[tuple[str, str], Node]) -> None:
        self._send(lines, {key for key in self._sent if key[0] == LINES} - lines.keys())

    def _send(self, wanted: dict[tuple[str, str], Node], gone: set[tuple[str, str]]) -> None:
        for (layer, name), (content, add) in wanted.items():
            self._add_layer(layer)
            if (layer, name) not in self._sent or self._sent[layer, name][0] != content:
                self._sent[layer, name] = content, add(f"/layers/{node_name(layer)}/{node_name(name)}")
        for key in gone:
            self._sent.pop(key)[1].remove()
        self._server.flush()

    def _add_layer(self, layer: str) -> None:
        if layer not in self._layers:
            frame = self._server.scene.add_frame(f"/layers/{node_name(layer)}", show_axes=False)
            with self._switches:
                self._layers[layer] = switch = self._server.gui.add_checkbox(f"Show {layer}", True)
            switch.on_update(lambda event: setattr(frame, "visible", switch.value))

    def _parts(self, scene: Scene) -> dict[tuple[str, str], Node]:
        nodes: dict[tuple[str, str], Node] = {}
        for part in scene.parts:
            if part.box_count or part.meshes:
                content = _digest(part.boxes, part.meshes, part.materials)
                nodes[part.layer, part.id] = content, partial(self._add_part, part)
            for each in part.instances:
                if len(each.at):
                    add = partial(self._add_instances, part, each)
                    nodes[part.layer, f"{part.id}/{each.name}"] = _digest(each, part.materials), add
        return nodes

    def _strokes(self, scene: Scene) -> dict[tuple[str, str], Node]:
        """A road is under a pixel wide from afar. A line is named by its shape, so one that stays is not sent again."""
        nodes: dict[tuple[str, str], Node] = {}
        for stroke in strokes_of(scene):
            line, colour = stroke.points + np.array([0, LINE_LIFT, 0]), stroke.style.colour
            pixels = 1.2 * stroke.style.least
            name = _digest(line.round(3), colour).hex()[:16]
            nodes[LINES, name] = None, partial(add_lines, self._server, lines=[line], colour=colour, pixels=pixels)
        return nodes

    def _marks(self, scene: Scene, sights: list[Sight]) -> dict[tuple[str, str], Node]:
        nodes: dict[tuple[str, str], Node] = {}
        for sight in sights:
            at = sight.points.mean(axis=0).round() + np.array([0, NAME_LIFT, 0])
            nodes["names", sight.id] = self._label(sight.title, tuple(at.tolist()))
        added = dict.fromkeys(added_parts(scene))
        for part in scene.parts:
            for each in part.labels:
                if part in added:
                    nodes[part.layer, f"{part.id}/{each.name}"] = self._label(each.text, each.at)
                else:
                    nodes["signs", f"{part.id}/{each.name}"] = each, partial(self._add_sign, each)
        for part in added:
            if part.markers or part.areas:
                content = _digest(part.markers, part.areas)
                nodes[part.layer, f"{part.id}//marks"] = content, partial(self._add_marks, part)
        return nodes

    def _ground(self, world: World) -> dict[tuple[str, str], Node]:
        ground = world.read("view_ground", DrawnGround)
        files = {("terrain", name): data for name, data in ground.files.items()}
        files["water", "mesh"] = ground.water.tobytes()
        return {key: (hashlib.sha256(data).digest(), partial(self._add_glb, data=data)) for key, data in files.items()}

    def _add_sign(self, sign: Label, name: str) -> viser.SceneNodeHandle:
        """viser turns a label to the eye, so it stands clear of its wall."""
        out = [0, 1, 0] if sign.flat else [np.sin(sign.yaw), 0, np.cos(sign.yaw)]
        return self._server.scene.add_label(
            name,
            sign.text,
            position=sign.at + SIGN_OUT * np.array(out),
            font_size_mode="scene",
            font_scene_height=SIGN_HEIGHT,
            depth_test=True,
            anchor="center-center",
        )

    def _label(self, text: str, at: tuple[float, ...]) -> Node:
        add = partial(self._server.scene.add_label, text=text, position=np.array(at), anchor="bottom-center")
        return (text, at), add

    def _add_glb(self, name: str, data: bytes) -> viser.SceneNodeHandle:
        return self._server.scene.add_glb(name, data, cast_shadow=False, receive_shadow=False)

    def _add_part(self, part: Part, name: str) -> viser.SceneNodeHandle:
        return self._add_glb(name, _glb(drawn(part), part))

    def _add_instances(self, part: Part, instances: Instances, name: str) -> viser.SceneNodeHandle:
        return self._server.scene.add_batched_glb(
            name,
            _glb(by_material(instances.meshes), part),
            batched_wxyzs=np.roll(rotation_of(instances.yaw), 1, axis=1),
            batched_positions=instances.at,
            batched_scales=instances.scale,
            lod="off",
            cast_shadow=False,
            receive_shadow=False,
        )

    def _add_marks(self, part: Part, name: str) -> viser.SceneNodeHandle:
        """A post on each marker, and a frame round the middle of each area."""
        lines = [each.at + np.outer([0, LINE_LIFT], [0, 1, 0]) for each in part.markers]
        lines += [np.insert(outline_of(each)[[0, 1, 2, 3, 0]], 1, each.center[1], axis=1) for each in part.areas]
        return add_lines(self._server, name, lines, MARK)


def add_lines(
    server: viser.ViserServer, name: str, lines: list[np.ndarray], colour: tuple[int, ...], pixels: float = 3
) -> viser.SceneNodeHandle:
    pieces = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
    pieces = pieces[np.isfinite(pieces).all(axis=(1, 2))]
    return server.scene.add_line_segments(
        name, pieces, np.array(colour, np.uint8), thickness=pixels, thickness_units="screen"
    )


def _glb(meshes: dict[str, Mesh], part: Part) -> bytes:
    document = Gltf()
    for name, mesh in meshes.items():
        document.node(name, document.mesh(name, [mesh], part.material))
    return document.encode()


def _digest(*values: Any) -> bytes:
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, xr.Dataset):
            digest.update(_digest(*(value[name].values for name in ("center", "size", "rotation", "material"))))
        elif is_dataclass(value) or isinstance(value, list | tuple):
            digest.update(_digest(*(value if isinstance(value, list | tuple) else vars(value).values())))
        else:
            digest.update(repr(value).encode())
    return digest.digest()
