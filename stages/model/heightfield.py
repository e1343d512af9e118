"""The ground as samples on a square grid, with its water."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pipeline import Dims, Tiled, TiledRecord
from pipeline.stages.model.landmarks import Landmarks
from pipeline.stages.model.water import Lake, River

OVERVIEW = 2048  # samples a side
OF_THE_WHOLE = ("landmarks", "source", "notes", "figures")  # what a part of the map does not carry


@dataclass(frozen=True, eq=False)
class Heightfield(TiledRecord):
    """Sample `[row, col]` stands at `origin + (col, row) * cell`. A height is NaN where there is no ground.

    An array is read whole when it is first used. `shape`, `window`, `around` and `overview` spare a large map that.
    """

    height: Annotated[np.ndarray, Dims("z", "x")]
    cell: float
    sea_level: float | None = None
    lakes: tuple[Lake, ...] = ()
    river: Annotated[np.ndarray | None, Dims("z", "x")] = None
    keep_out: Annotated[np.ndarray | None, Dims("z", "x")] = None
    origin: tuple[float, float] = (0.0, 0.0)
    landmarks: Landmarks | None = None
    source: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    rivers: tuple[River, ...] = ()

    def __post_init__(self) -> None:
        # One type of array, so that each kernel is compiled once.
        for name, dtype in (("height", np.float32), ("river", np.bool_), ("keep_out", np.bool_)):
            values = vars(self)[name]
            if values is not None and not (isinstance(values, Tiled) and values.dtype == dtype):
                view = np.ascontiguousarray(values, dtype=dtype).view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)
        object.__setattr__(self, "cell", float(self.cell))

    @property
    def shape(self) -> tuple[int, int]:
        return vars(self)["height"].shape

    @property
    def extent(self) -> np.ndarray:
        """Metres from the first sample to the last, in x and z."""
        return (np.array(self.shape[::-1]) - 1) * self.cell

    def coordinates(self) -> dict[str, np.ndarray]:
        rows, cols = self.shape
        return {"x": self.origin[0] + np.arange(cols) * self.cell, "z": self.origin[1] + np.arange(rows) * self.cell}

    def tiles(self, least: int = 1) -> dict[tuple[int, ...], tuple[slice, ...]]:
        """The rows and columns of each tile, or of each block of tiles that is at least so many samples a side."""
        return self.tiled("height").places(least)

    def window(self, rows: slice, cols: slice) -> Self:
        """The part of these rows and columns that is on the map. Nothing is read until its arrays are used."""
        rows, cols = (slice(max(part.start or 0, 0), part.stop and max(part.stop, 0)) for part in (rows, cols))
        origin = self.origin[0] + cols.start * self.cell, self.origin[1] + rows.start * self.cell
        fields = {name: value for name, value in vars(self).items() if name not in OF_THE_WHOLE}
        arrays = {name: self.tiled(name).window(rows, cols) for name in self._arrays()}
        end = np.add(origin, np.multiply(arrays["height"].shape[::-1], self.cell))
        rivers = tuple(filter(None, (river.within(np.subtract(origin, self.cell), end) for river in self.rivers)))
        return type(self)(**fields | arrays | {"origin": (float(origin[0]), float(origin[1])), "rivers": rivers})  # type: ignore[arg-type]

    def around(self, low: ArrayLike, high: ArrayLike, margin: int = 0) -> Self:
        """The window that holds a rectangle of (x, z), with `margin` more samples on every side."""
        left, top = np.floor(np.subtract(low, self.origin) / self.cell).astype(int).tolist()
        right, bottom = np.ceil(np.subtract(high, self.origin) / self.cell).astype(int).tolist()
        return self.window(slice(top - margin, bottom + margin + 1), slice(left - margin, right + margin + 1))

    def overview(self, most: int = OVERVIEW) -> Self:
        """Every nth row and column from the first, so that at most `most` remain a side."""
        step = math.ceil(max(self.shape) / most)
        if step == 1:
            return self
        return self.replaced(cell=self.cell * step, **{name: self.tiled(name).every(step) for name in self._arrays()})

    def patched(self, windows: Iterable[Heightfield]) -> Self:
        """With the arrays of each window laid over its own. Tiles that are left or wholly covered are not copied."""
        placed = {}
        for each in windows:
            col, row = np.rint(np.subtract(each.origin, self.origin) / self.cell).astype(int).tolist()
            placed[row, col] = each
        arrays = {
            name: self.tiled(name).patched(
                {at: each.tiled(name) for at, each in placed.items() if name in each._arrays()}
            )
            for name in self._arrays()
        }
        return self.replaced(**arrays)

    def _arrays(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, np.ndarray | Tiled)]
