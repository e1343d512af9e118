"""worldbake's own stage functions as a plain table, for other build tools to call."""

import importlib
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pipeline import Item
from pipeline.config.catalogue import given_by_engine
from pipeline.config.parameters import call_arguments, input_annotation, read_values
from pipeline.graph.items import needed_first

TABLE = Path("stage_table.json")


class Made(NamedTuple):
    value: Any
    items: Any


def write_table(folder: Path) -> None:
    """The default targets' stages, upstream first, each with all the config keys that reach it."""
    from pipeline import configure
    from pipeline.config.jobs import Request
    from pipeline.graph.plan import make_plan

    graph = make_plan(Request()).jobs[0].graph
    stages: dict[str, Any] = {}
    for name, step in graph.steps.items():
        stage, needs = step.stage, graph.upstream_of(name)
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
            "needs": needs,
            "bindings": stage.bindings,
            "keys": sorted({key for key, _ in stage.bindings}.union(*(stages[each]["keys"] for each in needs))),
            "is_output": name in graph.targets,
        }
    (folder / TABLE).write_text(json.dumps({"stages": stages, "config": configure("seed=-1")}))


def read_table() -> dict[str, Any]:
    return json.loads(TABLE.read_text())


def call(stage: dict[str, Any], config: Any, result_of: Callable[[str], Any]) -> dict[Any, Made]:
    """The stage's results by key, which is None unless it runs over items. All its items are one step."""
    from pipeline.store.codec import as_annotated

    function = getattr(importlib.import_module(stage["module"]), stage["attribute"])
    given = [name for name in given_by_engine(function) if name in inspect.signature(function).parameters]
    keywords = call_arguments(function, read_values(stage["bindings"], config), given=tuple(given))
    items = result_of(stage["over"])[None].items if stage["over"] else [Item(None)]
    made: dict[Any, Made] = {}
    for item in needed_first(stage["name"], items):
        inputs: dict[str, Any] = {parameter: {} for parameter in stage["parameters"]}
        for parameter, member, over in stage["edges"]:
            source = member or parameter
            results = made if source == stage["name"] else result_of(source)
            value: Any
            if source in item.needs or source == stage["name"]:
                value = {key: results[key].value for key in item.needs.get(source, ()) if key in results}
            elif over and over != stage["over"]:
                value = {key: each.value for key, each in results.items()}
            else:
                value = results[item.key if over else None].value
            inputs[parameter] = inputs[parameter] | {member: value} if member else value
        arguments = [as_annotated(input_annotation(function, name), value) for name, value in inputs.items()]
        own = {name: item.key if name == "key" else item.value for name in given}
        made[item.key] = _kept(function(*arguments, **keywords, **own), stage)
    return made


def _kept(result: Any, stage: dict[str, Any]) -> Made:
    """In plain arrays, and read-only, as the kernels were compiled for."""
    import numpy as np

    from pipeline.store.codec import Listing, to_frozen

    if stage["target"]:
        return Made(result, ())
    frozen = to_frozen(Listing(()) if isinstance(result, list) else result)
    variables = {name: replace(each, values=np.asarray(each.values)) for name, each in frozen.variables.items()}
    return Made(
        replace(frozen, variables=variables),
        result if isinstance(result, list) else () if isinstance(result, Mapping) else getattr(result, "items", ()),
    )


def write_output(out: Path, name: str, results: dict[Any, Made]) -> None:
    for result, _ in results.values():
        if isinstance(result, dict):
            for path, data in result.items():
                (out / path).parent.mkdir(parents=True, exist_ok=True)
                (out / path).write_bytes(data)
        else:
            result.thaw().to_zarr(out / "world.zarr", group=name, mode="w", consolidated=False)
