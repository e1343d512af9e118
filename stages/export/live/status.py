"""What the panel and the terminal say of each build."""

import base64
import time
from collections.abc import Callable, Sequence
from typing import Any

import viser

from pipeline import BuildError, World, complain, say, show_kept
from pipeline.stages.export.pages.markup import Markup, figure_label, figure_text, tag
from pipeline.stages.export.sights import summary_of
from pipeline.stages.model.scene import Scene

BLOCK = "padding:2px 12px 8px;font-size:12.5px;overflow-wrap:anywhere;"
FAILURE = "margin:0 12px 8px;padding:8px;border-radius:4px;background:#fdf1f0;color:#9c231d;white-space:pre-wrap;"
CODE = "display:block;padding:6px;border-radius:4px;background:#f1f3f5;font-size:12px;user-select:all"
BUTTON = "margin-top:6px;padding:2px 12px;border:1px solid #ced4da;border-radius:4px;background:white;cursor:pointer"
COPY = "navigator.clipboard.writeText(this.previousSibling.textContent).then(() => this.textContent = 'Copied')"
MOST_ROWS = 60


class Status:
    def __init__(self, gui: viser.GuiApi, undo: Callable[[], None]) -> None:
        self._state, self._error = gui.add_html(""), gui.add_html("")
        self._undo = gui.add_button("Undo", visible=False, hint="Back to the values of the last good world")
        self._undo.on_click(lambda event: undo())
        with gui.add_folder("Command line", order=1e6):
            self._command = gui.add_html("")
        with gui.add_folder("Stages that ran", order=1e6 + 1):
            self._stages = gui.add_html("")
        with gui.add_folder("Figures", order=1e6 + 2):
            self._figures = gui.add_html("")
        self._drawn: list[dict[str, Any]] = []
        self._summary = ""
        self._tell("Starting…")

    def building(self, stage: str) -> None:
        self._tell(f"Building {stage}…")

    def shown(self, world: World, command: str, began: float) -> None:
        milliseconds = 1000 * (time.perf_counter() - began)
        self._drawn = _ran(world)
        self._summary = f"{summary_of(world.read('scene', Scene))}; sent in {milliseconds:,.0f} ms."
        self._tell(f"{self._summary} Writing files…")
        self._error.content, self._undo.visible = "", False
        button = tag("button", "Copy", onclick=COPY, style=BUTTON)
        self._command.content = str(tag("div", tag("code", command, style=CODE), button, id="command", style=BLOCK))
        self._list(world, self._drawn)
        say(f"{self._summary} {command}")

    def written(self, world: World) -> None:
        if not self._error.content:
            self._tell(f"{self._summary} Files are up to date.")
        self._list(world, self._drawn + _ran(world))
        show_kept(world.out, world.changes)
        say(f"Files in {world.out}: {len(world.changes.written):,} written.")

    def failed(self, error: BuildError) -> None:
        pictures = [
            tag("img", src=f"data:image/png;base64,{base64.b64encode(data).decode()}", alt=path, style="width:100%")
            for path, data in error.files.items()
            if path.endswith(".png")
        ]
        self._tell("The build failed. " + ("The last good world is shown." if self._summary else ""))
        self._error.content = str(tag("div", str(error), pictures, id="error", role="alert", style=BLOCK + FAILURE))
        self._undo.visible = bool(self._summary)
        complain(f"error: {error}")

    def _tell(self, state: str) -> None:
        # Two lines high whatever it says, so that the slider does not move under the pointer.
        self._state.content = str(tag("div", state, id="state", style=BLOCK + "height:46px;overflow:hidden"))

    def _list(self, world: World, ran: Sequence[dict[str, Any]]) -> None:
        rows = [_row(stage["name"], f"{1000 * stage['seconds']:,.0f} ms", stage["reason"]) for stage in ran[:MOST_ROWS]]
        more = f"and {len(ran) - MOST_ROWS:,} more" if len(ran) > MOST_ROWS else None
        self._stages.content = str(tag("div", rows or "None: all were cached.", more, id="stages", style=BLOCK))
        figures = [_row(figure_label(name), figure_text(name, value)) for name, value in world.figures.items()]
        notes = [tag("p", note) for note in world.notes]
        self._figures.content = str(tag("div", figures, notes, id="figures", style=BLOCK))


def _ran(world: World) -> list[dict[str, Any]]:
    return [stage for stage in world.stages if stage["status"] == "ran"]


def _row(name: str, value: str, hint: str | None = None) -> Markup:
    return tag(
        "div", tag("span", name), tag("span", value), title=hint, style="display:flex;justify-content:space-between"
    )
