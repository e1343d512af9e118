"""A map's samples while the reader works on them. A large map's lie in a temporary file."""

import io
import math
import tempfile
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pipeline import BuildError, Tiled
from pipeline.stages.geometry.strips import strips

MOST_IN_MEMORY = 2**27  # bytes


class Sheet:
    """Read and written by whole rows. What is read is a copy."""

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike = np.float32) -> None:
        self.shape, self.dtype, self.size = shape, np.dtype(dtype), math.prod(shape)
        self._is_small = self.size * self.dtype.itemsize <= MOST_IN_MEMORY
        self._file: Any = io.BytesIO() if self._is_small else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __getitem__(self, rows: slice) -> np.ndarray:
        values = np.empty((self._seek(rows), self.shape[1]), self.dtype)
        self._file.readinto(values.data)
        return values

    def __setitem__(self, rows: slice, values: np.ndarray) -> None:
        self._seek(rows)
        try:
            self._file.write(np.ascontiguousarray(values, self.dtype).data)
            self._file.flush()
        except OSError as error:
            raise BuildError(
                f"Cannot keep {self.size * self.dtype.itemsize / 1e6:,.0f} MB of the terrain in a temporary file: "
                f"{error.strerror}. Make room, or name another folder in TMPDIR."
            ) from error

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[rows] for rows in self.strips)

    @property
    def strips(self) -> list[slice]:
        return strips(*self.shape)

    def change(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        for rows in self.strips:
            self[rows] = function(self[rows])

    def span(self) -> tuple[float, float]:
        """The least and the greatest sample. NaN if all are."""
        ends = np.array([(np.fmin.reduce(part, axis=None), np.fmax.reduce(part, axis=None)) for part in self])
        return float(np.fmin.reduce(ends[:, 0])), float(np.fmax.reduce(ends[:, 1]))

    def count(self, value: float) -> int:
        return sum(int(np.count_nonzero(part == value)) for part in self)

    def finished(self) -> Any:
        """As a `Heightfield` takes it: one array, or tiles that are read as they are stored."""
        return self[:] if self._is_small else Tiled.lazy_by_rows(self.shape, self.dtype, self.__getitem__)

    def _seek(self, rows: slice) -> int:
        """Returns how many of the rows there are."""
        within = range(self.shape[0])[rows]
        self._file.seek(within.start * self.shape[1] * self.dtype.itemsize)
        return len(within)
