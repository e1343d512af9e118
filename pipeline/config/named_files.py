"""The input files that a config names, whether or not a target needs them."""

import contextlib
import functools
import json
from collections.abc import Mapping
from typing import Any

from pipeline.config.catalogue import Catalogue
from pipeline.config.parameters import ABSENT, NOT_GIVEN, lookup
from pipeline.config.schema import Schema, check
from pipeline.errors import InputError


def named_files(config: Mapping[str, Any], catalogue: Catalogue) -> list[tuple[str, str, list[str]]]:
    """The key, path and sidecars' endings of each."""
    found = []

    def note(key: str, path: str, sidecars: list[str]) -> str:
        found.append((key, path, sidecars))
        return path

    for key, schema in _keys_with_paths(catalogue).items():
        if (value := lookup(config, key)) not in (ABSENT, NOT_GIVEN, None):
            with contextlib.suppress(InputError):  # its stage is not chosen, or the plan has refused it
                check(schema, value, key, note)
    return found


@functools.lru_cache(maxsize=8)
def _keys_with_paths(catalogue: Catalogue) -> dict[str, Schema]:
    bindings = (binding for stage in catalogue.stages for binding in stage.bindings + stage.each_bindings)
    return {key: schema for key, schema in bindings if '"type": "path"' in json.dumps(schema)}
