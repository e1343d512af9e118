"""Undo, Redo, Save and Reset, the tools, and their keys."""

# mypy does not see the setter of a viser control's value.
# mypy: disable-error-code="misc"

import typing
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from pipeline import relative_path
from pipeline.stages.export.live.editor import KEEP_OUT, PLACE, ROAD, SELECT, Editor
from pipeline.stages.export.live.inputs import Act, Input, on_click
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.pages.markup import tag
from pipeline.stages.model.place import Kind
from pipeline.stages.model.road import DECK

KINDS: tuple[str, ...] = typing.get_args(Kind.__value__)


def button_row(gui: viser.GuiApi) -> viser.GuiFormHandle:
    """A container whose buttons the panel's style sets side by side."""
    return gui.add_form(None)


def classes_of(editor: Editor) -> tuple[str, ...]:
    return (*editor.things.config["road_classes"], DECK)


class Toolbar:
    def __init__(self, gui: viser.GuiApi, session: Session, editor: Editor, act: Act) -> None:
        self._gui, self._session, self._editor, self._act = gui, session, editor, act
        acts = {"Undo": session.undo, "Redo": session.redo, "Save": session.save, "Reset": session.reset}
        with button_row(gui):
            self._buttons = {name: gui.add_button(name, color="gray", disabled=True) for name in acts}
        for name, function in acts.items():
            on_click(self._buttons[name], act, function)
        self._buttons["Reset"].hint = "Back to the command line that started this view"
        self._row = button_row(gui)
        self._tools: dict[str, viser.GuiButtonHandle] = {}
        self._advice = gui.add_html("")
        self._kind = Input(gui.add_dropdown("New place", KINDS, visible=False), act, partial(setattr, editor, "kind"))
        classes = gui.add_dropdown("New road", ["road"], visible=False)
        self._class = Input(classes, act, partial(setattr, editor, "road_class"))
        self._close = gui.add_button("Close the area", visible=False)
        on_click(self._close, act, editor.close_area)
        self._key("Undo", "Z", "cmd/ctrl", session.undo)
        self._key("Redo", "Z", "cmd/ctrl+shift", session.redo)
        self._key("Save", "S", "cmd/ctrl", session.save)
        self._key("Delete the selection", "delete", None, editor.delete)
        self._key("Put the tool down", "escape", None, partial(editor.take, SELECT))

    def refresh(self) -> None:
        session, editor, buttons = self._session, self._editor, self._buttons
        document = session.document
        for name, step in (("Undo", session.to_undo), ("Redo", session.to_redo)):
            buttons[name].disabled, buttons[name].hint = not step, step.label if step else None
        buttons["Reset"].disabled = not document.is_read
        buttons["Save"].disabled = not document.is_read or document.is_saved
        if document.is_read:
            buttons["Save"].hint = f"Write {relative_path(str(document.save_path))}"
        self._offer(editor.tools if editor.is_ready else [])
        for name, button in self._tools.items():
            button.color = "blue" if name == editor.tool else "gray"
        self._advice.content = str(tag("div", editor.advice, id="advice", class_="block")) if editor.is_ready else ""
        self._kind.control.visible, self._class.control.visible = editor.tool == PLACE, editor.tool == ROAD
        self._close.visible = editor.tool == KEEP_OUT and len(editor.corners) > 2
        if editor.is_ready and self._class.control.options != (classes := classes_of(editor)):
            self._class.control.options = classes
            editor.road_class = self._class.control.value

    def _offer(self, tools: list[str]) -> None:
        if tools != list(self._tools):
            for button in self._tools.values():
                button.remove()
            with self._row:
                self._tools = {name: self._gui.add_button(name, color="gray") for name in tools}
            for name, button in self._tools.items():
                on_click(button, self._act, partial(self._editor.take, name))

    def _key(self, label: str, key: Any, modifier: Any, function: Callable[[], None]) -> None:
        @self._gui.add_command(label, hotkey=key, modifier=modifier).on_trigger
        async def _(event: object) -> None:
            self._act(function)
