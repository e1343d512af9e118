"""worldbake's own stage functions as a plain table, for other build tools to call."""

import importlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.config.parameters import call_arguments, read_values

TABLE = Path("stage_table.json")


def write_table(folder: Path) -> None:
    """The default targets' stages, upstream first, each with all the config keys that reach it."""
    from pipeline import configure
    from pipeline.config.jobs import Request
    from pipeline.graph.plan import make_plan

    plan = make_plan(Request())
    stages: dict[str, Any] = {}
    for task in plan.jobs[0].tasks:
        stage = task.step.stage
        needs = [edge.member or edge.parameter for edge in task.edges]
        stages[stage.name] = {
            "module": stage.module,
            "attribute": stage.attribute,
            "parameters": stage.inputs,
            "edges": [(edge.parameter, edge.member) for edge in task.edges],
            "needs": needs,
            "bindings": stage.bindings,
            "keys": sorted({key for key, _ in stage.bindings}.union(*(stages[name]["keys"] for name in needs))),
            "is_output": task in plan.jobs[0].outputs,
        }
    (folder / TABLE).write_text(json.dumps({"stages": stages, "config": configure("seed=-1")}))


def read_table() -> dict[str, Any]:
    return json.loads(TABLE.read_text())


def call(stage: dict[str, Any], config: Any, result_of: Callable[[str], Any]) -> Any:
    from pipeline.store import datasets

    function = getattr(importlib.import_module(stage["module"]), stage["attribute"])
    inputs: dict[str, Any] = {parameter: {} for parameter in stage["parameters"]}
    for parameter, member in stage["edges"]:
        value = result_of(member or parameter)
        # Read-only, as the kernels were compiled for.
        value = value if isinstance(value, dict) else datasets.freeze(value).thaw()
        inputs[parameter] = inputs[parameter] | {member: value} if member else value
    return function(*inputs.values(), **call_arguments(function, read_values(stage["bindings"], config)))


def write_output(out: Path, name: str, result: Any) -> None:
    if isinstance(result, dict):
        for path, data in result.items():
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(data)
    else:
        result.to_zarr(out / "world.zarr", group=name, mode="w", consolidated=False)
