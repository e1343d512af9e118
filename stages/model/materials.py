"""What each material looks like, in every export and picture."""

import re
from dataclasses import dataclass
from typing import Literal

type Pattern = Literal["stones", "setts", "tiles"]


@dataclass(frozen=True)
class Material:
    """`colour` is sRGB, as "#rrggbb". A material that `glows` gives off its colour. Godot shows its `pattern`."""

    colour: str
    roughness: float = 0.9
    metallic: float = 0.0
    glows: bool = False
    pattern: Pattern | None = None

    @property
    def rgb(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue


MATERIALS = {
    "concrete": Material("#b9b5ab"),
    "pier": Material("#45434a"),
    "bone": Material("#e3d9c0"),
    "hide": Material("#8a5a3a"),
    "metal": Material("#2b2f38", roughness=0.45, metallic=0.6),
    "strip": Material("#35e6ff", glows=True),
    "footing": Material("#6f6a62"),
    "boards": Material("#9c7f5a"),
    "ground": Material("#ffffff", roughness=1.0),
    "water": Material("#2d6a8a", roughness=0.15),
    "lamp": Material("#ffd9a0", glows=True),
    "plinth": Material("#7d7a73"),
    "road": Material("#3c3e44"),
    "pavement": Material("#a3a29c"),
    "park": Material("#5f8f4c"),
    "marking": Material("#ecebe2"),
    "asphalt": Material("#4a4b50"),
    "gravel": Material("#a89a80"),
    "cobbles": Material("#9e9689", pattern="setts"),
    "trail": Material("#b89f72"),
    "stone": Material("#b0a898"),
    "steel": Material("#b4b8bc", roughness=0.6),
    "timber": Material("#6b4f35"),
    "tone0": Material("#c9b79c"),
    "tone1": Material("#b0735a"),
    "tone2": Material("#8d99a6"),
    "tone3": Material("#d8d2c4"),
    "tone4": Material("#7c6f68"),
    "tone5": Material("#a9a27a"),
}


def material_of(name: str) -> Material:
    """A named material, or a plain one for a colour written "#rrggbb". Anything else is a KeyError."""
    return Material(name) if re.fullmatch("#[0-9a-fA-F]{6}", name) else MATERIALS[name]
