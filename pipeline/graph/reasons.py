"""Why a task runs: how its recipe differs from the one that last built this output folder."""

import re
from collections.abc import Mapping
from typing import Any

from pipeline.config.schema import show
from pipeline.records import digest_of

MOST_CAUSES = 3
_FILE = re.compile(r"(.*) \(content [0-9a-f]{64}\)", re.DOTALL)
_DIGEST = re.compile(r"[0-9a-f]{16}")


def own_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """What changed in the stage's own config and code."""
    if old["function"] != new["function"]:
        switched = [
            cause for key, value in new["when"].items() for cause in _differences(key, old["when"].get(key), value)
        ]
        return switched or [f"now made by {new['function']}"]
    causes = [
        cause
        for key, value in new["values"].items()
        if key in old["values"]
        for cause in _differences(key, old["values"][key], value)
    ]
    if (was := old.get("item") or {}) != (now := new["item"] or {}):
        shown = None not in (was.get("value"), now.get("value"))
        causes += (shown and _differences("item", was["value"], now["value"])) or ["its item changed"]
    for label, after in new["code"].items():
        before = old["code"].get(label)
        if before != after:
            is_version = before and not _DIGEST.fullmatch(after)
            causes.append(f"{label}: {before} → {after}" if is_version else f"{label} changed")
    return causes


def why_it_runs(old: Mapping[str, Any] | None, new: Mapping[str, Any]) -> str:
    if old is None:
        return "not in the cache"
    causes = own_changes(old, new)
    changed = [name for name, digest in new["inputs"].items() if digest and old["inputs"].get(name) != digest]
    if changed:
        causes.append(f"{some(changed)} changed")
    if gone := [name for name in old["inputs"] if name not in new["inputs"] and old["function"] == new["function"]]:
        causes.append(f"no longer takes {some(gone)}")
    if not causes:
        return "a file that it reads changed" if digest_of(old) == digest_of(new) else "its code changed"
    return some(causes, "; ")


def some(items: list[str], separator: str = ", ") -> str:
    rest = len(items) - MOST_CAUSES
    return separator.join(items[:MOST_CAUSES]) + (f" and {rest} more" if rest > 0 else "")


def _differences(key: str, before: Any, after: Any) -> list[str]:
    if before == after:
        return []
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        if "tiles" in after:  # a window of an array, whose digests would tell a user nothing
            return [f"{key} changed"]
        return [cause for name in after for cause in _differences(f"{key}.{name}", before[name], after[name])]
    nested = isinstance(before, list) and isinstance(after, list) and any(isinstance(each, dict) for each in after)
    if nested and len(before) == len(after):
        return [cause for i in range(len(after)) for cause in _differences(f"{key}.{i}", before[i], after[i])]
    names = [match[1] if (match := _FILE.fullmatch(str(value))) else value for value in (before, after)]
    if names[0] == names[1]:
        return [f"{names[0]} or a sidecar changed"]
    return [f"{key}: {show(names[0], 40)} → {show(names[1], 40)}"]
