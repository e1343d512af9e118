"""What became of a task, and finding that in the cache."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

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
    traces: dict[str, Trace] = field(default_factory=dict, compare=False, repr=False)  # likewise, fetched ahead by key

    @property
    def cache(self) -> Cache:
        return _open_cache(self.cache_location)

    def note_tiles(self, result: Result) -> None:
        """Results come upstream first, so the first to hold a tile is one that can make it again."""
        for digest in result.trace.pieces if result.trace else ():
            self.tile_makers.setdefault(digest, result)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.id, self.cache_location, self.folder, self.remote)


_open_cache = functools.lru_cache(maxsize=8)(Cache)

type Status = Literal["ran", "cached", "failed", "skipped", "lost", "waiting"]


class Outcome(NamedTuple):
    """What another process says of a task. The trace is left to the cache."""

    status: Status
    seconds: float
    error: BuildError | None
    repaired: dict[str, float]


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    """It holds no arrays, but all that is needed to make them again if the cache turns out to have lost them.

    Between processes it travels without its `inputs`. A worker that then misses something gives the task back as
    "lost", and those that needed it as "waiting". Neither status goes further than the builder.
    """

    task: Task
    inputs: tuple[Result, ...] | None
    status: Status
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


def look_up(
    run: Run, task: Task, known: Mapping[str, Result], mark_used: bool = True, told: Mapping[str, Outcome] | None = None
) -> Result | None:
    """The task's result, if it can be had from the known ones and what others have `told`, without running anything."""
    inputs = [result for edge in task.edges if (result := known.get(edge.task))]
    if len(inputs) < len(task.edges):
        return None
    outcome = told.get(task.id) if told else None
    if outcome and outcome.status != "ran":
        return Result(task, tuple(inputs), **outcome._asdict())
    cached = None if task.fault or not all(each.trace for each in inputs) else find_cached(run, task, inputs, mark_used)
    return replace(cached, **outcome._asdict()) if cached and outcome else cached


def find_cached(run: Run, task: Task, inputs: Sequence[Result], mark_used: bool = True) -> Result | None:
    key = cache_key(task, traces_of(inputs))
    if not (_holds(run, task, trace := run.traces.get(key)) or _holds(run, task, trace := run.cache.trace(key))):
        return None
    if mark_used:
        run.cache.mark_used(key)
    return Result(task, tuple(inputs), "cached", trace)


def _holds(run: Run, task: Task, trace: Trace | None) -> bool:
    if trace is None or not keeps_to_its_paths(task.step.stage, trace):
        return False
    further = trace.further_inputs.items()
    return all(content_digest(input_folder(run, task) / path, run.id) == seen for path, seen in further)
