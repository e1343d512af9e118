"""The inputs that change the world."""

# mypy does not see the setter of a viser control's value.
# mypy: disable-error-code="misc"

from collections.abc import Callable, Sequence
from typing import Any

import viser

from pipeline.stages.export.live.picking import ground_hit
from pipeline.stages.export.live.session import Session
from pipeline.stages.model.heightfield import Heightfield

GRADES = (0.05, 0.34)  # the slider's ends, until a world lies outside them
PLACED = "at a point"
CLICKS = {"nothing": None, "the start": "start", "the town": "town.at", "the city": "city.at"}


class Controls:
    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._session, gui = session, server.gui
        self.ground: Heightfield | None = None  # what a click may land on
        self._grade = gui.add_slider("Grade", *GRADES, 0.005, GRADES[0], hint="Rise over run")
        self._town = gui.add_dropdown("Town", ["auto"])
        self._router = gui.add_dropdown("Router", ["contour", "search"])
        self._seed = gui.add_number("Seed", 0, min=0, step=1)
        self._click = gui.add_dropdown("A click moves", list(CLICKS), initial_value="the town")
        self._town_in_config = False
        self._offer_seeds_controls(False)
        _on_input(self._grade, lambda grade: session.change({"grade": f"{grade:.6g}"}))
        _on_input(self._town, self._choose_town)
        _on_input(self._router, lambda router: session.change({"route": router}))
        _on_input(self._seed, lambda seed: session.change({"seed": str(int(seed))}))
        reset = gui.add_button("Reset", color="gray", hint="Back to the command line that started this view")
        reset.on_click(lambda event: session.reset())
        server.scene.on_click()(self._place)

    def follow(self, config: dict[str, Any], overrides: Sequence[str]) -> None:
        """Show the values that these overrides give, which a click or a saved config may have changed."""
        self._offer_seeds_controls(config["places"] is None)
        placed = config["town"]["at"] is not None
        if not any(each.startswith("town.at=") for each in overrides):
            self._town_in_config = placed
        if not self._session.is_latest(overrides):
            return
        sites = "ABCD" if config["terrain"]["kind"] == "island" else ""
        self._town.options = (*sites, "auto", *[PLACED] * placed)
        self._town.value = PLACED if placed else config["town"]["site"]
        self._grade.min, self._grade.max = min(GRADES[0], config["grade"]), max(GRADES[1], config["grade"])
        self._grade.value, self._router.value = float(config["grade"]), config["route"]["kind"]
        self._seed.value = int(config["seed"])

    def _offer_seeds_controls(self, offered: bool) -> None:
        """A level has no one way, start or town for them to change."""
        for control in (self._grade, self._town, self._router, self._click):
            control.visible = offered

    def _choose_town(self, site: str) -> None:
        if site != PLACED:
            self._session.change({"town": site, "town.at": "null" if self._town_in_config else None})

    def _place(self, click: viser.SceneClickEvent) -> None:
        key, terrain = CLICKS[self._click.value], self.ground
        if (
            key
            and self._click.visible
            and terrain is not None
            and (hit := ground_hit(terrain, click.ray_origin, click.ray_direction))
        ):
            self._session.change({key: f"[{hit[0]:.1f},{hit[1]:.1f}]"})


def _on_input(control: Any, act: Callable[[Any], None]) -> None:
    """Only for what a person does, and in order: viser runs coroutines in turn, but plain functions on a pool."""

    @control.on_update
    async def _(event: viser.GuiEvent) -> None:
        if event.client:
            act(control.value)
