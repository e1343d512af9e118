"""What became of a task, and the cache key under which it is found."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pipeline.errors import BuildError
from pipeline.graph.inputs import content_digest
from pipeline.graph.items import labelled
from pipeline.graph.own_paths import keeps_to_its_paths
from pipeline.graph.tasks import Task
from pipeline.paths import expand_user
from pipeline.records import digest_of
from pipeline.store.cache import Cache, Trace


@dataclass(frozen=True)
class Run:
    """What every task of one build needs to know, wherever it runs."""

    id: str
    cache_location: str
    folder: str  # the client's working folder
    remote: bool = False

    @property
    def cache(self) -> Cache:
        return _open_cache(self.cache_location)


_open_cache = functools.lru_cache(maxsize=8)(Cache)


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    """It holds no arrays, but all that is needed to make them again if the cache turns out to have lost them."""

    task: Task
    inputs: tuple[Result, ...]
    status: Literal["ran", "cached", "failed", "skipped"]
    trace: Trace | None = None
    seconds: float = 0.0
    error: BuildError | None = None
    repaired: dict[str, float] = field(default_factory=dict)  # seconds by task id, of lost inputs that it made again

    @property
    def stored(self) -> Trace:
        assert self.trace is not None
        return self.trace


def cache_key(task: Task, inputs: Sequence[Result]) -> str:
    edges = [(e.parameter, e.member, e.key, each.stored.content) for e, each in zip(task.edges, inputs, strict=True)]
    return digest_of(task.step.digest, task.key, task.item, edges)


def recipe_of(task: Task, inputs: Sequence[Result | None]) -> dict[str, Any]:
    """The parts of a cache key, by name. An input that is not built yet has no digest."""
    step = task.step
    names = [labelled(edge.member or edge.parameter, edge.key) for edge in task.edges]
    return {
        "function": str(step.stage),
        "when": step.stage.when,
        "values": {key: value for (key, _), value in zip(step.stage.bindings, step.counted, strict=True)},
        "item": task.item and digest_of(task.item)[:16],
        "code": {label: digest[:16] for label, digest in step.code.items()},
        "inputs": {
            name: each.trace.content[:16] if each and each.trace else None
            for name, each in zip(names, inputs, strict=True)
        },
    }


def input_folder(run: Run, task: Task) -> Path:
    """Further inputs are recorded from here, so that an entry holds for a copy of the project elsewhere."""
    files = task.step.files
    return (Path(run.folder) / expand_user(files[0][1])).parent if files else Path(run.folder)


def look_up(run: Run, task: Task, known: Mapping[str, Result], mark_used: bool = True) -> Result | None:
    """The task's result, if it can be had from the known ones without running anything."""
    inputs = [result for edge in task.edges if (result := known.get(edge.task)) and result.trace]
    return find_cached(run, task, inputs, mark_used) if len(inputs) == len(task.edges) and not task.fault else None


def find_cached(run: Run, task: Task, inputs: Sequence[Result], mark_used: bool = True) -> Result | None:
    key = cache_key(task, inputs)
    trace = run.cache.trace(key)
    if trace is None or not keeps_to_its_paths(task.step.stage, trace):
        return None
    if any(content_digest(input_folder(run, task) / path) != seen for path, seen in trace.further_inputs.items()):
        return None
    if mark_used:
        run.cache.mark_used(key)
    return Result(task, tuple(inputs), "cached", trace)
