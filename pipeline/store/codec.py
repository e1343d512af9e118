"""The one codec between a stage's frozen dataclass and the dataset as which it is stored and published.

A field marked with `Dims` is the variable of that name, and any other is the attribute of that name. Arrays that lie
deeper are packed into one variable a type, since zarr's cost is by the array.
"""

import base64
import dataclasses
import functools
import json
import math
import types
import typing
from collections import abc
from typing import Any

import numpy as np
import xarray as xr

from pipeline.declare import Dims, Item
from pipeline.errors import BuildError
from pipeline.graph.items import as_key, labelled

POOL = "packed_"


@dataclasses.dataclass(frozen=True)
class Listing:
    """The result of a stage that returns a bare list of items."""

    items: tuple[Item[Any], ...]


def is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and dataclasses.is_dataclass(annotation)


@functools.lru_cache(maxsize=512)
def _fields(kind: type) -> dict[str, tuple[Any, Dims | None]]:
    """Each field's type, and its dimensions if it is a variable."""
    plain, marked = typing.get_type_hints(kind), typing.get_type_hints(kind, include_extras=True)
    return {
        field.name: (
            plain[field.name],
            next((mark for mark in getattr(marked[field.name], "__metadata__", ()) if isinstance(mark, Dims)), None),
        )
        for field in dataclasses.fields(kind)
        if field.init
    }


def to_dataset(record: Any) -> xr.Dataset:
    """A record with a method `coordinates` gives the dataset's coordinates by it."""
    packer = _Packer()
    variables: dict[str, Any] = {}
    attrs = {}
    kind: type = type(record)
    for name, (_, dims) in _fields(kind).items():
        value = getattr(record, name)
        if dims is None:
            attrs[name] = packer.encode(value)
        elif value is not None:
            variables[name] = (dims.names, value)
    variables |= {name: (f"{name}_index", np.concatenate(arrays)) for name, arrays in packer.pools.items()}
    return xr.Dataset(variables, getattr(record, "coordinates", dict)(), attrs)


def from_dataset[R](kind: type[R], dataset: xr.Dataset) -> R:
    """What the dataset lacks takes its field's default, and what it has besides is left out."""
    arrays = {str(name): variable.values for name, variable in dataset.variables.items()}
    given = {}
    record: type = kind
    for name, (hint, dims) in _fields(record).items():
        if dims is not None and name in arrays:
            given[name] = arrays[name]
        elif dims is None and name in dataset.attrs:
            given[name] = _decode(hint, dataset.attrs[name], arrays)
    try:
        return kind(**given)
    except TypeError as error:
        raise BuildError(f"a {kind.__name__} was expected: {error}") from None


def item_row(item: Item[Any]) -> list[Any]:
    """An item as its lister's trace keeps it."""
    if any(isinstance(keys, str) or not isinstance(keys, abc.Sequence | np.ndarray) for keys in item.needs.values()):
        raise BuildError(f"the needs of its item {item.key!r} must be lists of keys, by the name of a stage.")
    needs = {name: list(map(_plain_key, keys)) for name, keys in item.needs.items()}
    return [_plain_key(item.key), None if item.value is None else to_text(item.value), needs]


def _plain_key(key: Any) -> Any:
    key = key.tolist() if isinstance(key, np.generic | np.ndarray) else key
    if isinstance(key, tuple | list) and key:
        return list(map(_plain_key, key))
    if not isinstance(key, str | int | float) or key == "" or key != key:
        raise BuildError(f"an item's key must be a number, a string or a tuple of them, got {key!r}.")
    return key


def to_text(value: Any) -> str:
    """A small value, whole, as JSON."""
    packer = _Packer()
    encoded = packer.encode(value)
    pools = {name: np.concatenate(arrays) for name, arrays in packer.pools.items()}
    return json.dumps([encoded, {name: [a.dtype.str, base64.b64encode(a.data).decode()] for name, a in pools.items()}])


def from_text(annotation: Any, text: str) -> Any:
    encoded, pools = json.loads(text)
    arrays = {name: np.frombuffer(base64.b64decode(data), dtype) for name, (dtype, data) in pools.items()}
    return _decode(annotation, encoded, arrays)


class _Packer:
    def __init__(self) -> None:
        self.pools: dict[str, list[np.ndarray]] = {}
        self._sizes: dict[str, int] = {}

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (str, int, float, bool):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            return self._pack(value)
        if isinstance(value, xr.Dataset):
            variables = {name: [each.dims, self._pack(each.values)] for name, each in value.variables.items()}
            return {"variables": variables, "attrs": self.encode(value.attrs)}
        kind: type = type(value)
        if is_record(kind):
            return {name: self.encode(getattr(value, name)) for name in _fields(kind)}
        if isinstance(value, abc.Mapping):
            return {key: self.encode(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.encode(each) for each in value]
        raise BuildError(f"it holds a {type(value).__name__}; use numbers, text, arrays, lists, dicts or dataclasses.")

    def _pack(self, values: np.ndarray) -> dict[str, Any]:
        name = POOL + ("text" if values.dtype.kind == "U" else values.dtype.name)
        start = self._sizes.get(name, 0)
        self._sizes[name] = start + values.size
        self.pools.setdefault(name, []).append(values.ravel())
        return {"pool": name, "start": start, "shape": list(values.shape)}


def _unpack(place: dict[str, Any], arrays: dict[str, np.ndarray]) -> np.ndarray:
    start, shape = place["start"], place["shape"]
    return arrays[place["pool"]][start : start + math.prod(shape)].reshape(shape)


def _decode(hint: Any, value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if value is None or hint in (str, int, float, bool):
        return value
    if isinstance(hint, typing.TypeAliasType):
        return _decode(hint.__value__, value, arrays)
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        members = [each for each in arguments if each is not type(None)]
        return _decode(members[0], value, arrays) if len(members) == 1 else _as_found(value, arrays)
    if origin is np.ndarray:
        return _unpack(value, arrays) if isinstance(value, dict) else np.asarray(_as_found(value, arrays))
    if origin in (tuple, list) and isinstance(value, dict):  # An array was given, say for a point.
        value = _unpack(value, arrays).tolist()
    if origin is xr.Dataset:
        variables = {name: (dims, _unpack(place, arrays)) for name, (dims, place) in value["variables"].items()}
        return xr.Dataset(variables, attrs=value["attrs"])
    if is_record(origin):
        fields = _fields(origin)
        if origin is Item:
            needs = {name: list(map(as_key, keys)) for name, keys in value["needs"].items()}
            return Item(as_key(value["key"]), _decode((*arguments, Any)[0], value["value"], arrays), needs)
        return origin(**{name: _decode(fields[name][0], each, arrays) for name, each in value.items()})
    if origin is tuple and arguments and ... not in arguments:
        return tuple(_decode(each, item, arrays) for each, item in zip(arguments, value, strict=True))
    if origin in (tuple, list, abc.Sequence) and arguments:
        items = [_decode(arguments[0], item, arrays) for item in value]
        return items if origin is list else tuple(items)
    if origin in (dict, abc.Mapping) and arguments:
        return {key: _decode(arguments[1], item, arrays) for key, item in value.items()}
    return _as_found(value, arrays)


def _as_found(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """With no type to go by: plain JSON values, and the arrays among them."""
    if isinstance(value, list):
        return [_as_found(each, arrays) for each in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"pool", "start", "shape"} and value["pool"] in arrays:
        return _unpack(value, arrays)
    return {name: _as_found(each, arrays) for name, each in value.items()}


def as_annotated(annotation: Any, value: Any) -> Any:
    """A stage's input as its parameter's annotation asks: a dataclass, dicts of them, or the dataset as it is."""
    if isinstance(annotation, typing.TypeAliasType):
        return as_annotated(annotation.__value__, value)
    is_union = typing.get_origin(annotation) is typing.Union
    choices = typing.get_args(annotation) if is_union else (annotation,)
    if isinstance(value, xr.Dataset):
        return next((from_dataset(each, value) for each in choices if is_record(each)), value)
    if not isinstance(value, dict):
        return value
    inner = next((typing.get_args(each)[1] for each in choices if len(typing.get_args(each)) == 2), annotation)
    if inner is not annotation and (is_record(inner) or inner is xr.Dataset):
        value = _flattened(value)
    return {key: as_annotated(inner, each) for key, each in value.items()}


def _flattened(collection: dict[Any, Any]) -> dict[Any, Any]:
    """A member that fans out gives an entry for each of its items."""
    flat = {}
    for name, member in collection.items():
        flat |= (
            {labelled(name, key): each for key, each in member.items()} if isinstance(member, dict) else {name: member}
        )
    return flat
