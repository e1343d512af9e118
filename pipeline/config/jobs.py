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
from pipeline.config.overrides import MOST_JOBS, Override, parse_override, schema_at, values_of
from pipeline.config.parameters import ABSENT, NOT_GIVEN, leaves, lookup
from pipeline.config.rebuild import portable, rebuilding
from pipeline.config.schema import Schema, check, members
from pipeline.errors import InputError

Choice = tuple[Override, Any]

REFERENCE = re.compile(r"\$\{(\w+(?:\.\w+)*)\}")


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
    skipped_targets: set[str]
    overrides: list[str]  # the arguments that build this job alone


class _Base:
    """One composition, with the keys of its plug-ins added."""

    def __init__(self, request: Request, groups: list[str], plugins: list[Choice]) -> None:
        files = request.files
        config = files.compose(groups)
        self.hydra = config.pop("hydra")
        if missing := [key for key in settings.SCHEMAS if key not in config]:
            raise InputError(
                f"The config {request.files.name} has no {missing[0]}. Begin it with `defaults: [config, _self_]`."
            )
        names = plugins[-1][1] if plugins else config["plugins"]
        self.catalogue = Catalogue(request.run, check(settings.SCHEMAS["plugins"], names, "plugins"))
        self.schemas: dict[str, Schema] = self.catalogue.schemas | settings.SCHEMAS
        stock = config
        if files.folder:
            unknown_keys.refuse_hydra_settings(self.hydra, request.sweep)
            unknown_keys.refuse_dotted_keys(config)
            unknown_keys.refuse_values_for_sections(config, self.schemas, files)
            _let_chosen_options_win(config, groups)
            stock = _stock_config(self.hydra["runtime"]["choices"], config)
        self.readers = unknown_keys.Readers(config, json.loads(json.dumps(stock)), self.catalogue, self.schemas)
        self.default_targets = stock["targets"]
        for stage in self.catalogue.stages:
            for key, schema in stage.bindings + stage.each_bindings if stage.applies(config) else ():
                if lookup(config, key) is ABSENT:
                    _assign(config, key, schema.get("default", NOT_GIVEN))
        self.text = json.dumps(config)


def _let_chosen_options_win(config: dict[str, Any], groups: list[str]) -> None:
    """Hydra lays a user's file over the options, even over one that the command line chose."""
    for choice in map(parse_override, groups):
        for key, value in ConfigFiles().selector(choice.key, choice.text or "").items():
            _assign(config, f"{choice.key}.{key}", value)


def _stock_config(choices: Mapping[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """What the built-in files alone give. A file without a defaults list shows its options by their selectors."""
    built_in, chosen = ConfigFiles(), []
    for group in config:
        options = built_in.options(group)
        if group not in choices:
            options = [each for each in options if built_in.selector(group, each).items() <= config[group].items()]
        chosen += [f"{group}={each}" for each in options if each == choices.get(group, each)][:1]
    return built_in.compose(chosen)


def job_configs(request: Request, resolve: bool = True) -> Iterator[JobConfig]:
    """Each job's config, in the order of Hydra's multirun."""
    overrides = [parse_override(argument) for argument in request.overrides]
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
        chosen = [_group_argument(*choice, request.files) for choice in choices if choice[0] in groups]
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
        listed = [parse_override(f"{key}={text}") for key, text in (first.hydra["sweeper"]["params"] or {}).items()]
        overrides = [override for override in listed if override.key not in given] + overrides
        groups = set(filter(is_group, overrides))
    axes = [axis(override, {} if override in groups else first.schemas) for override in overrides]
    if math.prod(map(len, axes)) > MOST_JOBS:
        raise InputError(f"A sweep may have at most {MOST_JOBS:,} jobs.")
    given_keys = [each.key for each in overrides if each not in groups]
    chosen_groups = {each.key: len(values) > 1 for each, values in zip(overrides, axes, strict=True) if each in groups}
    for choices in itertools.product(*axes):
        base = base_for(choices)
        config = json.loads(base.text)
        for override, value in choices:
            if override not in groups:
                _apply(config, override, value, base)
        base.readers.refuse_unread(config, given_keys, chosen_groups)
        varied = [choice for choice, options in zip(choices, axes, strict=True) if len(options) > 1]
        swept = {each.key: _label(portable(each.key, value, base.schemas)) for each, value in varied}
        again = rebuilding(choices, base.schemas, request.files, request.sweep)
        if resolve:
            config = _resolved(config, answers)
            for hook in base.catalogue.hooks["on_config"]:
                hook(config, request.files)
        yield JobConfig(config, swept, base.catalogue, base.hydra, _skipped_targets(config, base), again)


def _require_single_options(override: Override, values: list[Any], options: list[str]) -> None:
    """Null, or a list of options that Hydra would merge, suits a user's own group but none of ours."""
    for value in values:
        if (value is None or isinstance(value, list)) and ConfigFiles().options(override.key):
            sweep = f" To build each: -m {override.key}={','.join(map(str, value))}" if value else ""
            raise InputError(f"{override.key}: expected one of {', '.join(options)}, got {override.text}.{sweep}")


def _group_argument(override: Override, value: Any, files: ConfigFiles) -> str:
    if value is None and not override.prefix:
        return f"~{override.key}"
    prefix = override.prefix or ("" if files.has_defaults else "+")
    return str(Override(prefix, override.key, override.text and _label(value)))


def _skipped_targets(config: dict[str, Any], base: _Base) -> set[str]:
    """The default targets that this config has no use for. Targets that a user lists all stay."""
    if config.get("targets") != base.default_targets:
        return set()
    skipped = check(settings.SCHEMAS["skipped_targets"], config.get("skipped_targets"), "skipped_targets")
    return {
        target
        for target, conditions in skipped.items()
        if all(lookup(config, each.key) == _condition(each) for each in map(parse_override, conditions))
    }


def _condition(condition: Override) -> str | None:
    return None if condition.text == "null" else condition.text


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
        if not schema_at(base.schemas, key):
            raise InputError(f"{override}: {key} exists already. Leave out the +.")
    elif not override.prefix and current is ABSENT and not _is_inside_a_value(key, base):
        raise unknown_keys.unknown_key(key, config, base.catalogue, base.schemas)
    if isinstance(value, dict) and isinstance(current, dict):
        for name, inner in value.items():
            _apply(config, Override(override.prefix and "++", f"{key}.{name}", ""), inner, base)
    elif isinstance(current, dict) and key not in base.schemas and "${" not in str(value) and _is_read(key, base):
        raise unknown_keys.not_a_section(key, value, base.schemas)
    else:
        _assign(config, key, json.loads(json.dumps(value)))


def _is_inside_a_value(key: str, base: _Base) -> bool:
    """Such a key is checked with the value, whose schema knows the names that it may hold."""
    holders = [key.rsplit(".", depth)[0] for depth in range(1, key.count(".") + 1)]
    options = [option for each in holders if each in base.schemas for option in members(base.schemas[each])]
    return any(option["type"] in ("dict", "list", "record") for option in options)


def _is_read(section: str, base: _Base) -> bool:
    return any(key.startswith(f"{section}.") for key in base.schemas)


def _assign(config: Any, key: str, value: Any) -> None:
    *path, leaf = key.split(".")
    try:
        for part in path:
            if isinstance(config, dict) and config.get(part) is None:
                config[part] = {}
            config = config[int(part) if isinstance(config, list) else part]
        config[int(leaf) if isinstance(config, list) else leaf] = value
    except AttributeError, IndexError, TypeError, ValueError:
        raise InputError(f"{key} cannot be set: {'.'.join(path)} has no such part.") from None


def _resolved(config: dict[str, Any], answers: dict[str, Any]) -> dict[str, Any]:
    """Plain references to single values are followed here, and anything more is left to OmegaConf, which is slower."""
    for key, value in [(key, value) for key, value in leaves(config) if isinstance(value, str) and "${" in value]:
        for _ in range(8):
            if isinstance(value, str) and (reference := REFERENCE.fullmatch(value)):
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
