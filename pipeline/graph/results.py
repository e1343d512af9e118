"""What became of a task, and finding that in the cache."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pipeline.errors import BuildError
from pipeline.graph.inputs import content_digest
from pipeline.graph.keys import cache_key
from pipeline.graph.own_paths import keeps_to_its_paths
from pipeline.graph.tasks import Task
from pipeline.paths import expand_user
from pipeline.store.cache import Cache, Trace


@dataclass(frozen=True)
class Run:
    """What every task of one build needs to know, wherever it runs."""

    id: str
    cache_location: str
    folder: str  # the client's working folder
    remote: bool = False
    tile_makers: dict[str, Result] = field(default_factory=dict, compare=False, repr=False)  # on the client alone

    @property
    def cache(self) -> Cache:
        return _open_cache(self.cache_location)

    def note_tiles(self, result: Result) -> None:
        """Results come upstream first, so the first to hold a tile is one that can make it again."""
        for digest in result.trace.tiles.values() if result.trace else ():
            self.tile_makers.setdefault(digest, result)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.id, self.cache_location, self.folder, self.remote)


_open_cache = functools.lru_cache(maxsize=8)(Cache)


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    """It holds no arrays, but all that is needed to make them again if the cache turns out to have lost them.

    Between processes it travels without its `inputs`. A worker that then misses something gives the task back as
    "lost", and those that needed it as "waiting". Neither status goes further than the builder.
    """

    task: Task
    inputs: tuple[Result, ...] | None
    status: Literal["ran", "cached", "failed", "skipped", "lost", "waiting"]
    trace: Trace | None = None
    seconds: float = 0.0
    error: BuildError | None = None
    repaired: dict[str, float] = field(default_factory=dict)  # seconds by task id, of lost inputs that it made again
    added: int = 0  # bytes, at most, by which the cache grew

    @property
    def stored(self) -> Trace:
        assert self.trace is not None
        return self.trace

    def alone(self) -> Result:
        return replace(self, inputs=None)


def traces_of(results: Sequence[Result]) -> list[Trace]:
    return [result.stored for result in results]


def input_folder(run: Run, task: Task) -> Path:
    """Further inputs are recorded from here, so that an entry holds for a copy of the project elsewhere."""
    files = task.step.files
    return (Path(run.folder) / expand_user(files[0][1])).parent if files else Path(run.folder)


def look_up(run: Run, task: Task, known: Mapping[str, Result], mark_used: bool = True) -> Result | None:
    """The task's result, if it can be had from the known ones without running anything."""
    inputs = [result for edge in task.edges if (result := known.get(edge.task)) and result.trace]
    return find_cached(run, task, inputs, mark_used) if len(inputs) == len(task.edges) and not task.fault else None


def find_cached(run: Run, task: Task, inputs: Sequence[Result], mark_used: bool = True) -> Result | None:
    key = cache_key(task, traces_of(inputs))
    trace = run.cache.trace(key)
    if trace is None or not keeps_to_its_paths(task.step.stage, trace):
        return None
    if any(
        content_digest(input_folder(run, task) / path, run.id) != seen for path, seen in trace.further_inputs.items()
    ):
        return None
    if mark_used:
        run.cache.mark_used(key)
    return Result(task, tuple(inputs), "cached", trace)
