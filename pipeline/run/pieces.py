"""Pieces of a stage's work that the cache keeps by their own arguments."""

import typing
from collections.abc import Callable
from typing import Any

from pipeline.graph.items import counted
from pipeline.graph.tasks import Step
from pipeline.records import digest_of, sha256
from pipeline.store.cache import Cache, Trace, pack
from pipeline.store.packing import from_text, to_text

FILE = "piece.json"


class Pieces:
    """Those of one running task. New ones are held until the task is known to have run the code that its key says."""

    def __init__(self, cache: Cache, step: Step) -> None:
        self._cache, self._code = cache, step.code
        self._new: dict[str, bytes] = {}

    def result(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        key = digest_of(self._code, function.__module__, function.__qualname__, counted(to_text(arguments)))
        text = self._new.get(key) or self._stored(key)
        if text is None:
            text = self._new[key] = to_text(function(*arguments), in_item=False).encode()
        # A fresh result is decoded too, so that the stage cannot tell it from a stored one.
        return from_text(typing.get_type_hints(function)["return"], text.decode())

    def store(self) -> int:
        """Returns the number of bytes stored."""
        added = 0
        for key, text in self._new.items():
            packed, digest = pack({FILE: text}), sha256(text)
            added += self._cache.put(
                Trace(key, digest, sha256(packed), len(packed), {FILE: digest}, {}, [], {}), {}, packed
            )
        return added

    def _stored(self, key: str) -> bytes | None:
        files = self._cache.files(trace) if (trace := self._cache.trace(key)) else None
        if files:
            self._cache.mark_used(key)
        return files.get(FILE) if files else None
