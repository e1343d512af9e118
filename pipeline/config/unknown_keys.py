"""Settings in a user's config file that would have no effect, and the messages for keys that do not exist."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.compose import ConfigFiles
from pipeline.config.parameters import ABSENT, leaves, lookup
from pipeline.config.schema import Schema, members, show
from pipeline.errors import InputError, did_you_mean


def unknown_key(key: str, config: dict[str, Any], catalogue: Catalogue, keys: Collection[str]) -> InputError:
    readers = _readers(key, catalogue)
    if readers and readers[0].when:
        return InputError(f"{key} is a key only with {_needs(readers[0])}.")
    known = [name for name, _ in leaves(config)] + list(keys)
    hint = did_you_mean(key, _ending_in(key, known)) or did_you_mean(key, known + list(config))
    return InputError(f"{key} is not a key.{hint} `--cfg job` lists them all.")


def not_a_section(section: str, value: Any, keys: Collection[str]) -> InputError:
    inside = next(key for key in keys if key.startswith(f"{section}."))
    return InputError(f"{section} is a section, of keys such as {inside}, so it cannot be {show(value)}.")


def refuse_values_for_sections(config: dict[str, Any], keys: Collection[str], files: ConfigFiles) -> None:
    for section in sorted(_with_sections(keys) - set(keys)):
        value = lookup(config, section)
        if value is not ABSENT and not isinstance(value, dict | list):
            if value in files.options(section):
                raise InputError(
                    f"{section} is a config group. Choose under `defaults`: `override {section}: {value}`."
                )
            raise not_a_section(section, value, keys)


def refuse_unread_files(config: dict[str, Any], catalogue: Catalogue, chosen_groups: Collection[str]) -> None:
    """An input file for an option that is not chosen, unless the command line chose another on purpose."""
    for key, schema in catalogue.schemas.items():
        is_file = any(option["type"] == "path" for option in members(schema))
        if is_file and isinstance(lookup(config, key), str) and key.partition(".")[0] not in chosen_groups:
            readers = _readers(key, catalogue)
            if readers and not any(stage.applies(config) for stage in readers):
                group = key.partition(".")[0]
                if option := readers[0].when.get(f"{group}.kind"):
                    raise InputError(
                        f"{key} is read only with {_needs(readers[0])}. Add `override {group}: {option}` to `defaults`."
                    )


def refuse_misspelt_keys(config: dict[str, Any], schemas: Mapping[str, Schema]) -> None:
    """A user's file may add keys of its own, but one that nothing reads and that resembles a real key is a slip."""
    known, built_in = _with_sections(schemas), ConfigFiles().compose([])
    references = " ".join(value for _, value in leaves(config) if isinstance(value, str) and "${" in value)
    for key, _ in leaves(config):
        parts = key.split(".")
        depth = next((end for end in range(len(parts)) if ".".join(parts[: end + 1]) not in known), None)
        if depth is None or ".".join(parts[:depth]) in schemas or parts[depth] in references:
            continue
        section, name = "".join(f"{part}." for part in parts[:depth]), parts[depth]
        siblings = [each.removeprefix(section) for each in known if each.startswith(section)]
        meant = [section + each for each in difflib.get_close_matches(name, siblings, n=1, cutoff=0.75)]
        meant += sorted(_ending_in(name, schemas), key=len) if key == section + name else []
        if meant and lookup(built_in, key) is ABSENT:
            raise InputError(f"{section}{name} in the config is not a key. Did you mean {meant[0]}?")


def _readers(key: str, catalogue: Catalogue) -> list[Stage]:
    return [stage for stage in catalogue.stages if any(key == bound for bound, _ in stage.bindings)]


def _needs(stage: Stage) -> str:
    return " ".join(f"{name.removesuffix('.kind')}={value}" for name, value in stage.when.items())


def _ending_in(leaf: str, keys: Collection[str]) -> list[str]:
    return [key for key in keys if key.rpartition(".")[2] == leaf]


def _with_sections(keys: Collection[str]) -> set[str]:
    return {".".join(key.split(".")[:end]) for key in keys for end in range(1, key.count(".") + 2)}
