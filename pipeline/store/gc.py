"""Trimming and verifying a cache. Only files named as the cache names them are ever deleted."""

import re
import time
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial

from pipeline.home import recall, remember
from pipeline.records import TEMPORARY_SUFFIX, sha256
from pipeline.store import manifests
from pipeline.store.backends import Entry
from pipeline.store.cache import DIGEST, Cache, Trace

_OBJECT = re.compile(rf"objects/{DIGEST.pattern}\.zip|tiles/{DIGEST.pattern}")
_TRACE = re.compile(rf"traces/({DIGEST.pattern})")
_PROBE = re.compile(r"probes/[0-9a-f]{16}")
TEMPORARY_SECONDS = 3600
MANY_ENTRIES = 2000
TALLY_SECONDS = 600  # after which the cache is listed again, since other builds add to it too
FULL_SHARE = 0.9  # of its cap, to which a large cache is trimmed, so that the next builds need not trim
PROBE_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Upkeep:
    entries: int  # results that remain
    size: int
    dropped: int
    freed: int


def _listing(cache: Cache) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """The traces by key, and the objects and tiles by path. What killed builds left long ago is deleted on the way."""
    # Traces are listed first: an object is written before its trace, so each listed trace has its object listed too.
    folders = "traces", "objects", "tiles", "probes"
    everything = [entry for folder in folders for entry in cache.storage.entries(folder)]
    for entry in everything:
        age = time.time() - entry.time
        is_temporary = entry.path.endswith(TEMPORARY_SUFFIX)
        if (is_temporary and age > TEMPORARY_SECONDS) or (age > PROBE_SECONDS and _PROBE.fullmatch(entry.path)):
            cache.storage.delete(entry.path)
    traces = {match[1]: entry for entry in everything if (match := _TRACE.fullmatch(entry.path))}
    return traces, {entry.path: entry for entry in everything if _OBJECT.fullmatch(entry.path)}


class _Manifests:
    """Builds mark a manifest as used in place of its traces."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        listing = cache.storage.entries(manifests.FOLDER) if cache.storage.is_distant else []
        self._files = {each.path: each for each in listing if manifests.PATH.fullmatch(each.path)}
        self.entries = {
            path: replace(entry, time=max(entry.time, self._files.get(path + manifests.USED, entry).time))
            for path, entry in self._files.items()
            if "." not in path
        }

    def traces(self) -> dict[str, dict[str, Trace]]:
        """Those of each manifest, by its path."""
        names = [path.rpartition("/")[2] for path in self.entries]
        return dict(zip(self.entries, self._cache.map(partial(manifests.read, self._cache), names), strict=True))

    def drop(self, path: str) -> None:
        self._cache.storage.delete(self.entries.pop(path).path)

    def tidy(self) -> None:
        """Delete the marks of manifests that are gone."""
        for path in self._files:
            is_mark = path.endswith(manifests.USED) and path.removesuffix(manifests.USED) not in self.entries
            if is_mark or (path.endswith(manifests.LAST) and not self.entries):
                self._cache.storage.delete(path)


def trim(cache: Cache, most_bytes: int, in_use: Container[str] = ()) -> Upkeep:
    """Drop the least recently used results until the cache is no larger than `most_bytes`, but for the keys in use."""
    (traces, objects), jobs = _listing(cache), _Manifests(cache)
    size = before = sum(entry.size for entry in [*traces.values(), *objects.values(), *jobs.entries.values()])
    dropped = 0
    if size > most_bytes:
        for path, listed in jobs.traces().items():
            for key in listed.keys() & traces.keys():
                traces[key] = replace(traces[key], time=max(traces[key].time, jobs.entries[path].time))
        read = zip(traces.values(), cache.map(cache.trace, list(traces)), strict=True)
        held_by = {entry.path: trace.paths for entry, trace in read if trace}
        users = Counter(path for paths in held_by.values() for path in paths)
        # While a build goes on, an object with no trace may be about to get one.
        unused = [] if in_use else [entry for path, entry in objects.items() if path not in users]
        idle = [entry for key, entry in traces.items() if key not in in_use]
        # A manifest is no newer than its traces and comes before them, so none is left that lists one that is gone.
        for entry in sorted([*jobs.entries.values(), *idle, *unused], key=lambda entry: entry.time):
            if size <= most_bytes:
                break
            size -= entry.size
            if entry.path in jobs.entries:
                jobs.drop(entry.path)
                continue
            cache.storage.delete(entry.path)
            dropped += entry.path not in objects
            for path in held_by.get(entry.path, ()):
                users[path] -= 1
                if not users[path] and path in objects:
                    cache.storage.delete(path)
                    size -= objects[path].size
        jobs.tidy()
    return Upkeep(len(traces) - dropped, size, dropped, before - size)


def keep_under(cache: Cache, most_bytes: int, added: int) -> None:
    """Trim after a build. Listing a cache of many results takes longer than an edit, so its size is tallied instead."""
    note = ("cache size", cache.storage.location)
    size, listed_at, entries = recall(note) or (0, 0, 0)
    is_large = entries >= MANY_ENTRIES
    if is_large and size + added <= most_bytes and 0 <= time.time() - listed_at < TALLY_SECONDS:
        remember(note, [size + added, listed_at, entries])
        return
    is_full = is_large and size + added > most_bytes
    left = trim(cache, int(most_bytes * FULL_SHARE) if is_full else most_bytes)
    remember(note, [left.size, time.time(), left.entries])


def verify(cache: Cache) -> Upkeep:
    """Read everything, and drop each result that is damaged or incomplete."""
    traces, objects = _listing(cache)
    before = sum(entry.size for entry in [*traces.values(), *objects.values()])
    for path in list(objects):
        if sha256(cache.storage.read(path) or b"") not in path:
            cache.storage.delete(objects.pop(path).path)
    count = len(traces)
    read = dict(zip(traces, cache.map(cache.trace, list(traces)), strict=True))
    for key, trace in read.items():
        if trace is None or not trace.paths <= objects.keys():
            cache.storage.delete(traces.pop(key).path)
    jobs = _Manifests(cache)
    for path, listed in jobs.traces().items():
        if not listed or any(key not in traces or not trace.paths <= objects.keys() for key, trace in listed.items()):
            jobs.drop(path)
    jobs.tidy()
    size = sum(entry.size for entry in [*traces.values(), *objects.values()])
    return Upkeep(len(traces), size, count - len(traces), before - size)
