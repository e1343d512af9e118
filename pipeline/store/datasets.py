"""Datasets in the one form in which they are hashed, stored as zarr, and handed to other stages."""

import hashlib
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.errors import BuildError
from pipeline.paths import is_safe
from pipeline.store import chunks
from pipeline.store.tiles import CHUNKS, TILE, Fetch, Stored, Tiled, read_only

if TYPE_CHECKING:
    import xarray as xr

LEAST_TILED_SIDE = 128  # a narrower array is a table, whose tiles would be mostly padding
DECODED_GROWTH = 8  # attributes as Python objects, over their size as text
_BEFORE_ATTRS, _AFTER_ATTRS = '{"attributes": ', ', "zarr_format": 3, "node_type": "group"}'


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    values: np.ndarray | Tiled
    attrs: str

    def bound(self, fetch: Fetch | None) -> np.ndarray | Tiled:
        """The values, with stored tiles to be read through `fetch`."""
        if isinstance(self.values, Tiled):
            return replace(self.values, fetch=fetch) if fetch else self.values
        return self.values.view()


@dataclass(frozen=True)
class Frozen:
    """A dataset that no stage can change: arrays are read-only, and attributes are JSON text.

    A fresh result goes through this form too, so that a stage cannot tell it from one read back from the cache.
    """

    variables: dict[str, Variable]
    attrs: str
    copiers: dict[type, Any] = field(default_factory=dict, init=False, compare=False, repr=False)  # see `codec`

    @staticmethod
    def of(variables: Mapping[Any, tuple[Sequence[Any], Any, Mapping[Any, Any]]], attrs: Mapping[Any, Any]) -> Frozen:
        """From each variable's dimensions, values and attributes."""
        made = {str(name): _variable(name, *variables[name]) for name in sorted(variables, key=str)}
        sizes: dict[str, int] = {}
        for name, variable in made.items():
            shape = variable.values.shape
            if len(shape) != len(variable.dims) or shape != tuple(
                map(sizes.setdefault, variable.dims, shape, strict=True)
            ):
                raise BuildError(f"its variable {name} has the shape {shape}, which does not fit {variable.dims}.")
        return Frozen(made, as_json(attrs))

    @property
    def nbytes(self) -> int:
        arrays = sum(getattr(variable.values, "nbytes", 0) for variable in self.variables.values())
        return DECODED_GROWTH * len(self.attrs) + arrays

    def stored(self, put: Callable[[bytes], str]) -> Frozen:
        """With each tile handed to `put`, and only referred to."""
        tiled = {
            name: replace(variable, values=variable.values.stored(put))
            for name, variable in self.variables.items()
            if isinstance(variable.values, Tiled)
        }
        return Frozen(self.variables | tiled, self.attrs)

    @property
    def tiles(self) -> dict[str, str]:
        """The digest of each stored tile, by its path as a zarr chunk."""
        return {
            chunks.chunk_path(name, index): tile.digest
            for name, variable in self.variables.items()
            if isinstance(variable.values, Tiled)
            for index, tile in variable.values.tiles.items()
            if isinstance(tile, Stored)
        }

    def digest(self) -> str:
        hasher = hashlib.sha256(self.attrs.encode())
        for name, variable in self.variables.items():
            values = variable.values
            hasher.update(json.dumps([name, variable.dims, values.dtype.str, values.shape, variable.attrs]).encode())
            if isinstance(values, Tiled):
                assert values.digest
                hasher.update(values.digest.encode())
            else:
                hasher.update(values.reshape(-1).view(np.uint8).data)
        return hasher.hexdigest()

    def thaw(self, fetch: Fetch | None = None) -> xr.Dataset:
        from pipeline.store.lazy_dataset import dataset_of

        attrs = json.loads(self.attrs)
        coordinates = attrs.pop("coordinates", "").split()
        variables = {name: (v.dims, v.bound(fetch), json.loads(v.attrs)) for name, v in self.variables.items()}
        dataset = dataset_of(variables, attrs)
        return dataset.set_coords(coordinates) if coordinates else dataset


def is_dataset(kind: Any) -> bool:
    """Asked without importing xarray, which a build of dataclasses can do without."""
    return isinstance(kind, type) and issubclass(kind, getattr(sys.modules.get("xarray"), "Dataset", ()))


def freeze(dataset: xr.Dataset) -> Frozen:
    if "coordinates" in dataset.attrs:
        raise BuildError("xarray keeps the attribute coordinates for itself; give it another name.")
    variables = {name: (each.dims, each.values, each.attrs) for name, each in dataset.variables.items()}
    # This attribute is how xarray itself marks the coordinates that are not dimensions.
    coordinates = " ".join(sorted(str(name) for name in dataset.coords if dataset[name].dims != (name,)))
    return Frozen.of(variables, dataset.attrs | ({"coordinates": coordinates} if coordinates else {}))


def _variable(name: Any, dims: Sequence[Any], values: Any, attrs: Mapping[Any, Any]) -> Variable:
    if not is_safe(name) or "/" in str(name) or name == "zarr.json":
        raise BuildError(f"its variable {name!r} needs a name that can be a folder's.")
    if not isinstance(values, Tiled):
        values = storable(values, f"its variable {name}")
        # So that a plug-in's large array is tiled too, though it comes as a dataset.
        if values.ndim == 2 and values.size > TILE**2 and min(values.shape) >= LEAST_TILED_SIDE:
            values = Tiled.of(values)
    return Variable(tuple(map(str, dims)), values, as_json(attrs))


def storable(given: Any, what: str) -> np.ndarray:
    values = np.asarray(given)
    if values.dtype.kind in "OT" and all(isinstance(each, str) for each in values.flat):
        values = np.array(values.tolist(), dtype=str).reshape(values.shape)
    if values.dtype.kind not in chunks.FILL_VALUES:
        raise BuildError(f"{what} holds {values.dtype}; only numbers, booleans and text can be stored.")
    return read_only(np.asarray(values, dtype=values.dtype.newbyteorder("="), order="C"))


def as_json(attrs: Mapping[Any, Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise BuildError(f"its attributes hold a {type(value).__name__}; only plain JSON values can be stored.")

    return json.dumps(attrs, default=plain)


def to_zarr(frozen: Frozen) -> dict[str, bytes]:
    """The files of a zarr group, but for the chunks that are tiles."""
    files = {"zarr.json": f"{_BEFORE_ATTRS}{frozen.attrs}{_AFTER_ATTRS}".encode()}
    for name, variable in frozen.variables.items():
        values = variable.values
        shape = CHUNKS if isinstance(values, Tiled) else chunks.chunk_shape(values.shape)
        document = chunks.describe(values.dtype, values.shape, shape, variable.dims, json.loads(variable.attrs))
        files[f"{name}/zarr.json"] = json.dumps(document).encode()
        if not isinstance(values, Tiled):
            for index, window in chunks.windows(values.shape, shape).items():
                files[chunks.chunk_path(name, index)] = chunks.encode_chunk(
                    np.asarray(values[window], values.dtype), shape
                )
    return files


def from_zarr(files: Mapping[str, bytes], tiles: Mapping[str, str]) -> Frozen:
    """Raises KeyError, TypeError, ValueError or RuntimeError for a group that `to_zarr` could not have written."""
    variables = {}
    for name in sorted(path.removesuffix("/zarr.json") for path in files if path.endswith("/zarr.json")):
        document = json.loads(files[f"{name}/zarr.json"])
        dtype, shape, chunk_shape, dims = chunks.read_description(document)
        parts = [(at, chunks.chunk_path(name, at), part) for at, part in chunks.windows(shape, chunk_shape).items()]
        values: np.ndarray | Tiled
        if parts and parts[0][1] in tiles:
            values = Tiled(shape, dtype, {at: Stored(tiles[path], *chunks.extent_of(part)) for at, path, part in parts})
        else:
            values = np.empty(shape, dtype)
            for _, path, part in parts:
                within = tuple(map(slice, chunks.extent_of(part)))
                values[part] = chunks.decode_chunk(files[path], dtype, chunk_shape)[within]
            values.flags.writeable = False
        variables[name] = Variable(dims, values, json.dumps(document["attributes"]))
    group = files["zarr.json"].decode()
    if not (group.startswith(_BEFORE_ATTRS) and group.endswith(_AFTER_ATTRS)):
        raise ValueError("not stored as worldbake stores groups")
    return Frozen(variables, group[len(_BEFORE_ATTRS) : -len(_AFTER_ATTRS)])
