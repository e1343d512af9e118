"""The keys of the section `ground`, grouped by who reads them."""

from dataclasses import dataclass
from typing import Annotated

from pipeline import Key, Range


@dataclass(frozen=True)
class Sampling:
    cell: Annotated[float | None, Range(ge=0.1, le=100)]
    max_samples: Annotated[int, Range(ge=4)]


@dataclass(frozen=True)
class Slopes:
    sink: Annotated[float, Range(ge=0.04, le=0.2)]
    shoulder: Annotated[float, Range(ge=0, le=10)]
    rounding: Annotated[float, Range(gt=0, le=10)]
    fill_slope: Annotated[float, Range(ge=0.1, le=4)]
    cut_slope: Annotated[float, Range(ge=0.1, le=10)]
    reach: Annotated[float, Range(ge=2, le=100)]
    steepest_fill: Annotated[float, Range(ge=0.1, le=4)]
    steepest_cut: Annotated[float, Range(ge=0.1, le=10)]

    def shoulder_at(self, cell: float) -> float:
        return max(self.shoulder, 0.5 * cell)

    def rounding_at(self, cell: float) -> float:
        """A sharper edge than the samples can hold would show as teeth."""
        return max(self.rounding, 1.5 * cell)


@dataclass(frozen=True)
class Structures:
    wall_drop: Annotated[float, Range(ge=0.3, le=10)]
    rail_drop: Annotated[float, Range(ge=0.3)]
    rail_height: Annotated[float, Range(ge=0.3, le=3)]
    pier_spacing: Annotated[float, Range(ge=4, le=200)]


SamplingConfig = Annotated[Sampling, Key("ground")]
SlopesConfig = Annotated[Slopes, Key("ground")]
StructuresConfig = Annotated[Structures, Key("ground")]
