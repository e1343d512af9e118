"""The inputs for keys of the whole world."""

from collections.abc import Mapping
from typing import Any

import viser

from pipeline.stages.export.live.edits import begin_level
from pipeline.stages.export.live.inputs import PAUSE, Act, Input, on_click
from pipeline.stages.export.live.session import Session

GRADES = (0.05, 0.34)  # the slider's ends, until a world lies outside them
PLACED = "at a point"


class Controls:
    def __init__(self, gui: viser.GuiApi, session: Session, act: Act) -> None:
        self._session = session
        grade = gui.add_slider("Grade", *GRADES, 0.005, GRADES[0], hint="Rise over run")
        self._grade = Input(grade, act, self._set_grade, PAUSE, lambda value: grade.min <= value <= grade.max)
        self._town = Input(gui.add_dropdown("Town", ["auto"]), act, self._choose_town)
        self._router = Input(gui.add_dropdown("Router", ["auto", "contour", "search"]), act, self._choose_router)
        self._seed = Input(gui.add_number("Seed", 0, min=0, step=1), act, self._set_seed, 2 * PAUSE)
        draft = gui.add_checkbox("Draft", False, hint="Take edits that break rules, and mark each fault")
        self._draft = Input(
            draft, act, lambda draft: session.change("Draft" if draft else "No draft", {"draft": draft})
        )
        self._begin = gui.add_button("Begin a level", color="gray", hint="With places that suit the terrain")
        on_click(self._begin, act, self._begin_level)
        self._offer_seeds_controls(False)

    def follow(self, config: Mapping[str, Any]) -> None:
        """Show the values of a resolved config, which a click, an Undo or a saved file may have changed."""
        self._offer_seeds_controls(config["places"] is None)
        placed, slider = config["town"]["at"] is not None, self._grade.control
        sites = "ABCD" if config["terrain"]["kind"] == "island" else ""
        self._town.control.options = (*sites, "auto", *[PLACED] * placed)
        self._town.show(PLACED if placed else config["town"]["site"])
        slider.min, slider.max = min(GRADES[0], config["grade"]), max(GRADES[1], config["grade"])
        self._grade.show(float(config["grade"]))
        self._router.show(config["route"]["kind"])
        self._seed.show(int(config["seed"]))
        self._draft.show(bool(config["draft"]))

    def _offer_seeds_controls(self, offered: bool) -> None:
        """A level has no one way or town for them to change."""
        for each in (self._grade, self._town, self._router):
            each.control.visible = offered
        self._begin.visible = offered

    def _begin_level(self) -> None:
        with self._session.editing("Begin a level") as config:
            begin_level(config, "auto")

    def _set_grade(self, grade: float) -> None:
        self._session.change(f"Grade {grade:g}", {"grade": round(grade, 6)})

    def _set_seed(self, seed: float) -> None:
        self._session.change(f"Seed {seed:.0f}", {"seed": int(seed)})

    def _choose_router(self, router: str) -> None:
        self._session.change(f"Router {router}", {"route.kind": router})

    def _choose_town(self, site: str) -> None:
        if site != PLACED:
            self._session.change(f"Town {site}", {"town.site": site, "town.at": None})
