"""The difference between two configs, which can be applied, kept as JSON, or given on the command line."""

import copy
from collections.abc import Mapping
from typing import Any

from pipeline.config.parameters import ABSENT, lookup
from pipeline.config.rebuild import as_typed

type Patch = dict[str, Any]
"""Values by dotted key, in order. Each takes the place of all that the key held, and `~key` deletes it."""


def difference(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Patch:
    """What makes `new` of `old`."""
    patch: Patch = {f"~{prefix}{name}": None for name in old if name not in new}
    for name, value in new.items():
        key, before = f"{prefix}{name}", old.get(name, ABSENT)
        if not (isinstance(before, dict) and isinstance(value, dict)):
            patch |= {} if before == value else {key: value}
        elif not prefix and _holds_entries(value) and [each for each in before | value if each in value] != list(value):
            patch[key] = value
        else:
            patch |= difference(before, value, f"{key}.")
    return patch


def _holds_entries(section: Mapping[str, Any]) -> bool:
    """Entries by id, whose order a stage can see. The order of a section's own keys means nothing."""
    return all(isinstance(each, dict) for each in section.values())


def patched(config: Mapping[str, Any], patch: Patch) -> dict[str, Any]:
    """A copy. A key whose section has gone is passed over, so that moving a deleted entry does not bring it back."""
    result = copy.deepcopy(dict(config))
    for key, value in patch.items():
        section, _, name = key.removeprefix("~").rpartition(".")
        if isinstance(holder := lookup(result, section) if section else result, dict):
            if key.startswith("~"):
                holder.pop(name, None)
            else:
                holder[name] = copy.deepcopy(value)
    return result


def as_overrides(config: Mapping[str, Any], patch: Patch) -> list[str]:
    """The arguments that apply the patch to this config."""
    words = []
    for key, value in patch.items():
        if key.startswith("~"):
            words.append(key)
        elif isinstance(value, dict) and value and "." not in key:
            # A mapping would be merged with the one that is there, and Hydra's grammar has no room for every id.
            words += [f"{key}=null"] if lookup(config, key) not in (None, ABSENT, {}) else []
            words += [f"{key}.{name}={as_typed(inner)}" for name, inner in value.items()]
        else:
            words.append(f"{key}={as_typed(value)}")
    return words
