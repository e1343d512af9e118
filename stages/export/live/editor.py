"""The tool in hand and the selection, which turn clicks and drags into edits. It knows nothing of the browser."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pipeline import BuildError
from pipeline.stages.export.live import edits
from pipeline.stages.export.live.builds import Order
from pipeline.stages.export.live.picking import Ray, ground_hit
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.live.things import GRIP, SEEDS_KEYS, Thing, Things

SELECT, PLACE, ROAD, VIA, KEEP_OUT = "Select", "Add place", "Draw road", "Add via point", "Keep out"
MOVES = {f"Put {name.lower()}": key for name, key in SEEDS_KEYS.items()}

type Pinner = Callable[[bool, str, Order], Sequence[str]]
"""Pins an id in that config, or with False releases it. Returns what it has to say."""


class Editor:
    """A tool is put down once it has been used, so that a stray click changes nothing."""

    def __init__(self, session: Session, pinner: Pinner) -> None:
        self._session, self._pinner = session, pinner
        self._things: Things | None = None
        self.tool, self.kind, self.road_class = SELECT, "spot", "road"
        self.selected: Thing | None = None
        self.corners: list[tuple[float, float]] = []  # of the area that is being drawn

    @property
    def is_ready(self) -> bool:
        return self._things is not None and self._session.document.is_read

    @property
    def things(self) -> Things:
        if self._things is None:
            raise BuildError("There is no world to edit yet.")
        return self._things

    @things.setter
    def things(self, things: Things) -> None:
        self._things = things

    @property
    def config(self) -> dict[str, Any]:
        return self._session.document.config

    @property
    def tools(self) -> list[str]:
        return [SELECT, *(MOVES if self.config["places"] is None else [ROAD]), PLACE, KEEP_OUT]

    @property
    def grips(self) -> dict[Thing, np.ndarray]:
        return self.things.grips(self.config, self.selected)

    @property
    def advice(self) -> str:
        if self.tool == ROAD:
            return f"Click where the road from {self.selected.id} ends." if self.selected else "Click the first place."
        return {
            SELECT: "Click a thing to select it. Drag a ball to move it.",
            PLACE: "Click where the place is to stand." + " It begins a level." * (self.config["places"] is None),
            VIA: "Click a point that the road must pass.",
            KEEP_OUT: "Click each corner of the area, then the first again.",
        }.get(self.tool, f"Click the ground to set {MOVES.get(self.tool)}.")

    def take(self, tool: str) -> None:
        self.tool, self.corners = tool, []
        self.selected = self.selected if tool == VIA else None

    def forget_what_is_gone(self) -> None:
        thing, things, config = self.selected, self.things, self.config
        if thing and thing.kind in ("via", "corner") and thing not in self.grips:
            self.selected = thing = thing.whole
        match thing and thing.whole:
            case Thing("place", name):
                there = name in (config["places"] if isinstance(config["places"], dict) else things.places)
            case Thing("road", name):
                there = name in config["roads"] or (name in things.roads and name not in things.config["roads"])
            case Thing("building", name):
                there = name in things.buildings
            case Thing("area", number):
                there = int(number) < len(config["route"]["keep_out"])
            case _:
                there = config["places"] is None
        if thing and not there:
            self.take(SELECT)

    def click(self, ray: Ray) -> None:
        things = self.things
        if self.tool == SELECT:
            self.selected = things.under(ray, self.grips)
        elif self.tool == ROAD:
            self._click_an_end(things.under(ray, self.grips))
        elif not (at := ground_hit(things.ground, ray.origin, ray.direction)):
            raise BuildError("That click missed the ground.")
        elif self.tool == PLACE:
            self._add(f"Add a {self.kind}", lambda config: edits.add_place(config, things, self.kind, at))
        elif self.tool == VIA and (road := self.selected):
            self._add(f"Add a via point to {road.id}", lambda config: edits.add_via(config, things, road.id, at))
        elif self.tool in MOVES:
            thing, self.tool = Thing("seed", MOVES[self.tool]), SELECT
            self.move(thing, at)
        elif len(self.corners) > 2 and ray.miss(things.on_ground([self.corners[0], self.corners[-1]])).min() < 2 * GRIP:
            self.close_area()
        else:
            self.corners.append(at)

    def close_area(self) -> None:
        if len(self.corners) < 3:
            raise BuildError("An area needs three corners.")
        self._add("Add a keep-out area", lambda config: edits.add_area(config, self.corners))

    def move(self, thing: Thing, to: edits.Plan) -> None:
        self.selected = thing
        self._edit("Turn" if thing.kind == "front" else "Move", thing, edits.move, to)

    def assign(self, thing: Thing, key: str, value: Any) -> None:
        self._edit(f"Set the {key} of", thing.whole, edits.assign, key, value)

    def delete(self) -> None:
        if (thing := self.selected) and thing.kind != "seed":
            self._edit("Delete", thing, edits.delete)
            self.selected = thing.whole if thing.kind == "via" else None

    def reroll(self) -> None:
        if owner := self.owner:
            self._edit("Reroll", owner, edits.reroll)

    def toggle_pin(self) -> None:
        if owner := self.owner:
            wanted, name = not self.is_pinned, f"{owner.kind}s.{owner.id}"
            label = f"{'Pin' if wanted else 'Unpin'} {owner.id}"
            self._session.repin(label, lambda order: self._pinner(wanted, name, order))

    @property
    def owner(self) -> Thing | None:
        """The place or road that a reroll or a pin of the selection goes to."""
        match self.selected and self.selected.whole:
            case Thing("building", name) if name in self.things.buildings:
                return Thing("place", self.things.buildings[name]["place"])
            case Thing("place" | "road") as thing:
                return thing
        return None

    @property
    def is_pinned(self) -> bool:
        return (owner := self.owner) is not None and f"{owner.kind}s.{owner.id}" in self.things.pinned

    def _click_an_end(self, thing: Thing | None) -> None:
        start, self.selected = self.selected, thing
        end, self.selected = self.owner, start
        if end is None:
            raise BuildError("A road begins and ends at a place or on another road. Click one.")
        if start is None:
            self.selected = end
        elif end != start:
            label = f"Draw a {self.road_class} from {start.id} to {end.id}"
            self._add(label, lambda config: edits.add_road(config, self.things, start, end, self.road_class))

    def _add(self, label: str, add: Callable[[edits.Editable], Thing]) -> None:
        with self._session.editing(label) as config:
            added = add(config)
        self.take(SELECT)
        self.selected = added

    def _edit(self, verb: str, thing: Thing, edit: Callable[..., None], *values: Any) -> None:
        names = {"via": f"a via point of {thing.id}", "area": "a keep-out area", "corner": "a keep-out area"}
        with self._session.editing(f"{verb} {names.get(thing.kind, thing.id)}") as config:
            before = len(config["buildings"])
            edit(config, self.things, thing, *values)
        if (dropped := before - len(config["buildings"])) > 0 and verb != "Delete":
            self._session.tell(f"{thing.id} is laid out afresh, without the edits to {dropped} of its buildings.")
