"""The arguments that build one job again, fit to be committed or shown: no secret, and no absolute path."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.config.compose import ConfigFiles
from pipeline.config.overrides import Override, in_quotes, is_text, schema_at
from pipeline.config.schema import Schema, members
from pipeline.privacy import relative_path, without_secrets

NO_PART_OF_A_WORLD = ("out", "cache", "cache_size", "scheduler", "workers")

_BARE = re.compile(r"(?!(true|false|null|inf|nan)\Z)[a-z_][\w./-]*", re.ASCII | re.IGNORECASE)


def rebuilding(
    choices: Sequence[tuple[Override, Any]], schemas: Mapping[str, Schema], files: ConfigFiles, sweep: bool
) -> list[str]:
    words = config_arguments(files)
    for override, value in choices:
        if override.key not in NO_PART_OF_A_WORLD:
            shown = portable(override.key, value, schemas)
            unchanged = override.text is None or (shown == value and not sweep)
            text = override.text if unchanged else as_typed(shown, is_text(schema_at(schemas, override.key)))
            words.append(str(Override(override.prefix, override.key, text)))
    return words


def config_arguments(files: ConfigFiles) -> list[str]:
    folder = ["--config-dir", relative_path(files.folder)] if files.folder else []
    return folder + (["--config-name", files.name] if files.name != ConfigFiles.name else [])


def portable(key: str, value: Any, schemas: Mapping[str, Schema]) -> Any:
    """The value with each path made relative. Text that only looks like a path, such as a sign, is left."""
    if isinstance(value, dict):
        return {name: portable(f"{key}.{name}", inner, schemas) for name, inner in value.items()}
    if isinstance(value, list):
        return [portable(f"{key}.{index}", inner, schemas) for index, inner in enumerate(value)]
    if not isinstance(value, str):
        return value
    schema = schema_at(schemas, key)
    is_path = schema and any(option["type"] == "path" for option in members(schema))
    names_a_file = len(re.findall(r"[\\/]", value)) > 1 and os.path.lexists(value)
    return without_secrets(relative_path(value) if is_path or names_a_file else value)


def as_typed(value: Any, takes_text: bool = False) -> str:
    """The text that is read as this value."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{as_typed(inner)}" for name, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _BARE.fullmatch(value) or (takes_text and value != "null" and not value.startswith(("'", '"'))):
        return value
    return in_quotes(value)
