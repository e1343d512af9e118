"""Nested values as JSON, with their arrays packed into one pool a type, and back again by their annotations."""

import base64
import dataclasses
import functools
import json
import math
import typing
from collections import abc
from collections.abc import Callable
from types import NoneType
from typing import Any

import numpy as np

from pipeline.declare import Dims, Item
from pipeline.errors import BuildError
from pipeline.graph.items import as_key
from pipeline.store.chunks import windows
from pipeline.store.datasets import is_dataset, storable
from pipeline.store.tiles import CHUNKS, Fetch, Stored, Tiled, TiledRecord

POOL = "packed_"
PACKED = {"pool", "start", "shape"}
PAIRS = "__pairs__"  # a dict whose keys are not all text
SEQUENCES = (tuple, list, abc.Sequence, np.ndarray)  # any of which may be given for another, as for a point
# By what is wanted and what is stored. Most fields are one of these.
EMPTY: dict[tuple[Any, Any], type] = {(tuple, list): tuple, (dict, dict): dict}
PLAIN = frozenset({str, int, float, bool, NoneType})
MOST_IN_A_TRACE = 2**12  # bytes of one item's value


def is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and hasattr(annotation, "__dataclass_fields__")


@functools.lru_cache(maxsize=512)
def fields_of(kind: type) -> dict[str, tuple[Any, Dims | None]]:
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


def unread(record: Any, name: str) -> Any:
    """A field, which stays in tiles if it is in tiles."""
    return vars(record)[name] if isinstance(record, TiledRecord) else getattr(record, name)


class Packer:
    def __init__(self) -> None:
        self._pools: dict[str, list[np.ndarray]] = {}
        self._sizes: dict[str, int] = {}

    @property
    def pools(self) -> dict[str, np.ndarray]:
        return {name: np.concatenate(arrays) for name, arrays in self._pools.items()}

    def encode(self, value: Any, in_item: bool = False) -> Any:
        """An item refers to stored tiles. Anywhere else they are copied, so that what is published is complete."""
        kind: type = type(value)
        if kind in PLAIN:
            return value
        if isinstance(value, (list, tuple)):
            return [each if type(each) in PLAIN else self.encode(each, in_item) for each in value]
        if isinstance(value, np.generic):
            return value.item()
        if in_item and isinstance(value, Tiled) and value.digest and not value.borrowed:
            return self.refer_to(value)
        if isinstance(value, (np.ndarray, Tiled)):
            return self._pack(value)
        if is_record(kind):
            return {name: self.encode(unread(value, name), in_item or kind is Item) for name in fields_of(kind)}
        if is_dataset(kind):
            variables = {name: [each.dims, self._pack(each.values)] for name, each in value.variables.items()}
            return {"variables": variables, "attrs": self.encode(value.attrs)}
        if isinstance(value, abc.Mapping):
            if all(isinstance(key, str) for key in value):
                return {key: self.encode(each, in_item) for key, each in value.items()}
            return {PAIRS: self.encode(list(value.items()), in_item)}
        raise BuildError(f"it holds a {kind.__name__}; use numbers, text, arrays, lists, dicts or dataclasses.")

    def refer_to(self, value: Tiled) -> dict[str, Any]:
        tiles = list(value.tiles.values())
        return {"tiles": tiles, "shape": value.shape, "offset": value.offset, "dtype": value.dtype.str}

    def _pack(self, given: np.ndarray | Tiled) -> dict[str, Any]:
        values = storable(given, "an array")
        name = POOL + {"U": "text", "S": "bytes"}.get(values.dtype.kind, values.dtype.name)
        start = self._sizes.get(name, 0)
        self._sizes[name] = start + values.size
        self._pools.setdefault(name, []).append(values.ravel())
        return {"pool": name, "start": start, "shape": list(values.shape)}


class _TextPacker(Packer):
    """It keeps the tiles of each window apart, and leaves in their place only what the window counts by."""

    def __init__(self) -> None:
        super().__init__()
        self.windows: dict[str, dict[str, Any]] = {}

    def refer_to(self, value: Tiled) -> dict[str, Any]:
        identity = str(value.identity())
        self.windows[identity] = super().refer_to(value) | {"borrowed": identity != value.digest}
        return {"tiles": identity}


@dataclasses.dataclass(frozen=True)
class Unpacker:
    pools: abc.Mapping[str, Any]
    fetch: Fetch | None
    windows: abc.Mapping[str, dict[str, Any]] | None = None

    def decode(self, hint: Any, value: Any) -> Any:
        """A scene has tens of thousands of values and a dozen stages read it, so plain ones are spared the call."""
        if type(value) in PLAIN:
            return value
        origin, arguments = _taken_apart(hint)
        if not value and (make_empty := EMPTY.get((origin, type(value)))):
            return make_empty()
        if origin is typing.Union:
            fitting = [each for each in arguments if each is not NoneType and _could_be(each, value)]
            exact = [each for each in fitting if is_record(each) and fields_of(each).keys() == set(value)]
            return self.decode((*exact, *fitting, Any)[0], value)
        if type(value) is list:
            if origin is np.ndarray:
                return np.asarray(self.decode(Any, value))
            if origin is tuple and arguments and arguments[-1] is not ...:
                return tuple([self.decode(each, item) for each, item in zip(arguments, value, strict=True)])
            inner, is_flat = arguments[0] if arguments else Any, PLAIN.issuperset(map(type, value))
            items = value if is_flat else [self.decode(inner, item) for item in value]
            return tuple(items) if origin in (tuple, abc.Sequence) else items
        if value.keys() == PACKED and value["pool"] in self.pools:
            start, shape = value["start"], value["shape"]
            values = self.pools[value["pool"]][start : start + math.prod(shape)].reshape(shape)
            return self.decode(hint, values.tolist()) if origin in (tuple, list) else values
        if origin is np.ndarray:
            return self._tiled(**(self.windows[value["tiles"]] if self.windows else value))
        if origin is Item:
            needs = {name: list(map(as_key, keys)) for name, keys in value["needs"].items()}
            return Item(as_key(value["key"]), self.decode((*arguments, Any)[0], value["value"]), needs)
        if is_record(origin):
            fields = fields_of(origin)
            given = {
                name: each if type(each) in PLAIN else self.decode(fields[name][0], each)
                for name, each in value.items()
                if name in fields
            }
            return origin(**given)
        if is_dataset(origin):
            variables = {name: (dims, self.decode(Any, place)) for name, (dims, place) in value["variables"].items()}
            return origin(variables, attrs=self.decode(Any, value["attrs"]))
        inner = arguments[1] if len(arguments) == 2 else Any
        pairs = [(as_key(key), each) for key, each in value[PAIRS]] if PAIRS in value else value.items()
        return {key: each if type(each) in PLAIN else self.decode(inner, each) for key, each in pairs}

    def _tiled(
        self, tiles: list[list[Any]], shape: list[int], offset: list[int], dtype: str, borrowed: bool = False
    ) -> Tiled:
        indices = windows((shape[0] + offset[0], shape[1] + offset[1]), CHUNKS) if tiles else {}
        stored = {index: Stored(*tile) for index, tile in zip(indices, tiles, strict=True)}
        return Tiled(tuple(shape), np.dtype(dtype), stored, tuple(offset), self.fetch, borrowed=borrowed)


@functools.lru_cache(maxsize=1024)
def _taken_apart(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    origin = typing.get_origin(hint) or hint
    if isinstance(origin, typing.TypeAliasType):
        return _taken_apart(origin.__value__)
    return _taken_apart(hint.__origin__) if origin is typing.Annotated else (origin, typing.get_args(hint))


def _could_be(hint: Any, value: list[Any] | dict[str, Any]) -> bool:
    """Whether a member of a union could have been encoded as this."""
    origin, arguments = _taken_apart(hint)
    if origin is typing.Union:
        return any(_could_be(each, value) for each in arguments)
    if isinstance(value, list):
        return origin in SEQUENCES
    if origin in SEQUENCES:
        return value.keys() == PACKED or (origin is np.ndarray and "tiles" in value)
    if is_record(origin):
        required = [each.name for each in dataclasses.fields(origin) if each.default is each.default_factory]
        return all(name in value for name in required if name in fields_of(origin))
    return is_dataset(origin) or origin in (dict, abc.Mapping)


def to_text(value: Any, put: Callable[[bytes], str] | None = None) -> str:
    """An item's value as two lines of JSON: all that it counts by, and where the samples of its windows lie.

    A large value is handed to `put` and only named, since every build reads these.
    """
    packer = _TextPacker()
    encoded, arrays = packer.encode(value, in_item=True), packer.pools
    head = json.dumps([encoded, {name: [each.dtype.str, each.size] for name, each in arrays.items()}])
    body = b"".join(each.tobytes() for each in arrays.values())
    if put and len(head) + len(body) > MOST_IN_A_TRACE:
        line = json.dumps([None, put(b"\n".join([head.encode(), body]))])
    else:
        line = f'{head[:-1]}, "{base64.b64encode(body).decode()}"]'
    return f"{line}\n{json.dumps(packer.windows)}"


def from_text(annotation: Any, text: str, fetch: Fetch | None = None) -> Any:
    line, windows = map(json.loads, text.split("\n"))
    if len(line) == 2 and fetch:
        head, _, body = fetch(line[1]).partition(b"\n")
        encoded, pools = json.loads(head)
    else:
        encoded, pools, body = line[0], line[1], base64.b64decode(line[2])
    arrays, start = {}, 0
    for name, (dtype, size) in pools.items():
        end = start + size * np.dtype(dtype).itemsize
        arrays[name], start = np.frombuffer(body[start:end], dtype), end  # a copy, and so aligned
    return Unpacker(arrays, fetch, windows).decode(annotation, encoded)
