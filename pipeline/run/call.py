"""Calls a stage's function, and makes sure that what ran is what its cache key says."""

import annotationlib
import functools
import inspect
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pipeline.code.loader import require_current
from pipeline.config.catalogue import given_by_engine, sources_for
from pipeline.config.parameters import call_arguments, input_annotation
from pipeline.declare import files_read
from pipeline.errors import BuildError
from pipeline.graph.inputs import content_digest, fingerprint, routes_to
from pipeline.graph.results import Run, input_folder
from pipeline.graph.tasks import Step, Task
from pipeline.paths import expand_user
from pipeline.run.tuning import tune_libraries

importing = threading.RLock()  # libraries that import each other go wrong when two threads begin at once


def load(run: Run, step: Step) -> Callable[..., Any]:
    """Once a run, however many items the stage has."""
    with importing:
        loaded, name = _loaded_in(run.id), (step.digest, step.plugins)
        if name not in loaded:
            _require_same_code(run, step)
            loaded[name] = step.stage.load(sources_for(run.id, step.plugins))
            tune_libraries()
        return loaded[name]


@functools.lru_cache(maxsize=8)
def _loaded_in(run: str) -> dict[Any, Callable[..., Any]]:
    return {}


def _require_same_code(run: Run, step: Step) -> None:
    code = step.stage.code(sources_for(run.id, step.plugins))
    if differing := [label for label in step.code | code if step.code.get(label) != code.get(label)]:
        names = ", ".join(differing[:5])
        if run.remote:
            raise BuildError(f"A worker has other code than the client: {names}. Install the same on both.")
        raise BuildError(f"{names} changed during the build. Build again.")


@functools.lru_cache(maxsize=256)
def _annotations(function: Callable[..., Any]) -> dict[str, Any]:
    """Of the inputs, and of `key` and `item` if the function takes them from the engine."""
    parameters = inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters
    given = given_by_engine(function)
    names = [name for name, each in parameters.items() if each.kind is not each.KEYWORD_ONLY or name in given]
    return {name: input_annotation(function, name) for name in names}


def arguments_of(
    task: Task, function: Callable[..., Any], inputs: Sequence[Any], fetch: Callable[[str], bytes]
) -> tuple[list[Any], dict[str, Any]]:
    """The inputs and the item in the types that the function asks for. `inputs` has what was read for each edge."""
    from pipeline.store.codec import as_annotated
    from pipeline.store.packing import from_text

    nested: dict[str, Any] = {parameter: {} for parameter in task.step.stage.inputs}
    for edge, value in zip(task.edges, inputs, strict=True):
        *outer, last = [edge.parameter, *(part for part in (edge.member, edge.key) if part is not None)]
        place = nested
        for part in outer:
            place = place.setdefault(part, {})
        place[last] = value
    annotations = _annotations(function)
    keywords = {name: task.key for name in annotations if name not in nested and name in given_by_engine(function)}
    if "item" in keywords:
        keywords["item"] = task.item and from_text(annotations["item"], task.item, fetch)
    return [as_annotated(annotations[name], value, fetch) for name, value in nested.items()], keywords


def call(
    run: Run, task: Task, function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]
) -> tuple[Any, dict[str, str | None]]:
    """What the stage returns, and the digests of the further files that it read."""
    step = task.step
    folder = Path() if str(Path.cwd()) == run.folder else Path(run.folder)
    config = call_arguments(function, step.values, folder, given_by_engine(function))
    start = input_folder(run, task)
    further: dict[str, str | None] = {}

    def note(path: str) -> None:
        seen = content_digest(folder / path, run.id)
        for route in routes_to(path, Path(run.folder), start):
            further.setdefault(route, seen)

    token = files_read.set(note)
    try:
        value = function(*arguments, **config, **keywords)
    finally:
        files_read.reset(token)
    # Nothing is stored under a key whose files or code were replaced while the stage ran.
    changed = [path for path, seen in further.items() if content_digest(start / path, run.id) != seen]
    for key, path, sidecars, seen in step.files:
        changed += [path] if fingerprint(key, folder / expand_user(path), sidecars, run.id) != seen else []
    if changed:
        raise BuildError(f"{changed[0]} changed during the build, or is not the same for a worker. Build again.")
    require_current(sources_for(run.id, step.plugins), step.stage.module)
    if step.stage.assets:
        _require_same_code(run, step)
    return value, further
