"""What a user says about villages: the section `village`, and one place's own keys."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pipeline import Key, Range
from pipeline.stages.grid.relax import Balanced

FEWEST, MOST = 3, 300  # buildings
HOUSE = "house"  # the form of every building that has no other
LANE = "lane"  # the class of a village's own streets

type Setting = Literal["harbour", "hill", "plain"]

Storeys = Annotated[int, Range(ge=1, le=3)]


@dataclass(frozen=True)
class Form:
    storeys: tuple[Storeys, Storeys] = (1, 3)
    faces: Annotated[int, Range(ge=1, le=2)] = 1
    near: Literal["square", "quay", "edge", "any"] = "any"
    pitch: Annotated[float, Range(ge=10, le=75)] = 36.0
    first: Annotated[int, Range(ge=0)] = 0
    every: Annotated[int, Range(ge=0)] = 0
    steeple: bool = False

    def usual_count(self, buildings: int) -> int:
        if not 0 < self.first <= buildings:
            return 0
        return 1 + ((buildings - self.first) // self.every if self.every else 0)


@dataclass(frozen=True)
class Palette:
    """Colours, as "#rrggbb" or the names of materials. An empty list leaves the setting's own."""

    walls: tuple[str, ...] = ()
    roofs: tuple[str, ...] = ()
    shutters: tuple[str, ...] = ()


@dataclass(frozen=True)
class Village:
    face: Annotated[float, Range(ge=7, le=12)]
    main: tuple[str, ...]
    setback: Annotated[float, Range(ge=0.8, le=3)]
    storey: Annotated[float, Range(ge=2.4, le=6)]
    wall: Annotated[float, Range(ge=0.1, le=0.5)]
    door: tuple[Annotated[float, Range(ge=0.8, le=3)], Annotated[float, Range(ge=1.8, le=4)]]
    door_reach: Annotated[float, Range(ge=5, le=20)]
    max_footing: Annotated[float, Range(ge=1, le=10)]
    max_burial: Annotated[float, Range(ge=0.5, le=8)]
    cliff: Annotated[float, Range(ge=15, le=60)]
    quay: Annotated[float, Range(ge=0.8, le=2)]
    jetty: Annotated[float, Range(ge=6, le=60)]
    forms: dict[str, Form]
    palettes: dict[str, Palette]
    sea_depth: Annotated[float, Key("ground.sea_depth"), Range(gt=0, le=100)]
    relaxation: Annotated[Balanced, Key("grid.balanced")]


VillageConfig = Annotated[Village, Key("village")]
