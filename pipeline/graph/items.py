"""Work items as the planner sees them: plain JSON, kept in their lister's trace, so that it needs no numpy."""

import graphlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.errors import BuildError


@dataclass(frozen=True, slots=True)
class Listed:
    key: Any
    value: str | None = None  # as `codec.to_text` wrote it
    needs: dict[str, list[Any]] = field(default_factory=dict)


def counted(value: str | None) -> str | None:
    """As much of an item's value as its result depends on."""
    return value and value.partition("\n")[0]


def key_label(key: Any) -> str:
    return ",".join(map(key_label, key)) if isinstance(key, tuple) else str(key)


def labelled(name: str, key: Any) -> str:
    return name if key is None else f"{name}[{key_label(key)}]"


def as_key(key: Any) -> Any:
    """JSON has no tuples."""
    return tuple(map(as_key, key)) if isinstance(key, list) else key


def read_items(lister: str, rows: Iterable[Sequence[Any]]) -> list[Listed]:
    """Keys name tasks and folders, so no two may read alike."""
    items: dict[str, Listed] = {}
    for key, value, needs in rows:
        item = Listed(as_key(key), value, {name: list(map(as_key, keys)) for name, keys in needs.items()})
        if items.setdefault(key_label(item.key), item) is not item:
            raise BuildError(f"{lister} lists two items with the key {key_label(item.key)}.")
    return list(items.values())


def needed_first(stage: str, items: Sequence[Listed]) -> list[Listed]:
    """The items of a stage that takes its own results, each after those that it needs."""
    by_key = {item.key: item for item in items}
    earlier = {item.key: [key for key in item.needs.get(stage, ()) if key != item.key] for item in items}
    try:
        return [by_key[key] for key in graphlib.TopologicalSorter(earlier).static_order() if key in by_key]
    except graphlib.CycleError as error:
        cycle = " → ".join(labelled(stage, key) for key in reversed(error.args[1]))
        raise BuildError(f"Items need each other in a cycle: {cycle}.") from None
