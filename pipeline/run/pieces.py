"""Pieces of a stage's work that the cache keeps by their own arguments."""

import json
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pipeline.declare import Item
from pipeline.graph.tasks import Step
from pipeline.records import digest_of, sha256
from pipeline.store.cache import Cache, Trace, pack
from pipeline.store.codec import to_frozen
from pipeline.store.datasets import Frozen, from_zarr, to_zarr
from pipeline.store.packing import Unpacker


@dataclass(frozen=True)
class _Piece:
    value: Any


class Pieces:
    """Those of one running task. New ones are held until the task is known to have run the code that its key says."""

    def __init__(self, cache: Cache, step: Step) -> None:
        self._cache, self._code = cache, digest_of(step.code)
        self._new: dict[str, Frozen] = {}

    def results(
        self, function: Callable[..., Sequence[Any]], each: Sequence[Any], shared: tuple[Any, ...]
    ) -> list[Any]:
        call = self._code, function.__module__, function.__qualname__, _digest(shared)
        keys = [digest_of(call, _digest(piece)) for piece in each]
        found = {key: self._new.get(key) or self._stored(key) for key in dict.fromkeys(keys)}
        if missing := {key: piece for key, piece in zip(keys, each, strict=True) if not found[key]}:
            made = function(list(missing.values()), *shared)
            self._new |= {key: to_frozen(_Piece(value)) for key, value in zip(missing, made, strict=True)}
        # A fresh result is decoded too, so that the stage cannot tell it from a stored one.
        [kind] = typing.get_args(typing.get_type_hints(function)["return"])
        return [_decoded(kind, found[key] or self._new[key]) for key in keys]

    def store(self) -> int:
        """Returns the number of bytes stored."""
        added = 0
        for key, frozen in self._new.items():
            packed = pack(files := to_zarr(frozen))
            blob = sha256(packed)
            trace = Trace(
                key, blob, blob, len(packed), {path: sha256(data) for path, data in files.items()}, {}, [], {}
            )
            added += self._cache.put(trace, {}, packed)
        return added

    def _stored(self, key: str) -> Frozen | None:
        if not ((trace := self._cache.trace(key)) and (files := self._cache.files(trace))):
            return None
        self._cache.mark_used(key)
        try:
            return from_zarr(files, {})
        except KeyError, TypeError, ValueError, RuntimeError:
            return None


def _digest(value: Any) -> str:
    """As an item, so that a tiled array is not read."""
    return to_frozen([Item(0, value)]).digest()


def _decoded(kind: Any, frozen: Frozen) -> Any:
    pools = {name: variable.bound(None) for name, variable in frozen.variables.items()}
    return Unpacker(pools, None).decode(kind, json.loads(frozen.attrs)["value"])
