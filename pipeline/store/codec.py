"""The one codec between a stage's frozen dataclass and the dataset as which it is stored and published.

A field marked with `Dims` is the variable of that name, and any other is the attribute of that name. Arrays that lie
deeper are packed into one variable a type.
"""

import dataclasses
import json
import typing
from collections import abc
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.declare import Item
from pipeline.errors import BuildError
from pipeline.graph.items import labelled
from pipeline.store.copying import Unknown, copier_of
from pipeline.store.datasets import Frozen, freeze, is_dataset, storable
from pipeline.store.packing import Packer, Unpacker, fields_of, is_record, to_text, unread
from pipeline.store.tiles import Fetch, Tiled, TiledRecord

if TYPE_CHECKING:
    import xarray as xr

LEAST_COPIED = 2**10  # characters of attributes
_READ_ONCE = object()


@dataclasses.dataclass(frozen=True)
class Listing:
    """The result of a stage that returns a bare list of items."""

    items: tuple[Item[Any], ...]


def to_frozen(result: Any) -> Frozen:
    """What a stage returned. A record with a method `coordinates` gives the dataset's coordinates by it."""
    record = Listing(tuple(result)) if _are_items(result) else result
    kind: type = type(record)
    if is_dataset(kind):
        return freeze(typing.cast("xr.Dataset", record))
    if not is_record(kind):
        raise BuildError(
            f"it returned a {kind.__name__}, not an xarray.Dataset or a dataclass. For files, give it a target."
        )
    packer, attrs = Packer(), {}
    variables: dict[str, Any] = {
        name: ([name], each, {}) for name, each in getattr(record, "coordinates", dict)().items()
    }
    for name, (_, dims) in fields_of(kind).items():
        value = unread(record, name)
        if dims is None:
            attrs[name] = packer.encode(value)
        elif value is not None:
            in_tiles = isinstance(record, TiledRecord) and len(dims.names) == 2
            if in_tiles and not isinstance(value, Tiled):
                value = Tiled.of(storable(value, f"its variable {name}"))
            variables[name] = (dims.names, value, {})
    variables |= {name: ([f"{name}_index"], pool, {}) for name, pool in packer.pools.items()}
    return Frozen.of(variables, attrs)


def from_frozen[R](kind: type[R], frozen: Frozen, fetch: Fetch | None = None) -> R:
    """What the dataset lacks takes its field's default, and what it has besides is left out."""
    arrays = {name: variable.bound(fetch) for name, variable in frozen.variables.items()}
    attrs, unpacker = json.loads(frozen.attrs), Unpacker(arrays, fetch)
    given = {}
    record: type = kind
    for name, (hint, dims) in fields_of(record).items():
        if dims is not None and name in arrays:
            given[name] = arrays[name] if issubclass(record, TiledRecord) else np.asarray(arrays[name])
        elif dims is None and name in attrs:
            given[name] = unpacker.decode(hint, attrs[name])
    try:
        return kind(**given)
    except TypeError as error:
        raise BuildError(f"a {kind.__name__} was expected: {error}") from None


def _read_often[R](kind: type[R], frozen: Frozen, fetch: Fetch | None) -> R:
    """As `from_frozen`. A dozen stages may read one large result, so from the second on they are given copies."""
    if len(frozen.attrs) >= LEAST_COPIED and kind not in frozen.copiers:
        frozen.copiers[kind] = _READ_ONCE
    elif frozen.copiers.get(kind) is _READ_ONCE:
        record = from_frozen(kind, frozen, fetch)
        try:
            frozen.copiers[kind] = copier_of(record) or (lambda: record)
        except Unknown:
            frozen.copiers[kind] = None
            return record
    copier = frozen.copiers.get(kind)
    return copier() if callable(copier) else from_frozen(kind, frozen, fetch)


def to_dataset(record: Any) -> xr.Dataset:
    return to_frozen(record).thaw()


def from_dataset[R](kind: type[R], dataset: xr.Dataset) -> R:
    return from_frozen(kind, freeze(dataset))


def as_annotated(annotation: Any, value: Any, fetch: Fetch | None = None) -> Any:
    """A stage's input as its parameter's annotation asks: a dataclass, dicts of them, or else datasets."""
    if isinstance(annotation, typing.TypeAliasType):
        return as_annotated(annotation.__value__, value, fetch)
    choices = typing.get_args(annotation) if typing.get_origin(annotation) is typing.Union else (annotation,)
    if isinstance(value, Frozen):
        kind = next(filter(is_record, choices), None)
        return _read_often(kind, value, fetch) if kind else value.thaw(fetch)
    if not isinstance(value, dict):
        return value
    inner = next((typing.get_args(each)[1] for each in choices if len(typing.get_args(each)) == 2), annotation)
    if inner is not annotation and (is_record(inner) or is_dataset(inner)):
        value = dict(_flattened(value))
    return {key: as_annotated(inner, each, fetch) for key, each in value.items()}


def _flattened(collection: dict[Any, Any]) -> abc.Iterator[tuple[Any, Any]]:
    """A member that fans out gives an entry for each of its items."""
    for name, member in collection.items():
        for key, each in member.items() if isinstance(member, dict) else [(None, member)]:
            yield labelled(name, key), each


def item_rows(result: Any, put: abc.Callable[[bytes], str]) -> list[list[Any]] | None:
    """The items that a stage has listed, as its trace keeps them."""
    items = getattr(result, "items", result)
    return [_item_row(item, put) for item in items] if _are_items(items) else None


def _are_items(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, Item) for each in value)


def _item_row(item: Item[Any], put: abc.Callable[[bytes], str]) -> list[Any]:
    if any(isinstance(keys, str) or not isinstance(keys, abc.Sequence) for keys in item.needs.values()):
        raise BuildError(f"the needs of its item {item.key!r} must be lists of keys, by the name of a stage.")
    needs = {name: list(map(_plain_key, keys)) for name, keys in item.needs.items()}
    return [_plain_key(item.key), None if item.value is None else to_text(item.value, put=put), needs]


def _plain_key(key: Any) -> Any:
    key = key.item() if isinstance(key, np.generic) else key
    if isinstance(key, tuple | list) and key:
        return list(map(_plain_key, key))
    if not isinstance(key, str | int | float) or key == "" or key != key:
        raise BuildError(f"an item's key must be a number, a string or a tuple of them, got {key!r}.")
    return key
