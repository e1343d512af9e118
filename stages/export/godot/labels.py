"""Signs, as Label3Ds that fit the wall they are on."""

import math
import unicodedata
from typing import Any

import numpy as np

from pipeline.stages.export.godot.tscn import Scene, call, transform

FONT_SIZE = 96  # px
LINE_HEIGHT, NARROW, WIDE = 1.37, 0.62, 1.0  # Ems: a line of Godot's own font, a Latin letter, an East Asian one.
LARGEST_EM = 0.55  # m
STRETCH = 3.0  # Lettering on the ground is drawn long, as on a road, to be read at a slant.
STAND_OFF = 0.03  # m from the surface
NEVER_TRANSLATE = 2


def _label(scene: Scene, name: str, parent: str, text: str, width: float, height: float, place: str) -> None:
    lines = text.split("\n")
    ems = max(sum(WIDE if unicodedata.east_asian_width(c) in "WF" else NARROW for c in line) for line in lines)
    em = min(LARGEST_EM, width / max(ems, 1), height / (LINE_HEIGHT * len(lines)))
    scene.node(
        name,
        "Label3D",
        parent,
        auto_translate_mode=NEVER_TRANSLATE,
        transform=place,
        pixel_size=float(f"{em / FONT_SIZE:.4g}"),
        double_sided=False,
        modulate=call("Color", [1, 0.96, 0.85, 1]),
        outline_modulate=call("Color", [0.12, 0.09, 0.07, 1]),
        text=text,
        font_size=FONT_SIZE,
        outline_size=FONT_SIZE // 4,
    )


def add_sign(scene: Scene, parent: str, building: dict[str, Any]) -> None:
    """The building's sign, on its board. `parent` stands at the middle of its floor, with the door toward +z."""
    x, up, z = np.subtract(building["sign_at"], building["at"])
    across, high = building["sign_size"]
    at = np.round([0, up, math.hypot(x, z) + STAND_OFF], 4)
    _label(scene, "Sign", parent, building["sign"], 0.95 * across, high, transform(at))


def add_town_name(scene: Scene, parent: str, name: str, way: dict[str, Any]) -> None:
    """The town's name, painted across the deck to be read by someone arriving."""
    first = min(way["street"], len(way["points"]) - 2)
    start, end = np.array(way["points"][first : first + 2])
    length = math.dist(start, end)
    ahead = (end - start) / length
    right = np.cross(ahead, [0, 1, 0]) / math.hypot(ahead[0], ahead[2])
    up = np.cross(right, ahead)
    place = [
        *np.stack([right, STRETCH * ahead, up], axis=1).ravel().round(6),
        *((start + end) / 2 + STAND_OFF * up).round(4),
    ]
    _label(scene, "Name", parent, name, 0.75 * way["width"], length / STRETCH, call("Transform3D", place))
