"""The cache key of a task, and the recipe that names its parts."""

import json
from collections.abc import Sequence
from typing import Any

from pipeline.graph.items import counted, labelled
from pipeline.graph.tasks import Task
from pipeline.records import digest_of
from pipeline.store.cache import Trace

MOST_SHOWN = 2000  # characters of an item's value that a recipe keeps, to say which part of it has changed


def cache_key(task: Task, inputs: Sequence[Trace]) -> str:
    """Code, config, the item's own value and the content of the inputs. The item's lister does not count."""
    edges = [(e.parameter, e.member, e.key, each.content) for e, each in zip(task.edges, inputs, strict=True)]
    return digest_of(task.step.digest, task.key, counted(task.item), edges)


def recipe_of(task: Task, inputs: Sequence[Trace | None]) -> dict[str, Any]:
    """The parts of a cache key, by name. An input that is not built yet has no digest."""
    step = task.step
    return {
        "function": str(step.stage),
        "when": step.stage.when,
        "values": {key: value for (key, _), value in zip(step.stage.bindings, step.counted, strict=True)},
        "item": (item := counted(task.item)) and _item_recipe(item),
        "code": {label: digest[:16] for label, digest in step.code.items()},
        "inputs": {
            labelled(edge.member or edge.parameter, edge.key): each and each.content[:16]
            for edge, each in zip(task.edges, inputs, strict=True)
        },
    }


def _item_recipe(item: str) -> dict[str, Any]:
    return {"digest": digest_of(item)[:16], "value": json.loads(item)[0] if len(item) <= MOST_SHOWN else None}
