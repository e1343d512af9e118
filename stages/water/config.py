"""The keys of the section `rivers`."""

from dataclasses import dataclass
from typing import Annotated

from pipeline import Key, Range

Width = Annotated[float, Range(ge=1, le=200)]
Samples = Annotated[int, Key("rivers.samples"), Range(ge=16, le=4097)]


@dataclass(frozen=True)
class Course:
    points: list[tuple[float, float]]
    width: Width | tuple[Width, Width] | None = None


@dataclass(frozen=True)
class Rivers:
    count: Annotated[int, Range(ge=0, le=200)]
    courses: dict[str, Course]
    lake_area: Annotated[float, Range(gt=0)] | None
    lake_depth: Annotated[float, Range(gt=0)]
    width: Width
    widths: tuple[Width, Width]
    source: Annotated[float, Range(gt=0, le=0.5)]
    meander: Annotated[float, Range(ge=0, le=3)]
    freeboard: Annotated[float, Range(ge=0.2, le=5)]
    deepest_cut: Annotated[float, Range(ge=1, le=200)]
    samples: Samples


RiversConfig = Annotated[Rivers, Key("rivers")]
