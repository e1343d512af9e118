"""From a command line to each job's resolved config.

Stock multirun composes every job afresh. Here values are laid over plain copies of one composition, by Hydra's rules.
"""

import itertools
import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.config import settings, unknown_keys
from pipeline.config.catalogue import Catalogue
from pipeline.config.compose import ConfigFiles
from pipeline.config.overrides import MOST_JOBS, Override, schema_at, split, values_of
from pipeline.config.parameters import ABSENT, NOT_GIVEN, leaves, lookup
from pipeline.config.schema import Schema, check
from pipeline.errors import InputError

Choice = tuple[Override, Any]

_REFERENCE = re.compile(r"\$\{(\w+(?:\.\w+)*)\}")


@dataclass(frozen=True)
class Request:
    """What the user asked for. `run` tells this request from every other."""

    overrides: Sequence[str] = ()
    sweep: bool = False
    files: ConfigFiles = field(default_factory=ConfigFiles)
    run: str = field(default_factory=lambda: os.urandom(8).hex())


@dataclass(frozen=True)
class JobConfig:
    config: dict[str, Any]
    axes: dict[str, str]  # this job's value of each swept key
    catalogue: Catalogue
    hydra: dict[str, Any]


class _Base:
    """One composition, with the keys of its plug-ins added."""

    def __init__(self, request: Request, groups: list[str], plugins: list[Choice]) -> None:
        config = request.files.compose(groups)
        self.hydra = config.pop("hydra")
        if missing := [key for key in settings.SCHEMAS if key not in config]:
            raise InputError(
                f"The config {request.files.name} has no {missing[0]}. Begin it with `defaults: [config, _self_]`."
            )
        names = plugins[-1][1] if plugins else config["plugins"]
        self.catalogue = Catalogue(request.run, check(settings.SCHEMAS["plugins"], names, "plugins"))
        self.schemas: dict[str, Schema] = self.catalogue.schemas | settings.SCHEMAS
        if request.files.folder:
            unknown_keys.refuse_values_for_sections(config, self.schemas, request.files)
        for stage in self.catalogue.stages:
            for key, schema in stage.bindings + stage.each_bindings if stage.applies(config) else ():
                if lookup(config, key) is ABSENT:
                    _assign(config, key, schema.get("default", NOT_GIVEN))
        if request.files.folder:
            unknown_keys.refuse_misspelt_keys(config, self.schemas)
            unknown_keys.refuse_unread_files(config, self.catalogue, [split(each).key for each in groups])
        self.text = json.dumps(config)


def job_configs(request: Request, resolve: bool = True) -> Iterator[JobConfig]:
    """Each job's config, in the order of Hydra's multirun."""
    overrides = [split(argument) for argument in request.overrides]
    for override in overrides:
        if re.match(r"hydra[./]", override.key):
            raise InputError(
                f"{override.key}: Hydra's own settings have no effect here. Use out, scheduler and workers."
            )
    bases: dict[str, _Base] = {}
    answers: dict[str, Any] = {}

    def is_group(override: Override) -> bool:
        return not (override.text or "").startswith("{") and bool(request.files.options(override.key))

    def axis(override: Override, schemas: Mapping[str, Schema]) -> list[Choice]:
        options = request.files.options(override.key)
        values = values_of(override, schemas, request.sweep, options)
        if override in groups and not override.prefix:
            _require_single_options(override, values, options)
        return [(override, value) for value in values]

    def base_for(choices: Sequence[Choice]) -> _Base:
        chosen = [_group_argument(*choice) for choice in choices if choice[0] in groups]
        plugins = [choice for choice in choices if choice[0].key == "plugins"]
        key = repr((chosen, plugins))
        if key not in bases:
            bases[key] = _Base(request, chosen, plugins)
        return bases[key]

    # Which keys hold text depends on the plug-ins, so groups and plug-ins are read first.
    groups = set(filter(is_group, overrides))
    first = base_for([axis(each, {})[0] for each in overrides if each in groups or each.key == "plugins"])
    if request.sweep:
        given = {override.key for override in overrides}
        listed = [split(f"{key}={text}") for key, text in (first.hydra["sweeper"]["params"] or {}).items()]
        overrides = [override for override in listed if override.key not in given] + overrides
        groups = set(filter(is_group, overrides))
    axes = [axis(override, {} if override in groups else first.schemas) for override in overrides]
    if math.prod(map(len, axes)) > MOST_JOBS:
        raise InputError(f"A sweep may have at most {MOST_JOBS:,} jobs.")
    for choices in itertools.product(*axes):
        base = base_for(choices)
        config = json.loads(base.text)
        for override, value in choices:
            if override not in groups:
                _apply(config, override, value, base)
        swept = {o.key: _label(value) for (o, value), options in zip(choices, axes, strict=True) if len(options) > 1}
        yield JobConfig(_resolved(config, answers) if resolve else config, swept, base.catalogue, base.hydra)


def _require_single_options(override: Override, values: list[Any], options: list[str]) -> None:
    """Hydra would merge a list of options, which suits a user's own group but none of ours."""
    for value in values:
        if value is None or (isinstance(value, list) and ConfigFiles().options(override.key)):
            sweep = f" To build each: -m {override.key}={','.join(map(str, value))}" if value else ""
            raise InputError(f"{override.key}: expected one of {', '.join(options)}, got {override.text}.{sweep}")


def _group_argument(override: Override, value: Any) -> str:
    return str(Override(override.prefix, override.key, override.text and _label(value)))


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _apply(config: dict[str, Any], override: Override, value: Any, base: _Base) -> None:
    key, current = override.key, lookup(config, override.key)
    parent, _, leaf = key.rpartition(".")
    container = lookup(config, parent) if parent else config
    if override.prefix == "~":
        if current is ABSENT or (override.text is not None and current != value):
            raise InputError(f"{override}: there is no such value to delete.")
        container.pop(int(leaf)) if isinstance(container, list) else container.pop(leaf)
        return
    if override.prefix == "+" and current not in (ABSENT, None) and not isinstance(value, dict | list):
        if key not in base.schemas or not base.catalogue.plugins:
            raise InputError(f"{override}: {key} exists already. Leave out the +.")
    elif not override.prefix and current is ABSENT:
        inside_a_value = key not in base.schemas and schema_at(base.schemas, key) and isinstance(container, dict)
        if not inside_a_value:
            raise unknown_keys.unknown_key(key, config, base.catalogue, base.schemas)
    if isinstance(value, dict) and isinstance(current, dict):
        for name, inner in value.items():
            _apply(config, Override(override.prefix and "++", f"{key}.{name}", ""), inner, base)
    elif isinstance(current, dict) and key not in base.schemas and "${" not in str(value) and _is_read(key, base):
        raise unknown_keys.not_a_section(key, value, base.schemas)
    else:
        _assign(config, key, json.loads(json.dumps(value)))


def _is_read(section: str, base: _Base) -> bool:
    return any(key.startswith(f"{section}.") for key in base.schemas)


def _assign(config: Any, key: str, value: Any) -> None:
    *path, leaf = key.split(".")
    try:
        for part in path:
            config = config[int(part)] if isinstance(config, list) else config.setdefault(part, {})
        config[int(leaf) if isinstance(config, list) else leaf] = value
    except AttributeError, IndexError, TypeError, ValueError:
        raise InputError(f"{key} cannot be set: {'.'.join(path)} has no such part.") from None


def _resolved(config: dict[str, Any], answers: dict[str, Any]) -> dict[str, Any]:
    """Plain references to single values are followed here, and anything more is left to OmegaConf, which is slower."""
    for key, value in [(key, value) for key, value in leaves(config) if isinstance(value, str) and "${" in value]:
        for _ in range(8):
            if isinstance(value, str) and (reference := _REFERENCE.fullmatch(value)):
                value = lookup(config, reference[1])
        if value in (ABSENT, NOT_GIVEN) or isinstance(value, dict | list) or "${" in str(value):
            return _resolved_by_omegaconf(config, answers)
        _assign(config, key, value)
    return config


def _resolved_by_omegaconf(config: dict[str, Any], answers: dict[str, Any]) -> Any:
    """`answers` carries what resolvers gave from job to job, so that `${now:...}` is one moment for a whole sweep."""
    from hydra.core.utils import setup_globals
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    setup_globals()
    try:
        node = OmegaConf.create(config)
        OmegaConf.get_cache(node).update(answers)
        resolved = OmegaConf.to_container(node, resolve=True)
        answers.update(OmegaConf.get_cache(node))
        return resolved
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{error.full_key}: {cause}. Write \\${{ for a plain ${{.") from None
