"""worldbake's own stage functions as a plain table, for other build tools to call."""

import importlib
import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pipeline import Item
from pipeline.config.catalogue import given_by_engine
from pipeline.config.parameters import call_arguments, input_annotation, lookup, read_values
from pipeline.graph.items import needed_first
from pipeline.records import digest_of, sha256

TABLE = Path("stage_table.json")

type Stage = dict[str, Any]
type Inputs = dict[str, Any]  # by parameter, and then by member and by key where there are such


class Made(NamedTuple):
    value: Any
    items: Any
    tiled: Sequence[str] = ()  # the variables that are published by tile


def write_table(folder: Path, overrides: Sequence[str]) -> None:
    """A sweep's stages, upstream first, and each job's config. Jobs of one `group` differ in no stage but `varies`."""
    from pipeline.config.jobs import Request, job_configs
    from pipeline.graph.plan import make_plan

    request = Request(overrides, sweep=True)
    plan = make_plan(request)
    graph, jobs = plan.jobs[0].graph, []
    for job, planned in zip(job_configs(request), plan.jobs, strict=True):
        for hook in job.catalogue.hooks["on_plan"]:
            hook(job.config, folder, planned.recipe)
        jobs.append({"group": job.axes["seed"], "config": job.config})
    peers = [job["config"] for job in jobs if job["group"] == jobs[0]["group"]]
    stages: dict[str, Stage] = {}
    for name, step in graph.steps.items():
        stage, needs = step.stage, graph.upstream_of(name)
        differs = any(len({repr(lookup(config, key)) for config in peers}) > 1 for key, _ in stage.bindings)
        stages[name] = {
            "name": name,
            "module": stage.module,
            "attribute": stage.attribute,
            "parameters": stage.inputs,
            "edges": [
                (parameter, member, graph.steps[member or parameter].stage.over)
                for parameter, member in graph.sources[name]
            ],
            "over": stage.over,
            "target": stage.target,
            "bindings": stage.bindings,
            "varies": differs or any(stages[each]["varies"] for each in needs),
            "is_output": name in graph.targets,
        }
    (folder / TABLE).write_text(json.dumps({"stages": stages, "jobs": jobs}))


def read_table() -> dict[str, Any]:
    return json.loads(TABLE.read_text())


def tasks_of(
    stage: Stage, results: Mapping[str, dict[Any, Any]], read: Callable[[Any], Made]
) -> Iterator[tuple[Item[Any], Inputs]]:
    """Each item with those of the results that it takes. The caller adds its result before asking for the next."""
    listed = [item for each in results[stage["over"]].values() for item in read(each).items] if stage["over"] else None
    items: list[Any] = [Item(None)] if listed is None else list(needed_first(stage["name"], listed))
    for item in items:
        inputs: Inputs = {parameter: {} for parameter in stage["parameters"]}
        for parameter, member, over in stage["edges"]:
            source = member or parameter
            if member and member not in item.needs.get(parameter, [member]):
                continue
            if source in item.needs or source == stage["name"]:
                taken = {key: results[source][key] for key in item.needs.get(source, ()) if key in results[source]}
            else:
                taken = (
                    results[source] if over and over != stage["over"] else results[source][item.key if over else None]
                )
            if member and taken != {}:
                inputs[parameter][member] = taken
            elif not member:
                inputs[parameter] = taken
        yield item, inputs


def each_input(inputs: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(inputs, dict):
        return {name: each_input(each, function) for name, each in inputs.items()}
    return function(inputs)


def values_read(stage: Stage, config: Any) -> str:
    return digest_of([lookup(config, key) for key, _ in stage["bindings"]])


def call(stage: Stage, config: Any, item: Item[Any], inputs: Inputs, read: Callable[[Any], Made]) -> Made:
    from pipeline.store.codec import as_annotated

    function = getattr(importlib.import_module(stage["module"]), stage["attribute"])
    given = [name for name in given_by_engine(function) if name in inspect.signature(function).parameters]
    keywords = call_arguments(function, read_values(stage["bindings"], config), given=tuple(given))
    values = each_input(inputs, lambda each: read(each).value)
    arguments = [as_annotated(input_annotation(function, name), value) for name, value in values.items()]
    own = {name: item.key if name == "key" else _as_given(function, item.value) for name in given}
    return _kept(function(*arguments, **keywords, **own), stage)


def _as_given(function: Callable[..., Any], packed: Any) -> Any:
    from pipeline.store.packing import from_text

    text, pieces = packed
    return from_text(input_annotation(function, "item"), text, pieces.__getitem__)


def _kept(result: Any, stage: Stage) -> Made:
    """In plain arrays, and read-only, as the kernels were compiled for."""
    import numpy as np

    from pipeline import Tiled
    from pipeline.store.codec import Listing, to_frozen

    if stage["target"]:
        return Made(result, ())
    frozen = to_frozen(Listing(()) if isinstance(result, list) else result)
    variables = {name: replace(each, values=np.asarray(each.values)) for name, each in frozen.variables.items()}
    items = result if isinstance(result, list) else () if isinstance(result, Mapping) else getattr(result, "items", ())
    return Made(
        replace(frozen, variables=variables),
        [replace(item, value=_packed(item.value)) for item in items],
        [name for name, each in frozen.variables.items() if isinstance(each.values, Tiled)],
    )


def _packed(value: Any) -> tuple[str, dict[str, bytes]]:
    """An item's value, as text that stands for all of it, and the bytes that the text names."""
    from pipeline.store.packing import to_text

    pieces: dict[str, bytes] = {}
    return to_text(value, _keeping_in(pieces)), pieces


def _keeping_in(pieces: dict[str, bytes]) -> Callable[[bytes], str]:
    def put(data: bytes) -> str:
        pieces[digest := sha256(data)] = data
        return digest

    return put


def write_output(out: Path, name: str, made: Made) -> None:
    """With worldbake's own zarr writer, which is quicker than xarray's and gives the same bytes for all."""
    from pipeline import Tiled
    from pipeline.store.datasets import to_zarr

    files = made.value
    if not isinstance(files, dict):
        tiles: dict[str, bytes] = {}
        tiled = {each: replace(v := files.variables[each], values=Tiled.of(v.values)) for each in made.tiled}
        frozen = replace(files, variables=files.variables | tiled).stored(_keeping_in(tiles))
        files = to_zarr(frozen) | {path: tiles[digest] for path, digest in frozen.tiles.items()}
        out = out / "world.zarr" / name
    for path, data in files.items():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_bytes(data)
