"""Runs one task, in whichever thread, process or machine the scheduler chose."""

import functools
import sys
import time
import traceback

from pipeline.errors import BuildError, InputError
from pipeline.graph.keys import cache_key
from pipeline.graph.results import Result, Run, find_cached, traces_of
from pipeline.graph.tasks import Task
from pipeline.run.reader import LostInput, Reader
from pipeline.store import memory
from pipeline.store.backends import StorageError

_client_folders: list[str] = []


def probe_path(run: Run) -> str:
    return f"probes/{run.id}"


def run_task(run: Run, task: Task, inputs: tuple[Result, ...]) -> Result:
    """The task's result, given those of its inputs. A failure is returned, so that the rest of the graph goes on."""
    if any(result.status in ("lost", "waiting") for result in inputs):
        return Result(task, inputs, "waiting")
    if any(result.trace is None for result in inputs):
        return Result(task, inputs, "skipped")
    if task.fault:
        return Result(task, inputs, "failed", error=BuildError(task.fault))
    reader, started = Reader(run), time.perf_counter()
    try:
        if run.remote:
            _join_run(run)
        with memory.lock_for(cache_key(task, traces_of(inputs))):
            if cached := find_cached(run, task, inputs):
                return cached
            trace, _ = reader.make(task, inputs)
        return Result(task, inputs, "ran", trace, reader.seconds, repaired=reader.repaired, added=reader.added)
    except LostInput:
        return Result(task, inputs, "lost")
    except (Exception, SystemExit) as error:
        seconds = time.perf_counter() - started
        return Result(task, inputs, "failed", None, seconds, as_failure(task, error), reader.repaired)


def run_with_ancestry(run: Run, task: Task, inputs: tuple[Result, ...]) -> Result:
    """Where all that is upstream is known, so that whatever the cache has lost can be made again."""
    result = run_task(run, task, inputs)
    if result.status == "lost":
        error = BuildError(f"{task.name} reads a tile that no stage has made. Run verify, and build again.")
        return Result(task, inputs, "failed", error=error)
    return result


def as_failure(task: Task, error: BaseException) -> BuildError:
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
