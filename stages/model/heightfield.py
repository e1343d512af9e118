"""The ground as samples on a square grid, with its standing water."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from pipeline import Dims


@dataclass(frozen=True)
class Lake:
    center: tuple[float, float]
    radius: float
    level: float


@dataclass(frozen=True, eq=False)
class Heightfield:
    """Sample `[row, col]` stands at `origin + (col, row) * cell`. A height is NaN where there is no ground."""

    height: Annotated[np.ndarray, Dims("z", "x")]
    cell: float
    sea_level: float | None = None
    lakes: tuple[Lake, ...] = ()
    river: Annotated[np.ndarray | None, Dims("z", "x")] = None
    keep_out: Annotated[np.ndarray | None, Dims("z", "x")] = None
    origin: tuple[float, float] = (0.0, 0.0)
    landmarks: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # One type of array, so that each kernel is compiled once.
        for name, dtype in (("height", np.float32), ("river", np.bool_), ("keep_out", np.bool_)):
            if (values := getattr(self, name)) is not None:
                view = np.ascontiguousarray(values, dtype=dtype).view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)
        object.__setattr__(self, "cell", float(self.cell))

    @property
    def extent(self) -> np.ndarray:
        """Metres from the first sample to the last, in x and z."""
        return (np.array(self.height.shape[::-1]) - 1) * self.cell

    def coordinates(self) -> dict[str, np.ndarray]:
        rows, cols = self.height.shape
        return {"x": self.origin[0] + np.arange(cols) * self.cell, "z": self.origin[1] + np.arange(rows) * self.cell}
