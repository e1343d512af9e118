"""Runs one task, in whichever thread, process or machine the scheduler chose."""

import annotationlib
import functools
import inspect
import json
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pipeline.code.loader import require_current
from pipeline.config.catalogue import given_by_engine, sources_for
from pipeline.config.parameters import call_arguments, input_annotation
from pipeline.declare import Item, files_read
from pipeline.errors import BuildError, InputError
from pipeline.graph.inputs import content_digest, fingerprint, routes_to
from pipeline.graph.own_paths import vouch_for
from pipeline.graph.results import Result, Run, cache_key, find_cached, input_folder, recipe_of
from pipeline.graph.tasks import Step, Task
from pipeline.paths import expand_user, is_safe
from pipeline.records import digest_of, sha256
from pipeline.store import memory
from pipeline.store.backends import StorageError
from pipeline.store.cache import Trace, pack, trace_path

_importing = threading.Lock()
_client_folders: list[str] = []


def probe_path(run: Run) -> str:
    return f"probes/{run.id}"


def run_task(run: Run, task: Task, inputs: tuple[Result, ...]) -> Result:
    """The task's result, given those of its inputs. A failure is returned, so that the rest of the graph goes on."""
    if any(result.trace is None for result in inputs):
        return Result(task, inputs, "skipped")
    if task.fault:
        return Result(task, inputs, "failed", error=BuildError(task.fault))
    reader, started = Reader(run), time.perf_counter()
    try:
        if run.remote:
            _join_run(run)
        with memory.lock_for(cache_key(task, inputs)):
            if cached := find_cached(run, task, inputs):
                return cached
            trace, _ = reader.make(task, inputs)
        return Result(task, inputs, "ran", trace, reader.seconds, repaired=reader.repaired)
    except (Exception, SystemExit) as error:
        seconds = time.perf_counter() - started
        return Result(task, inputs, "failed", None, seconds, _as_failure(task, error), reader.repaired)


def _as_failure(task: Task, error: BaseException) -> BuildError:
    if isinstance(error, BuildError):
        kind = InputError if isinstance(error, InputError) else BuildError  # a stage's own kinds may not pickle
        return kind(str(error), error.files)
    if isinstance(error, MemoryError):
        return BuildError(f"{task.name} ran out of memory.")
    return BuildError(f"{task.name} raised an error:\n{''.join(traceback.format_exception(error)).rstrip()}")


@functools.lru_cache(maxsize=8)
def _join_run(run: Run) -> None:
    """On a worker: make sure of the cache, and let plug-ins be found in the client's folder if it is in sight."""
    if run.cache.storage.read(probe_path(run)) is None:
        raise StorageError(
            f"A worker cannot see the cache {run.cache_location}. Set cache to a shared folder or URL that all reach."
        )
    for folder in _client_folders:
        sys.path.remove(folder)
    _client_folders[:] = [run.folder]
    sys.path.append(run.folder)


class Reader:
    """Reads results from the cache, and makes again any that it finds lost or damaged."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.repaired: dict[str, float] = {}
        self.seconds = 0.0

    def files(self, result: Result) -> dict[str, bytes]:
        with memory.lock_for(result.stored.key):
            files = self.run.cache.files(result.stored)
            return self.repair(result) if files is None else files

    def value(self, result: Result) -> Any:
        """The result as its stage returned it."""
        return self.files(result) if result.task.step.stage.target else self._frozen(result).thaw()

    def _frozen(self, result: Result) -> Any:
        datasets = _datasets()
        with memory.lock_for(result.stored.key):
            frozen = memory.get(result.stored.blob)
            if frozen is None:
                try:
                    frozen = datasets.from_zarr(self.files(result))
                except KeyError, TypeError, ValueError, RuntimeError:
                    frozen = datasets.from_zarr(self.repair(result))
                memory.keep(result.stored.blob, frozen)
        return frozen

    def repair(self, result: Result) -> dict[str, bytes]:
        self.run.cache.storage.delete(trace_path(result.stored.key))
        trace, files = self.make(result.task, result.inputs)
        if (trace.content, trace.files) != (result.stored.content, result.stored.files):
            raise BuildError(
                f"{result.task.name} gave another result than the cache had recorded for the same inputs. "
                "A stage must be pure and seeded. The entry is replaced: build again."
            )
        self.repaired[result.task.id] = self.seconds
        return files

    def make(self, task: Task, inputs: Sequence[Result]) -> tuple[Trace, dict[str, bytes]]:
        """Run the stage and store what it returns."""
        step = task.step
        datasets = _datasets()
        function = self._load(step)
        held = [self._frozen(each) for each in inputs if not each.task.step.stage.target]
        arguments = self._arguments(task, function, inputs)
        started = time.perf_counter()
        value, further_inputs = self._call(task, function, arguments)
        del held, arguments
        try:
            items = None if step.stage.target else _items_in(value)
            frozen = None if step.stage.target else datasets.freeze(_require_dataset(value))
            files = datasets.to_zarr(frozen) if frozen else _require_files(value)
        except BuildError as error:
            raise BuildError(f"{step.stage} cannot be stored: {error}") from None
        attrs = json.loads(frozen.attrs) if frozen else {}
        figures, notes = attrs.get("figures"), attrs.get("notes")
        digests = {path: sha256(data) for path, data in sorted(files.items())}
        packed = pack(files)
        trace = Trace(
            key=cache_key(task, inputs),
            content=frozen.digest() if frozen else digest_of(digests),
            blob=sha256(packed),
            size=len(packed),
            files=digests,
            figures=figures if isinstance(figures, dict) else {},
            notes=[str(note) for note in notes] if isinstance(notes, list) else [],
            further_inputs=further_inputs,
            items=items,
        )
        vouch_for(step.stage, trace)
        self.run.cache.put(trace, recipe_of(task, inputs), packed)
        if frozen:
            memory.keep(trace.blob, frozen)
        self.seconds = time.perf_counter() - started
        return trace, dict(sorted(files.items()))

    def _load(self, step: Step) -> Callable[..., Any]:
        sources = sources_for(self.run.id, step.plugins)
        self._require_same_code(step)
        with _importing:
            return step.stage.load(sources)

    def _require_same_code(self, step: Step) -> None:
        code = step.stage.code(sources_for(self.run.id, step.plugins))
        if differing := [label for label in step.code | code if step.code.get(label) != code.get(label)]:
            names = ", ".join(differing[:5])
            if self.run.remote:
                raise BuildError(f"A worker has other code than the client: {names}. Install the same on both.")
            raise BuildError(f"{names} changed during the build. Build again.")

    def _arguments(self, task: Task, function: Callable[..., Any], inputs: Sequence[Result]) -> list[Any]:
        from pipeline.store.codec import as_annotated

        arguments: dict[str, Any] = {parameter: {} for parameter in task.step.stage.inputs}
        for edge, result in zip(task.edges, inputs, strict=True):
            *outer, last = [edge.parameter, *(part for part in (edge.member, edge.key) if part is not None)]
            place = arguments
            for part in outer:
                place = place.setdefault(part, {})
            place[last] = self.value(result)
        return [as_annotated(input_annotation(function, name), value) for name, value in arguments.items()]

    def _call(
        self, task: Task, function: Callable[..., Any], arguments: list[Any]
    ) -> tuple[Any, dict[str, str | None]]:
        step = task.step
        folder = Path() if str(Path.cwd()) == self.run.folder else Path(self.run.folder)
        keywords = call_arguments(function, step.values, folder, given_by_engine(function))
        keywords |= _item_arguments(task, function)
        start = input_folder(self.run, task)
        further: dict[str, str | None] = {}

        def note(path: str) -> None:
            seen = content_digest(folder / path)
            for route in routes_to(path, Path(self.run.folder), start):
                further.setdefault(route, seen)

        def require_same_files() -> None:
            changed = [path for path, seen in further.items() if content_digest(start / path) != seen]
            for key, path, sidecars, seen in step.files:
                changed += [path] if fingerprint(key, folder / expand_user(path), sidecars) != seen else []
            if changed:
                raise BuildError(
                    f"{changed[0]} changed during the build, or is not the same for a worker. Build again."
                )

        token = files_read.set(note)
        try:
            value = function(*arguments, **keywords)
        finally:
            files_read.reset(token)
        # Nothing is stored under a key whose files or code were replaced while the stage ran.
        require_same_files()
        require_current(sources_for(self.run.id, step.plugins), step.stage.module)
        if step.stage.assets:
            self._require_same_code(step)
        return value, further


def _datasets() -> Any:
    with _importing:  # these libraries import each other, which goes wrong when two threads begin at once
        from pipeline.store import datasets

    return datasets


def _item_arguments(task: Task, function: Callable[..., Any]) -> dict[str, Any]:
    from pipeline.store.codec import from_text

    taken = inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters
    given = {name: task.key for name in given_by_engine(function) if name in taken}
    if "item" in given:
        given["item"] = task.item and from_text(input_annotation(function, "item"), task.item)
    return given


def _items_in(value: Any) -> list[list[Any]] | None:
    from pipeline.store.codec import item_row

    items = getattr(value, "items", value)
    is_listing = isinstance(items, list | tuple) and all(isinstance(each, Item) for each in items)
    return list(map(item_row, items)) if is_listing else None


def _require_dataset(value: Any) -> Any:
    import xarray as xr

    from pipeline.store.codec import Listing, is_record, to_dataset

    if isinstance(value, list | tuple) and all(isinstance(each, Item) for each in value):
        value = Listing(tuple(value))
    if is_record(type(value)):
        return to_dataset(value)
    if not isinstance(value, xr.Dataset):
        raise BuildError(f"it returned a {type(value).__name__}, not an xarray.Dataset. For files, give it a target.")
    return value


def _require_files(value: Any) -> dict[str, bytes]:
    if not isinstance(value, dict) or not all(isinstance(data, bytes) for data in value.values()):
        raise BuildError("a stage with a target must return a dict of bytes by path.")
    for path in value:
        if not is_safe(path):
            raise BuildError(f"{path!r} is not a plain path under out.")
    return value
