"""The seeds' world as parts: its deck, its town, and the city on its plinth."""

import math
from typing import Any

import numpy as np
import xarray as xr

from pipeline import stage
from pipeline.stages.deck.boxes import axes_of, rotation_of, yaw_of
from pipeline.stages.level.buildings import building_part
from pipeline.stages.level.extras import marks_part
from pipeline.stages.model.place import Building
from pipeline.stages.model.scene import Label, Part, Scene

LONGEST_NAME = 2.26  # m along the street that a line of the town's name may take


@stage(joins="parts", when={"places": None})
def seeds_parts(emit_boxes: xr.Dataset, relax_heights: xr.Dataset, plan_town: xr.Dataset, spur: xr.Dataset) -> Scene:
    town, points = plan_town.attrs, relax_heights["points"].values.round(6) + 0.0
    way = {
        "width": relax_heights.attrs["width"],
        "points": points.tolist(),
        "landings": relax_heights["landings"].values.tolist(),
        "street": relax_heights.attrs["street"],
    }
    boxes = emit_boxes.drop_attrs().assign(order=("box", np.arange(emit_boxes.sizes["box"])))
    kind, in_city = boxes["part"].values, boxes["owner"].values == "city"
    parts = [
        Part("Deck", "deck", boxes.isel(box=kind == "deck"), sections={"way": way}),
        Part(
            "Town",
            "town",
            boxes.isel(box=kind == "town"),
            labels=(_painted_name(town["name"], points, way["street"], way["width"]),),
            metadata={"name": town["name"]},
            sections={"town": {"name": town["name"], "at": town["at"]}},
        ),
        *(building_part(_building(entry), "Town") for entry in town["buildings"]),
        marks_part("plan_town", plan_town),
        Part("Plinth", "city", boxes.isel(box=(kind == "city") & ~in_city)),
    ]
    if city := spur.attrs["sections"].get("city"):
        own = boxes.isel(box=(kind == "city") & in_city)
        parts.append(Part("City", "city", own, at=tuple(city["origin"]), scene="city.tscn"))
    return Scene(tuple(parts))


def _building(entry: dict[str, Any]) -> Building:
    corners = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]]) * entry["size"] / 2
    footprint = (corners @ axes_of(rotation_of(entry["yaw"])) + entry["at"])[:, ::2]
    return Building(**{"place": "street", "footprint": footprint} | entry)


def _painted_name(name: str, points: np.ndarray, street: int, width: float) -> Label:
    """The town's name across the street's first piece, to be read by someone arriving."""
    first = min(street, len(points) - 2)
    start, end = points[first : first + 2]
    step = end - start
    size = 0.75 * width, min(math.dist(start, end), LONGEST_NAME * (name.count("\n") + 1))
    rise = math.atan2(step[1], math.hypot(*step[::2]))
    return Label("Name", name, tuple((start + end) / 2), size, float(yaw_of(step[::2])), flat=True, rise=rise)
