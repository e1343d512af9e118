"""Reads results from the cache, and makes those that are not there: new ones, and any found lost or damaged."""

import json
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.declare import pieces
from pipeline.errors import BuildError
from pipeline.graph.keys import cache_key, recipe_of
from pipeline.graph.own_paths import vouch_for
from pipeline.graph.results import Result, Run, traces_of
from pipeline.graph.tasks import Task
from pipeline.paths import is_safe
from pipeline.records import digest_of, sha256
from pipeline.run import call
from pipeline.store import manifests, memory
from pipeline.store.cache import LARGE_FILE, Trace, pack, trace_path

if TYPE_CHECKING:
    from pipeline.store.datasets import Frozen


class LostInput(BaseException):  # not an Exception, which the stage that was reading a tile might catch
    """The cache has lost something, and only the client knows how to make it again."""


class _Made(NamedTuple):
    trace: Trace
    files: dict[str, bytes]
    packed: bytes
    started: float


class Reader:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.repaired: dict[str, float] = {}
        self.seconds = 0.0
        self.added = 0

    def files(self, result: Result) -> dict[str, bytes]:
        """All but the tiles."""
        large = {path: self.tile(digest) for path, digest in result.stored.large_files.items()}
        return dict(sorted((self.small_files(result) | large).items()))

    def small_files(self, result: Result) -> dict[str, bytes]:
        with memory.lock_for(result.stored.key):
            files = self.run.cache.files(result.stored)
            return self.repair(result) if files is None else files

    def tile(self, digest: str) -> bytes:
        if data := self.run.cache.tile(digest):
            return data
        if digest not in self.run.tile_makers:
            raise LostInput
        maker = self.run.tile_makers[digest]
        with memory.lock_for(maker.stored.key):
            return self.run.cache.tile(digest) or self.repair(maker, digest)[digest]

    def value(self, result: Result, annotation: Any = None) -> Any:
        """The stage's files, or its dataset, or the dataclass asked for."""
        read = self._read(result)
        if isinstance(read, dict):
            return read
        from pipeline.store.codec import as_annotated

        return as_annotated(annotation, read, self.tile)

    def _read(self, result: Result) -> dict[str, bytes] | Frozen:
        if result.task.step.stage.target:
            return self.files(result)
        with call.importing:
            from pipeline.store.datasets import from_zarr

        def decode() -> Frozen:
            try:
                return from_zarr(self.files(result), result.stored.tiles)
            except KeyError, TypeError, ValueError, RuntimeError:
                return from_zarr(self.repair(result), result.stored.tiles)

        return memory.shared(_name_in_memory(result.stored), decode)

    def repair(self, result: Result, tile: str | None = None) -> dict[str, bytes]:
        if result.inputs is None:
            raise LostInput
        self.run.cache.storage.delete(trace_path(result.stored.key))
        trace, files = self.make(result.task, result.inputs, tile)
        was = result.stored
        if (trace.content, trace.files, trace.tiles, trace.apart) != (was.content, was.files, was.tiles, was.apart):
            manifests.forget_all(self.run.cache)
            raise BuildError(
                f"{result.task.name} gave another result than the cache had recorded for the same inputs. "
                "A stage must be pure and seeded. The entry is replaced: build again."
            )
        self.repaired[result.task.id] = self.seconds
        return files

    def make(self, task: Task, inputs: Sequence[Result], tile: str | None = None) -> tuple[Trace, dict[str, bytes]]:
        """Run the stage and store what it returns. Gives its files, with the tile of this digest among them."""
        asked = {}

        def put_tile(data: bytes) -> str:
            digest = self.run.cache.put_tile(data)
            self.added += len(data)
            if digest == tile:
                asked[digest] = data
            return digest

        with call.importing:
            from pipeline.run.pieces import Pieces
        token = pieces.set((own := Pieces(self.run.cache, task.step)).results)
        try:
            made = self._run(task, inputs, put_tile)
        finally:
            pieces.reset(token)
        self.added += own.store()
        vouch_for(task.step.stage, made.trace)
        self.added += self.run.cache.put(made.trace, recipe_of(task, traces_of(inputs)), made.packed)
        self.seconds = time.perf_counter() - made.started
        return made.trace, made.files | asked

    def rehearse(self, task: Task, inputs: Sequence[Result]) -> Trace:
        """Run the stage, and store nothing."""
        return self._run(task, inputs, sha256).trace

    def _run(self, task: Task, inputs: Sequence[Result], put_tile: Callable[[bytes], str]) -> _Made:
        stage = task.step.stage
        with call.importing:
            from pipeline.store import codec, datasets
        function = call.load(self.run, task.step)
        arguments, keywords = call.arguments_of(task, function, list(map(self._read, inputs)), self.tile)
        started = time.perf_counter()
        value, further_inputs = call.call(self.run, task, function, arguments, keywords)
        del arguments, keywords
        apart: dict[str, None] = {}

        def put_apart(data: bytes) -> str:
            apart[digest := put_tile(data)] = None
            return digest

        try:
            items = None if stage.target else codec.item_rows(value, put_apart)
            frozen = None if stage.target else codec.to_frozen(value)
            files = datasets.to_zarr(frozen) if frozen else _require_files(value)
        except BuildError as error:
            raise BuildError(f"{stage} cannot be stored: {error}") from None
        frozen = frozen and frozen.stored(put_tile)
        attrs = json.loads(frozen.attrs) if frozen else {}
        figures = attrs.get("figures")
        notes, breaches = (
            [str(line) for line in told] if isinstance(told := attrs.get(name), list) else []
            for name in ("notes", "breaches")
        )
        digests = {
            path: put_apart(data) if stage.target and len(data) >= LARGE_FILE else sha256(data)
            for path, data in sorted(files.items())
        }
        packed = pack({path: data for path, data in files.items() if digests[path] not in apart})
        trace = Trace(
            key=cache_key(task, traces_of(inputs)),
            content=frozen.digest() if frozen else digest_of(digests),
            blob=sha256(packed),
            size=len(packed),
            files=digests,
            figures=figures if isinstance(figures, dict) else {},
            notes=notes,
            breaches=breaches,
            further_inputs=further_inputs,
            items=items,
            tiles=frozen.tiles if frozen else {},
            apart=list(apart),
        )
        if frozen:
            memory.keep(_name_in_memory(trace), frozen)
        return _Made(trace, dict(sorted(files.items())), packed, started)


def _name_in_memory(trace: Trace) -> str:
    """An object does not say which tiles go with it."""
    return f"{trace.blob}/{trace.content}"


def _require_files(value: Any) -> dict[str, bytes]:
    if not isinstance(value, dict) or not all(isinstance(data, bytes) for data in value.values()):
        raise BuildError("a stage with a target must return a dict of bytes by path.")
    for path in value:
        if not is_safe(path):
            raise BuildError(f"{path!r} is not a plain path under out.")
    return value
