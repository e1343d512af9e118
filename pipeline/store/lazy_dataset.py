"""A stored result as one `xarray.Dataset`. A tiled array too large to keep in memory is read as an opened file's is."""

import math
from typing import Any, Self

import numpy as np
import xarray as xr
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from pipeline.store import memory
from pipeline.store.tiles import Tiled

type Variables = dict[str, tuple[tuple[str, ...], Any, dict[str, Any]]]


def dataset_of(variables: Variables, attrs: dict[str, Any]) -> xr.Dataset:
    def data(values: np.ndarray | Tiled) -> Any:
        if not isinstance(values, Tiled):
            return values
        if math.prod(values.shape) * values.dtype.itemsize <= memory.MOST_BYTES:
            return values.whole.view()
        return indexing.LazilyIndexedArray(_TiledArray(values))

    given = {name: (dims, data(values), own) for name, (dims, values, own) in variables.items()}
    dataset = xr.Dataset(given, attrs=attrs)
    is_lazy = not all(isinstance(values, np.ndarray) for _, values, _ in given.values())
    # Opening adds what makes a lazy array act as any other: it is read once, and copied when written to.
    return xr.open_dataset(lambda: dataset, engine=_Opened) if is_lazy else dataset  # type: ignore[arg-type]


class _Opened(BackendEntrypoint):
    def open_dataset(self, filename_or_obj: Any, *, drop_variables: Any = None) -> xr.Dataset:
        return filename_or_obj()


class _TiledArray(BackendArray):
    def __init__(self, tiled: Tiled) -> None:
        self._tiled, self.shape, self.dtype = tiled, tiled.shape, tiled.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[int | slice, ...]) -> np.ndarray:
        window = tuple(part if isinstance(part, slice) else slice(part, part + 1 or None) for part in key)
        return self._tiled[window][tuple(slice(None) if isinstance(part, slice) else 0 for part in key)]

    def __deepcopy__(self, memo: Any) -> Self:
        return self
