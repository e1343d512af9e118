"""The character that the world is built for and checked against."""

from dataclasses import dataclass
from typing import Annotated

from pipeline import Key, Range


@dataclass(frozen=True)
class Character:
    radius: Annotated[float, Range(gt=0)]
    height: Annotated[float, Range(gt=0)]
    step: Annotated[float, Range(gt=0)]
    slope_limit: Annotated[float, Range(gt=0, lt=90)]
    jump: Annotated[float, Range(ge=0)]


CharacterConfig = Annotated[Character, Key("character")]
