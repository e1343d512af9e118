"""Settings that would have no effect, and the messages for keys that do not exist."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.compose import ConfigFiles
from pipeline.config.parameters import ABSENT, leaves, lookup
from pipeline.config.schema import show
from pipeline.config.settings import SCHEMAS as SETTINGS
from pipeline.errors import InputError, did_you_mean

# Hydra's settings that are honoured, that it fills in itself, or that concern only logs that it never writes.
HYDRAS_OWN = (
    *("searchpath", "sweeper.params"),
    *("runtime.", "overrides.", "job.name", "job.config_name", "job.override_dirname"),
    *("job_logging", "hydra_logging"),
)
HARMLESS: dict[str, Any] = {"output_subdir": None, "job.chdir": False, "run.dir": "."}  # as things are done anyway


def unknown_key(key: str, config: dict[str, Any], catalogue: Catalogue, keys: Collection[str]) -> InputError:
    readers = _readers(key, catalogue)
    if readers and readers[0].when:
        return _only_with(key, readers[0], in_file=False)
    known = [name for name in (*(name for name, _ in leaves(config)), *keys) if name != key]
    section, _, leaf = key.rpartition(".")
    beside = {name.rpartition(".")[2]: name for name in known if section and name.rpartition(".")[0] == section}
    longer = [name for own, name in beside.items() if own.endswith(f"_{leaf}")]
    elsewhere = sorted(_ending_in(leaf, keys), key=len) if not did_you_mean(leaf, beside) else []
    hint = "".join(f" Did you mean {name}?" for name in [*longer, *elsewhere][:1])
    hint = hint or did_you_mean(key, known + [name for name in config if name != key])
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


def refuse_dotted_keys(config: dict[str, Any], prefix: str = "") -> None:
    for name, value in config.items():
        if "." in str(name):
            section, _, rest = str(name).partition(".")
            raise InputError(
                f"{prefix}{name} is written with a dot in the config, where it is one name that nothing reads. "
                f"Nest it: `{section}: {{{rest}: ...}}`."
            )
        if isinstance(value, dict):
            refuse_dotted_keys(value, f"{prefix}{name}.")


def refuse_hydra_settings(hydra: dict[str, Any], sweep: bool) -> None:
    stock = ConfigFiles().compose([])["hydra"]
    allowed = HARMLESS | {"mode": "MULTIRUN" if sweep else "RUN"}
    for key, value in leaves(hydra):
        if not key.startswith(HYDRAS_OWN) and value != lookup(stock, key) and value != allowed.get(key, ABSENT):
            use = "Give -m to sweep." if key == "mode" else "Use out, scheduler and workers."
            raise InputError(f"hydra.{key}: Hydra's own settings have no effect here. {use}")


class Readers:
    """Who reads each key of one composition, so that a setting that nothing reads is refused."""

    def __init__(
        self, config: dict[str, Any], stock: dict[str, Any], catalogue: Catalogue, keys: Collection[str]
    ) -> None:
        """`stock` is what the built-in files give with the same options chosen."""
        self._stock, self._catalogue, self._keys = stock, catalogue, keys
        self._always = {*SETTINGS, *(key for stage in catalogue.stages for key in stage.when)}
        self._stages: dict[str, list[Stage]] = {}
        for stage in catalogue.stages:
            for key, _ in stage.bindings + stage.each_bindings:
                self._stages.setdefault(key, []).append(stage)
        self._named = set(_references(config))
        self._added = [key for key, _ in leaves(config) if lookup(stock, key) is ABSENT]

    def refuse_unread(self, config: dict[str, Any], given: Collection[str], chosen: Mapping[str, bool]) -> None:
        """`given` are the command line's keys, and `chosen` says of each group that it chose whether it is swept."""
        typed = [f"{key}.{leaf}".rstrip(".") for key in given for leaf in _leaves_under(config, key)]
        for key in (*typed, *self._added):
            if lookup(self._stock, key) is not ABSENT or lookup(config, key) is ABSENT:
                continue
            sections = _with_sections([key])
            readers = [stage for each in sections for stage in self._stages.get(each, ())]
            if sections & self._always or any(stage.applies(config) for stage in readers):
                continue
            # The command line may choose another option than the one whose keys a file sets.
            group = key.partition(".")[0]
            if (readers and group in chosen and (chosen[group] or key not in typed)) or self._is_named(key, config):
                continue
            if readers:
                raise _only_with(key, readers[0], in_file=key not in typed)
            raise unknown_key(key, config, self._catalogue, self._keys)
        self._refuse_switched_off(config)

    def _is_named(self, key: str, config: dict[str, Any]) -> bool:
        key = re.sub(r"\.\d+\b.*", "", key)  # a list is one setting
        return any(
            f"{key}.".startswith(f"{named}.") or named.startswith(f"{key}.")
            for named in (*self._named, *_references(config))
        )

    @functools.cached_property
    def _switches(self) -> dict[str, list[str]]:
        """The keys whose stages all run only while some other key is null, by that key."""
        found: dict[str, list[str]] = {}
        for key, stages in self._stages.items():
            nulls = [{name for name, value in stage.when.items() if value is None} for stage in stages]
            for switch in set.intersection(*nulls):
                found.setdefault(switch, []).append(key)
        return found

    @functools.cached_property
    def _defaults(self) -> dict[str, Any]:
        return ConfigFiles().compose([])

    def _refuse_switched_off(self, config: dict[str, Any]) -> None:
        for switch, keys in self._switches.items():
            for key in keys if lookup(config, switch) is not None else ():
                value, default = lookup(config, key), lookup(self._defaults, key)
                if default is not ABSENT and value != default and "${" not in str(default):
                    raise InputError(f"{key} is read only with {switch}=null, so it would have no effect here.")


def _leaves_under(config: dict[str, Any], key: str) -> list[str]:
    value = lookup(config, key)
    return [leaf for leaf, _ in leaves(value)] if isinstance(value, dict) and value else [""]


def _references(config: dict[str, Any]) -> Iterator[str]:
    """Each key that a `${...}` may name, as its own target or as a resolver's argument."""
    for holder, value in leaves(config):
        if isinstance(value, str) and "${" in value:
            for dots, name in re.findall(r"(?:\$\{|[:,])\s*['\"]?(\.*)([\w.\[\]-]+)", value[value.index("${") :]):
                start = holder.split(".")[: -len(dots)] if dots else []
                yield ".".join([*start, *re.findall(r"[\w-]+", name)])


def _only_with(key: str, reader: Stage, in_file: bool) -> InputError:
    group = key.partition(".")[0]
    option = reader.when.get(f"{group}.kind")
    advice = f" Add `override {group}: {option}` to `defaults`." if option and in_file else ""
    return InputError(f"{key} is read only with {_needs(reader)}.{advice}")


def _readers(key: str, catalogue: Catalogue) -> list[Stage]:
    return [stage for stage in catalogue.stages if any(key == bound for bound, _ in stage.bindings)]


def _needs(stage: Stage) -> str:
    return " ".join(
        f"{name.removesuffix('.kind')}={'null' if value is None else value}" for name, value in stage.when.items()
    )


def _ending_in(leaf: str, keys: Collection[str]) -> list[str]:
    return [key for key in keys if key.rpartition(".")[2] == leaf]


def _with_sections(keys: Collection[str]) -> set[str]:
    return {".".join(key.split(".")[:end]) for key in keys for end in range(1, key.count(".") + 2)}
