"""Datasets in the one form in which they are hashed, stored as zarr, and handed to other stages."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore

from pipeline.errors import BuildError
from pipeline.paths import is_safe

CHUNK_VALUES = 1 << 20
ZARR_CODECS = {"bytes", "blosc"}

warnings.filterwarnings("ignore", message=r"The data type \((FixedLengthUTF32|NullTerminatedBytes)")


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    values: np.ndarray
    attrs: str


@dataclass(frozen=True)
class Frozen:
    """A dataset that no stage can change: arrays are read-only, and attributes are JSON text.

    A fresh result goes through this form too, so that a stage cannot tell it from one read back from the cache.
    """

    variables: dict[str, Variable]
    attrs: str

    @property
    def size(self) -> int:
        return len(self.attrs) + sum(variable.values.nbytes for variable in self.variables.values())

    def digest(self) -> str:
        hasher = hashlib.sha256(self.attrs.encode())
        for name, variable in self.variables.items():
            values = variable.values
            hasher.update(json.dumps([name, variable.dims, values.dtype.str, values.shape, variable.attrs]).encode())
            hasher.update(values.reshape(-1).view(np.uint8).data)
        return hasher.hexdigest()

    def thaw(self) -> xr.Dataset:
        attrs = json.loads(self.attrs)
        coordinates = attrs.pop("coordinates", "").split()
        variables = {name: (v.dims, v.values.view(), json.loads(v.attrs)) for name, v in self.variables.items()}
        dataset = xr.Dataset(variables, attrs=attrs)
        return dataset.set_coords(coordinates) if coordinates else dataset


def freeze(dataset: xr.Dataset) -> Frozen:
    if "coordinates" in dataset.attrs:
        raise BuildError("xarray keeps the attribute coordinates for itself; give it another name.")
    variables = {}
    for name, variable in sorted(dataset.variables.items(), key=lambda item: str(item[0])):
        values = np.asarray(variable.values)
        if values.dtype.kind in "OT" and all(isinstance(each, str) for each in values.flat):
            values = np.array(values.tolist(), dtype=str).reshape(values.shape)
        if values.dtype.kind not in "biufcUSmM":
            raise BuildError(
                f"its variable {name} holds {values.dtype}; only numbers, booleans and text can be stored."
            )
        if not is_safe(name) or "/" in str(name) or name == "zarr.json":
            raise BuildError(f"its variable {name!r} needs a name that can be a folder's.")
        values = np.asarray(values, dtype=values.dtype.newbyteorder("="), order="C")
        variables[str(name)] = Variable(tuple(map(str, variable.dims)), _read_only(values), _as_json(variable.attrs))
    # This attribute is how xarray itself marks the coordinates that are not dimensions.
    coordinates = " ".join(sorted(str(name) for name in dataset.coords if dataset[name].dims != (name,)))
    return Frozen(variables, _as_json(dataset.attrs | ({"coordinates": coordinates} if coordinates else {})))


def _read_only(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view


def _as_json(attrs: Mapping[Any, Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise BuildError(f"its attributes hold a {type(value).__name__}; only plain JSON values can be stored.")

    return json.dumps(attrs, default=plain)


def to_zarr(frozen: Frozen) -> dict[str, bytes]:
    stored: dict[str, Any] = {}
    group = zarr.create_group(MemoryStore(stored), zarr_format=3, attributes=json.loads(frozen.attrs))
    for name, variable in frozen.variables.items():
        values = variable.values
        array = group.create_array(
            name,
            shape=values.shape,
            dtype=values.dtype,
            chunks=_chunks(values.shape),
            compressors=BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"),
            dimension_names=variable.dims,
            attributes=json.loads(variable.attrs),
            config={"write_empty_chunks": True},
        )
        if values.size:
            array[...] = values
    return {path: stored.pop(path).to_bytes() for path in sorted(stored)}


def _chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    chunks = [max(side, 1) for side in shape]
    while np.prod(chunks) > 1.5 * CHUNK_VALUES:
        longest = int(np.argmax(chunks))
        chunks[longest] = -(-chunks[longest] // 2)
    return tuple(chunks)


def from_zarr(files: Mapping[str, bytes]) -> Frozen:
    """Raises ValueError for a group that `to_zarr` could not have written, since other codecs can run code."""
    store = MemoryStore({path: Buffer.from_bytes(data) for path, data in files.items()}, read_only=True)
    variables = {}
    for name in sorted(path.removesuffix("/zarr.json") for path in files if path.endswith("/zarr.json")):
        metadata = json.loads(files[f"{name}/zarr.json"])
        if metadata["zarr_format"] != 3 or not {codec["name"] for codec in metadata["codecs"]} <= ZARR_CODECS:
            raise ValueError(f"{name} is not stored as worldbake stores arrays")
        array = zarr.open_array(store, path=name, mode="r", zarr_format=3)
        values = np.asarray(array[...], dtype=array.dtype, order="C")
        dims = tuple(metadata.get("dimension_names") or ())
        variables[name] = Variable(dims, _read_only(values), json.dumps(metadata["attributes"]))
    return Frozen(variables, json.dumps(json.loads(files["zarr.json"])["attributes"]))
