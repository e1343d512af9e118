"""A building's own node in the scene. Its walls are among its place's shapes."""

from dataclasses import asdict
from typing import Any

import numpy as np

from pipeline.stages.model.names import node_name
from pipeline.stages.model.place import Building
from pipeline.stages.model.scene import Label, Part

LETTERED = 0.95  # of a sign's width
TALLEST_LINE = 0.75  # m


def building_part(building: Building, parent: str) -> Part:
    """`parent`/Buildings/<id>, with its sign, its footprint and its entry in markers.json."""
    entry: dict[str, Any] = {name: value for name, value in asdict(building).items() if value is not None}
    labels = []
    if building.sign and building.sign_at is not None and building.sign_size is not None:
        across, high = building.sign_size
        face = LETTERED * across, min(high, TALLEST_LINE * (building.sign.count("\n") + 1))
        labels.append(Label("Sign", building.sign, building.sign_at, face, building.yaw))
    return Part(
        f"{parent}/Buildings/{node_name(building.id)}",
        "buildings",
        labels=tuple(labels),
        metadata={name: entry[name] for name in ("id", "form", "size", "place", "scene") if name in entry},
        sections={"buildings": [entry | {"footprint": (np.round(building.footprint, 6) + 0.0).tolist()}]},
        at=building.at,
        yaw=building.yaw,
        outline=building.footprint,
    )
