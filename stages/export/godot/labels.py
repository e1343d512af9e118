"""Labels, as Label3Ds that fit the face they are on."""

import unicodedata

import numpy as np

from pipeline.stages.deck.boxes import axes_of, rotation_of
from pipeline.stages.export.godot.tscn import Scene, call, matrix
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Label

FONT_SIZE = 96  # px
LINE_HEIGHT, NARROW, WIDE = 1.37, 0.62, 1.0  # Ems: a line of Godot's own font, a Latin letter, an East Asian one.
STRETCH = 3.0  # Lettering on the ground is drawn long, as on a road, to be read at a slant.
STAND_OFF = 0.03  # m from the surface
NEVER_TRANSLATE = 2


def add_label(scene: Scene, parent: str, label: Label, from_world: np.ndarray) -> None:
    left, up, ahead = axes_of(rotation_of(label.yaw, label.rise))
    pose, (width, height) = np.eye(4), label.size
    if label.flat:
        pose[:3], height = np.stack([-left, STRETCH * ahead, up, label.at + STAND_OFF * up], axis=1), height / STRETCH
    else:
        pose[:3] = np.stack([left, up, ahead, label.at + STAND_OFF * ahead], axis=1)
    lines = label.text.split("\n")
    ems = max(sum(WIDE if unicodedata.east_asian_width(c) in "WF" else NARROW for c in line) for line in lines)
    em = min(width / max(ems, 1), height / (LINE_HEIGHT * len(lines)))
    scene.node(
        node_name(label.name),
        "Label3D",
        parent,
        auto_translate_mode=NEVER_TRANSLATE,
        transform=matrix(from_world @ pose),
        pixel_size=float(f"{em / FONT_SIZE:.4g}"),
        double_sided=False,
        modulate=call("Color", [1, 0.96, 0.85, 1]),
        outline_modulate=call("Color", [0.12, 0.09, 0.07, 1]),
        text=label.text,
        font_size=FONT_SIZE,
        outline_size=FONT_SIZE // 4,
    )
