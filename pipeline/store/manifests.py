"""All the traces of one job in one file, so that a distant cache answers a build in one request, not one a task.

    manifests/<name>         the traces, sealed
    manifests/<name>.used    empty; its time is when a build last used them all
    manifests/<kind>.last    the name of the latest of a kind, which has most of what the next edit needs

A manifest only saves time. Its traces are checked as any others are, and count only for the keys that they name.
"""

import contextlib
import re
from collections.abc import Iterable

from pipeline.records import seal, unseal
from pipeline.store.backends import StorageError
from pipeline.store.cache import DIGEST, FORMAT, Cache, Trace, checked_trace

FOLDER = "manifests"
USED, LAST = ".used", ".last"
PATH = re.compile(rf"{FOLDER}/({DIGEST.pattern})({re.escape(USED)}|{re.escape(LAST)}|)")


def read(cache: Cache, name: str) -> dict[str, Trace]:
    """By key. Nothing if the manifest is absent or damaged."""
    match unseal(cache.storage.read(f"{FOLDER}/{name}")):
        case {"format": version, "traces": list(rows)} if version == FORMAT:
            return {trace.key: trace for trace in map(checked_trace, rows) if trace}
    return {}


def read_last(cache: Cache, kind: str) -> dict[str, Trace]:
    name = (cache.storage.read(f"{FOLDER}/{kind}{LAST}") or b"").decode(errors="replace")
    return read(cache, name) if DIGEST.fullmatch(name) else {}


def write(cache: Cache, name: str, kind: str, traces: Iterable[Trace]) -> None:
    with contextlib.suppress(StorageError):
        cache.storage.write(f"{FOLDER}/{name}", seal({"format": FORMAT, "traces": [each.parts for each in traces]}))
        cache.storage.write(f"{FOLDER}/{kind}{LAST}", name.encode())


def mark_used(cache: Cache, name: str) -> None:
    cache.storage.touch(f"{FOLDER}/{name}{USED}")


def forget_all(cache: Cache) -> None:
    """For when a trace has been found wrong, since any of them may hold it."""
    for entry in cache.storage.entries(FOLDER):
        if PATH.fullmatch(entry.path):
            cache.storage.delete(entry.path)
