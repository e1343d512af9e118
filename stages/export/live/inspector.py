"""The keys and the buttons of whatever is selected."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from pipeline import plain_text
from pipeline.stages.export.live.editor import VIA, Editor
from pipeline.stages.export.live.inputs import TYPING, Act, Input, on_click
from pipeline.stages.export.live.things import Thing
from pipeline.stages.export.live.toolbar import KINDS, button_row, classes_of
from pipeline.stages.export.pages.markup import tag


class Inspector:
    def __init__(self, gui: viser.GuiApi, editor: Editor, act: Act) -> None:
        self._gui, self._editor, self._act = gui, editor, act
        self._folder = gui.add_folder("Selected", visible=False)
        self._layout: object = None
        self._made: list[Any] = []
        self._inputs: dict[str, Input] = {}

    def refresh(self) -> None:
        """The controls are made again only when they differ, so that one keeps the focus while it is typed in."""
        editor = self._editor
        thing = editor.selected if editor.is_ready and editor.selected and editor.selected.kind != "seed" else None
        values, buttons = (self._values(thing.whole), self._buttons(thing)) if thing else ({}, {})
        if (layout := (thing, list(values), list(buttons))) != self._layout:
            self._layout, self._inputs = layout, {}
            while self._made:
                self._made.pop().remove()
            if thing:
                self._make(thing.whole, values, buttons)
        for key, value in values.items():
            self._inputs[key].show(value)
        self._folder.visible = thing is not None

    def _values(self, thing: Thing) -> dict[str, Any]:
        """As they were built, unless the config has moved on."""
        things = self._editor.things
        values: dict[str, Any] = {}
        if thing.kind == "place" and (place := things.places.get(thing.id)):
            values = {"title": place.title, "kind": place.kind}
            values |= {"buildings": len(place.buildings)} if place.kind in ("village", "street") else {}
        elif thing.kind == "road" and (pieces := things.roads.get(thing.id)):
            values = {"class": pieces[0].metadata["class"]}
        elif thing.kind == "building" and (building := things.buildings.get(thing.id)):
            values = {"sign": building["sign"] or "", "yaw": building["yaw"]}
        section = self._editor.config.get(f"{thing.kind}s")
        given = section.get(thing.id, {}) if isinstance(section, dict) else {}
        values |= {key: given[key] for key in values if given.get(key) is not None and "${" not in str(given[key])}
        return values | ({"yaw": round(math.degrees(values["yaw"]))} if "yaw" in values else {})

    def _buttons(self, thing: Thing) -> dict[str, Callable[[], None]]:
        editor = self._editor
        whose = f" {editor.owner.id}" if editor.owner and thing.whole.kind == "building" else ""
        buttons: dict[str, Callable[[], None]] = {}
        if thing.whole.kind == "road" and not editor.is_pinned:
            buttons[VIA] = partial(editor.take, VIA)
        if editor.owner:
            buttons |= {} if editor.is_pinned else {f"Reroll{whose}": editor.reroll}
            buttons[f"{'Unpin' if editor.is_pinned else 'Pin'}{whose}"] = editor.toggle_pin
        if whose or not editor.is_pinned:
            buttons["Delete point" if thing.kind == "via" else "Delete"] = editor.delete
        return buttons

    def _make(self, thing: Thing, values: dict[str, Any], buttons: dict[str, Callable[[], None]]) -> None:
        gui, key = self._gui, f"route.keep_out.{thing.id}" if thing.kind == "area" else f"{thing.kind}s.{thing.id}"
        with self._folder:
            self._made.append(gui.add_html(str(tag("div", tag("code", key), id="selected", class_="block"))))
            for name, value in values.items():
                self._inputs[name] = self._input(thing, name, value)
                self._made.append(self._inputs[name].control)
            with button_row(gui) as row:
                for label, function in buttons.items():
                    on_click(gui.add_button(label, color="gray"), self._act, function)
            self._made.append(row)

    def _input(self, thing: Thing, key: str, value: Any) -> Input:
        def of(control: Any, convert: Callable[[Any], Any] = str, pause: float = TYPING) -> Input:
            return Input(control, self._act, lambda value: self._editor.assign(thing, key, convert(value)), pause)

        gui = self._gui
        match key:
            case "kind" | "class":
                options = KINDS if key == "kind" else classes_of(self._editor)
                return of(
                    gui.add_dropdown(key.title(), list(dict.fromkeys([*options, value])), initial_value=value), pause=0
                )
            case "buildings":
                return of(gui.add_number("Buildings", value, step=1), int)
            case "yaw":
                return of(gui.add_number("Turn (°)", value, step=5), lambda degrees: round(math.radians(degrees), 4))
        return of(gui.add_text(key.title(), str(value)), plain_text)
