"""What is drawn over the world for editing: grips to drag, the selection, keep-out areas and faults."""

# mypy does not see the setter of a viser node's properties.
# mypy: disable-error-code="misc"

import itertools
import re
from collections.abc import Sequence

import numpy as np
import shapely
import viser

from pipeline.stages.export.live.editor import SELECT, Editor
from pipeline.stages.export.live.inputs import Act
from pipeline.stages.export.live.picking import Ray, ground_hit
from pipeline.stages.export.live.things import GRIP, Thing, Things
from pipeline.stages.export.live.view import LINE_LIFT, add_lines

PLAIN, CHOSEN, KEPT, PINNED, FAULT = (255, 255, 255), (255, 214, 0), (255, 110, 40), (70, 130, 255), (255, 31, 180)
BEACON = 45.0  # m tall
MOST_FAULTS = 30

type Fault = tuple[np.ndarray, str]

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_POINT = re.compile(rf"x={_NUMBER},? z={_NUMBER}|(?<!ends at )(?<!reaches )\[{_NUMBER}, ?{_NUMBER}\]")


def faults_in(message: str, things: Things) -> list[Fault]:
    """A refusal names each place as `x=1 z=2` or `[1,2]`, and a broken rule in quotes."""
    faults = []
    for line in message.splitlines():
        rule = re.search(r'Rule "(.*?)"', line)
        for match in _POINT.finditer(line):
            [at] = things.on_ground([float(each) for each in match.groups() if each])
            faults += [(at, rule[1] if rule else "refused")] if np.isfinite(at).all() else []
    return faults


class Overlay:
    def __init__(self, server: viser.ViserServer, editor: Editor, act: Act) -> None:
        self._server, self._editor, self._act = server, editor, act
        self._grips: dict[Thing, viser.IcosphereHandle] = {}
        self._lines: dict[str, tuple[bytes, viser.SceneNodeHandle]] = {}
        self._labels: list[viser.LabelHandle] = []
        self._numbers = itertools.count()
        self._eye = np.zeros(3)
        self._held: tuple[Thing, np.ndarray, float] | None = None  # with its offset from the pointer, and its lift

        @server.on_client_connect
        async def _(client: viser.ClientHandle) -> None:
            @client.camera.on_update
            async def _(camera: viser.CameraHandle) -> None:
                self._eye = camera.position
                self._resize()

            self._eye = client.camera.position
            self._resize()

        @server.scene.on_click()  # type: ignore[arg-type]
        async def _(click: viser.SceneClickEvent) -> None:
            if editor.is_ready:
                act(editor.click, Ray.of(click.ray_origin, click.ray_direction))

    def refresh(self) -> None:
        editor = self._editor
        if not editor.is_ready:
            return
        things, selected, grips = editor.things, editor.selected, editor.grips
        for gone in self._grips.keys() - grips.keys():
            self._grips.pop(gone).remove()
        for thing, at in grips.items():
            grip = self._grips.get(thing) or self._add_grip(thing)
            grip.color = (
                CHOSEN if thing == selected else PINNED if f"{thing.kind}s.{thing.id}" in things.pinned else PLAIN
            )
            if not (self._held and self._held[0] == thing):
                grip.position = at
        self._resize()
        others = (
            each
            for number in range(len(things.areas))
            if (each := Thing("area", str(number))) != (selected and selected.whole)
        )
        self._draw("areas", [line for each in others for line in things.outlines(each)], KEPT)
        lift = 0.0 if selected and selected.whole.kind == "building" else LINE_LIFT
        self._draw("selected", things.outlines(selected) if selected else [], CHOSEN, lift)
        drawn = [things.on_ground(each) + np.outer([-LINE_LIFT, 2 * LINE_LIFT], [0, 1, 0]) for each in editor.corners]
        drawn += [things.draped(shapely.LineString(editor.corners))] if len(editor.corners) > 1 else []
        self._draw("corners", drawn, KEPT)

    def mark(self, faults: Sequence[Fault]) -> None:
        faults, scene = faults[:MOST_FAULTS], self._server.scene
        posts = [at + np.outer([-LINE_LIFT, BEACON], [0, 1, 0]) for at, _ in faults]
        if self._draw("faults", posts, FAULT):
            while self._labels:
                self._labels.pop().remove()
            for post, (_, words) in zip(posts, faults, strict=True):
                name = f"/editor/fault_{next(self._numbers)}"
                self._labels.append(scene.add_label(name, words, position=post[1], anchor="bottom-center"))

    def _draw(self, name: str, lines: list[np.ndarray], colour: tuple[int, int, int], lift: float = LINE_LIFT) -> bool:
        """Whether they differ from those that were drawn."""
        content = b"".join(line.tobytes() for line in lines)
        if content == self._lines.get(name, (b"",))[0]:
            return False
        if lines:
            lifted = [line + np.array([0, lift, 0]) for line in lines]
            self._lines[name] = content, add_lines(self._server, f"/editor/{name}", lifted, colour, 5)
        else:
            self._lines.pop(name)[1].remove()
        return True

    def _add_grip(self, thing: Thing) -> viser.IcosphereHandle:
        name = f"/editor/grip_{next(self._numbers)}"
        grip = self._server.scene.add_icosphere(name, subdivisions=2, cast_shadow=False, receive_shadow=False)
        self._grips[thing] = grip

        @grip.on_drag
        async def _(event: viser.SceneNodeDragEvent) -> None:
            if self._grips.get(thing) is grip and self._editor.tool == SELECT:
                self._drag(thing, grip, event)
            else:
                self._held = None

        return grip

    def _drag(self, thing: Thing, grip: viser.IcosphereHandle, event: viser.SceneNodeDragEvent) -> None:
        """The grip slides over the ground, at the height over it that it had, and is built where it is let go."""
        things, eye = self._editor.things, event.client.camera.position
        if event.phase == "start":
            lift = grip.position[1] - things.on_ground(grip.position[::2])[0, 1]
            self._held = thing, grip.position - event.start_position, lift
        if not self._held:
            return
        _, offset, lift = self._held
        hit = ground_hit(things.ground, eye - [0, lift, 0], event.end_position + offset - eye)
        if hit:
            grip.position = things.on_ground(hit, lift)[0]
        if event.phase == "end":
            self._held = None
            self._act(self._editor.move, thing, grip.position[::2])

    def _resize(self) -> None:
        """A grip keeps about one size on the screen."""
        for grip in self._grips.values():
            radius = GRIP * float(np.linalg.norm(grip.position - self._eye))
            if abs(grip.scale - radius) > 0.15 * radius:  # type: ignore[operator]
                grip.scale = radius
