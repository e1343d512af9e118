"""`build.json`: what a folder was built from, and which of its files are the build's."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pipeline.paths import BUILD_RECORD, FAILED, is_safe
from pipeline.records import read_if_present

FORMAT = 1

_CONFLICT = re.compile(rb"^(<{7}|>{7})", re.MULTILINE)
_LISTED_FILE = re.compile(rb'^\s*("(?:[^"\\\n]|\\.)*"): *"([0-9a-f]{64})"', re.MULTILINE)


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `build.json`, or nothing if it has none that can be used.

    Of one with a merge conflict it gives the kind of folder, and under `conflict` the files that either side lists.
    """
    data = read_if_present(folder / BUILD_RECORD) or b""
    try:
        record = json.loads(data)
        if record["format"] == FORMAT and all(isinstance(stage["name"], str) for stage in record["stages"]):
            return record | {"files": {path: digest for path, digest in record["files"].items() if is_safe(path)}}
    except AttributeError, KeyError, TypeError, ValueError:
        pass
    return _both_sides(data) if _CONFLICT.search(data) else {}


def _both_sides(data: bytes) -> dict[str, Any]:
    try:
        listed = [(json.loads(name), digest.decode()) for name, digest in _LISTED_FILE.findall(data)]
    except ValueError:
        return {}
    listed = [(path, digest) for path, digest in listed if is_safe(path) and path != "key"]
    kind = {name: None for name in ("job", "jobs") if re.search(rf'^ "{name}":'.encode(), data, re.MULTILINE)}
    return {**kind, "stages": [], "files": dict(listed), "conflict": listed} if listed else {}


def fault_in(folder: Path, record: Mapping[str, Any]) -> str | None:
    """What is wrong with the `build.json` that gave `record`, unless it is sound, absent or another program's."""
    if record:
        return "has a merge conflict" if "conflict" in record else None
    data = read_if_present(folder / BUILD_RECORD)
    if data is None:
        return None
    if _CONFLICT.search(data):
        return "has a merge conflict"
    try:
        document = json.loads(data)
    except ValueError as error:
        is_ours = b'"format"' in data or not data.strip(b"{ \r\n\0")
        return f"is damaged ({error})" if is_ours else None
    if not isinstance(document, dict) or "format" not in document or not document.keys() & {"stages", "files"}:
        return None
    return "is damaged" if document["format"] == FORMAT else "was written by another version of worldbake"


def built_files(record: Mapping[str, Any]) -> list[str]:
    return [path for path in record.get("files", ()) if not path.startswith(f"{FAILED}/")]


def as_json(record: Mapping[str, Any]) -> bytes:
    """A line for each stage and file, which makes good diffs. `indent=` would choose json's slow encoder."""

    def field(value: Any) -> str:
        if value and isinstance(value, list):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "]"
        if value and isinstance(value, dict):
            return "{\n  " + json.dumps(value, separators=(",\n  ", ": "))[1:]
        return json.dumps(value)

    return ("{\n" + ",\n".join(f' "{name}": {field(value)}' for name, value in record.items()) + "\n}\n").encode()


def outcomes(stages: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """What each task gave, whether it ran or came from the cache."""
    return sorted(
        (each["name"], str(each.get("key" if each.get("status") in ("ran", "cached") else "reason"))) for each in stages
    )


def tell_of_one_world(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether two records differ only in what ran, why, and for how long."""
    return bool(old) and {**old, "stages": outcomes(old["stages"])} == {**new, "stages": outcomes(new["stages"])}


def is_in_git(folder: Path) -> bool:
    """Whether git tracks the folder's `build.json`. In a repository that git cannot be asked about, it may."""
    real = folder.resolve()
    if not any((each / ".git").exists() for each in (real, *real.parents)):
        return False
    import subprocess

    # In a hook, these name the repository from another folder than this.
    env = {
        name: text for name, text in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    }
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", BUILD_RECORD]
    try:
        return subprocess.run(command, cwd=real, env=env, capture_output=True, timeout=30).returncode != 1
    except OSError, subprocess.TimeoutExpired:
        return True
