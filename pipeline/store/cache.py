"""The content-addressed cache.

    objects/<sha256>.zip    a result: a zipped zarr group, or a stage's files. Its name proves its bytes.
    tiles/<sha256>          a chunk of a tiled array, a large file or a large item, left out so that results share it.
    traces/<cache key>      a sealed record of the object that a recipe gave, written after the object.
    manifests/              in a distant cache, each job's traces again: see `manifests`.

Every read is checked, so a build needs no lock, and damage or a race with `gc` costs only time.
"""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from pipeline.paths import is_safe
from pipeline.records import seal, sha256, unseal
from pipeline.store.layers import open_storage

FORMAT = 1
LARGE_FILE = 2**20  # bytes, from which zipping a file and hashing it twice costs more than one more request
DIGEST = re.compile(r"[0-9a-f]{64}")
_TILE_PLACE = re.compile(r"/c/[0-9]+/[0-9]+\Z")


@dataclass(frozen=True, slots=True)
class Trace:
    key: str
    content: str  # the digest of the decoded result, which goes into the keys downstream
    blob: str  # the digest of the stored object
    size: int
    files: dict[str, str]  # digest by path, of each file
    figures: dict[str, Any]
    notes: list[str]
    further_inputs: dict[str, str | None]  # digest by path, of files that the stage was seen to read
    items: list[list[Any]] | None = None  # the key, value and needs of each work item, if the stage lists any
    tiles: dict[str, str] = field(default_factory=dict)  # digest by path, of each chunk that is stored on its own
    breaches: list[str] = field(default_factory=list)
    apart: list[str] = field(default_factory=list)  # digests of the large files and items, which are stored as tiles

    @property
    def pieces(self) -> list[str]:
        """The digests of all that it keeps among the tiles."""
        return [*self.tiles.values(), *self.apart]

    @property
    def large_files(self) -> dict[str, str]:
        """Those of `files` that are not in the object."""
        return {path: digest for path, digest in self.files.items() if digest in self.apart}

    @property
    def paths(self) -> set[str]:
        """Where the result lies in the cache."""
        return {object_path(self.blob), *map(tile_path, self.pieces)}

    @property
    def parts(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def checked_trace(parts: Any) -> Trace | None:
    """The trace that a record holds, unless it is malformed or names a file that could not be a stage's."""
    try:
        trace = Trace(**parts)
        shaped = isinstance(trace.figures, dict) and isinstance(trace.further_inputs, dict)
        shaped = shaped and all(len(row) == 3 and isinstance(row[2], dict) for row in trace.items or ())
        named = all(map(DIGEST.fullmatch, [trace.key, trace.blob, *trace.pieces]))
        beside = {f"{_TILE_PLACE.sub('', path)}/zarr.json" for path in trace.tiles}
        placed = beside <= trace.files.keys() and all(map(_TILE_PLACE.search, trace.tiles))
        return trace if shaped and named and placed and all(map(is_safe, trace.files.keys())) else None
    except AttributeError, KeyError, TypeError:
        return None


def pack(files: Mapping[str, bytes]) -> bytes:
    import zipfile  # here, since a build with nothing to do opens no object

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])  # a bare ZipInfo has a fixed date
    return buffer.getvalue()


def trace_path(key: str) -> str:
    return f"traces/{key}"


def object_path(blob: str) -> str:
    return f"objects/{blob}.zip"


def tile_path(digest: str) -> str:
    return f"tiles/{digest}"


class Cache:
    def __init__(self, location: str) -> None:
        self.storage = open_storage(location)

    def trace(self, key: str) -> Trace | None:
        """The trace for this key, unless it is absent or damaged."""
        trace = checked_trace(self._record(key).get("trace"))
        return trace if trace and trace.key == key else None

    def recipe(self, key: str) -> dict[str, Any] | None:
        """What went into this key, to tell a user what has changed since."""
        try:
            return json.loads(self._record(key)["recipe"])
        except KeyError, TypeError, ValueError:
            return None

    def _record(self, key: str) -> dict[str, Any]:
        record = unseal(self.storage.read(trace_path(key))) if DIGEST.fullmatch(key) else None
        return record if isinstance(record, dict) and record.get("format") == FORMAT else {}

    def files(self, trace: Trace) -> dict[str, bytes] | None:
        """The object's files, or None if it is absent or damaged."""
        import zipfile

        data = self.storage.read(object_path(trace.blob))
        if data is None or sha256(data) != trace.blob:
            return None
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                stored = [member for member in archive.infolist() if member.compress_type == zipfile.ZIP_STORED]
                files = {member.filename: archive.read(member) for member in stored}
        except zipfile.BadZipFile:
            return None
        return files if files.keys() == trace.files.keys() - trace.large_files.keys() else None

    def put(self, trace: Trace, recipe: dict[str, Any], packed: bytes) -> int:
        """Returns the number of bytes stored."""
        self.storage.write(object_path(trace.blob), packed)
        # The recipe is most of the record and is seldom read. As text, it is quick to pass over.
        record = seal({"format": FORMAT, "trace": trace.parts, "recipe": json.dumps(recipe)})
        self.storage.write(trace_path(trace.key), record)
        return len(packed) + len(record)

    def tile(self, digest: str) -> bytes | None:
        """None if it is absent or damaged."""
        data = self.storage.read(tile_path(digest)) if DIGEST.fullmatch(digest) else None
        return data if data and sha256(data) == digest else None

    def put_tile(self, data: bytes) -> str:
        digest = sha256(data)
        self.storage.write(tile_path(digest), data)
        return digest

    def mark_used(self, key: str) -> None:
        """In a distant cache, a job's manifest is marked for all its traces."""
        (self.storage.own if self.storage.is_distant else self.storage).touch(trace_path(key))

    def map[T, R](self, function: Callable[[T], R], each: Sequence[T]) -> Iterator[R]:
        """For a function that reads the cache: several at once, where most of a read is waiting."""
        if len(each) < 2 or self.storage.requests_at_once < 2:
            return map(function, each)
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self.storage.requests_at_once) as threads:
            return iter(list(threads.map(function, each)))
