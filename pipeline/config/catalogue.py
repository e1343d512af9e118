"""The stages and commands that the project and its plug-ins declare.

A module is imported to read its declarations only when its code is new, so a build with nothing to do imports none.
"""

import annotationlib
import functools
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.code.engine_digest import engine_digest
from pipeline.code.loader import import_current
from pipeline.code.sources import BUILT_IN, Sources, assets_of
from pipeline.config.parameters import ABSENT, Bindings, bindings_of, lookup
from pipeline.config.schema import check
from pipeline.declare import MARK, StageOptions
from pipeline.errors import BuildError, InputError, did_you_mean
from pipeline.home import memo
from pipeline.records import digest_of


@dataclass(frozen=True, eq=False)
class Declared:
    """A function, by the module and attribute at which it was found."""

    module: str
    attribute: str

    def __str__(self) -> str:
        return f"{self.module}.{self.attribute}"

    def load(self, sources: Sources) -> Callable[..., Any]:
        return getattr(import_current(sources, self.module), self.attribute)


@dataclass(frozen=True, eq=False)
class Stage(Declared):
    """See `pipeline.stage`. `each` names the function that lists its keys, and `each_bindings` is that one's config."""

    name: str
    inputs: list[str]
    bindings: Bindings
    when: dict[str, Any]
    target: str | None
    writes: list[str]
    assets: list[str]
    joins: str | None
    gathers: list[str]
    guards: list[str]
    over: str | None
    takes_item: bool
    each: str | None
    each_bindings: Bindings

    @property
    def family(self) -> str | None:
        """What lists the stage's items, if it fans out."""
        return self.over or self.each

    def applies(self, config: Mapping[str, Any]) -> bool:
        return all(lookup(config, key) in self.values_of(key) for key in self.when)

    def values_of(self, key: str) -> list[Any]:
        """Those of one key of `when` that select it."""
        return self.when[key] if isinstance(self.when[key], list) else [self.when[key]]

    def code(self, sources: Sources) -> dict[str, str]:
        return sources.code_of(self.module) | assets_of(sources.find(self.module), self.assets)


@functools.lru_cache(maxsize=8)
def sources_for(run: str, plugins: tuple[str, ...]) -> Sources:
    """One view of the code for each run, shared by its planning and its tasks."""
    return Sources(plugins)


class Catalogue:
    def __init__(self, run: str, plugins: Sequence[str]) -> None:
        if plugins and "" not in sys.path:
            sys.path.insert(0, "")  # the console script, unlike `python -m`, leaves out the working folder
        self.plugins = tuple(dict.fromkeys([*sources_for(run, ()).installed.plugins, *plugins]))
        self.sources = sources_for(run, self.plugins)
        self.stages: list[Stage] = []
        self.commands: dict[str, Declared] = {}
        self.overviews: list[Declared] = []
        self.comparisons: dict[str, Declared] = {}  # by path under `out`
        self._hooks: dict[str, list[Declared]] = {"on_config": [], "on_plan": []}
        seen = set()
        for module, entries in [*self._built_in(), *((module, self._entries(module)) for module in self.plugins)]:
            for entry in entries:
                if entry["identity"] in seen:
                    continue
                seen.add(entry["identity"])
                if entry["kind"] == "stage":
                    self.stages.append(Stage(module, entry["attribute"], **entry["stage"]))
                elif entry["kind"] == "command":
                    self.commands[entry["attribute"]] = Declared(module, entry["attribute"])
                elif entry["kind"] == "overview":
                    self.overviews.append(Declared(module, entry["attribute"]))
                elif entry["kind"] in self._hooks:
                    self._hooks[entry["kind"]].append(Declared(module, entry["attribute"]))
                else:
                    path = entry["kind"].removeprefix("comparison of ")
                    self.comparisons[path] = Declared(module, entry["attribute"])
        bound = [binding for stage in self.stages for binding in stage.bindings + stage.each_bindings]
        self.schemas = dict(sorted(bound, key=lambda binding: binding[1]["type"] != "any"))  # the more exact wins
        self._choices = _choices(self.stages)

    @functools.cached_property
    def hooks(self) -> dict[str, list[Callable[..., None]]]:
        """By the name of their decorator."""
        return {kind: [each.load(self.sources) for each in declared] for kind, declared in self._hooks.items()}

    def active(self, config: Mapping[str, Any]) -> dict[str, Stage]:
        """The stages that this config selects, by name."""
        for key, values in self._choices.items():
            if (value := lookup(config, key)) is not ABSENT:
                check({"type": "literal", "values": values}, value, key)
        chosen: dict[str, Stage] = {}
        applying = [stage for stage in self.stages if stage.applies(config)]
        special = {(stage.module, stage.name) for stage in applying if stage.when}
        for stage in applying:
            if not stage.when and (stage.module, stage.name) in special:
                continue
            if chosen.setdefault(stage.name, stage) is not stage:
                raise InputError(f"Two stages are named {stage.name}: {chosen[stage.name]} and {stage}. Rename one.")
        return chosen

    def _built_in(self) -> list[tuple[str, list[dict[str, Any]]]]:
        sources, installed = self.sources.built_in(), self.sources.installed
        code = [(source.name, source.code) for source in sources]
        key = (
            "declarations",
            str(sources and sources[0].path),
            code,
            engine_digest(),
            installed.versions,
            installed.platform,
        )
        return memo(key, lambda: [(source.name, self._entries(source.name)) for source in sources if source.declares])

    def _entries(self, module: str) -> list[dict[str, Any]]:
        if not all(map(str.isidentifier, module.split("."))) or self.sources.find(module) is None:
            hint = did_you_mean(module, [path.stem for path in Path().glob("*.py")])
            raise InputError(
                f"plugins: there is no module {module} in the working folder or the environment.{hint} "
                "Name it as an import would, without .py."
            )
        places = [str(source.path) for source in self.sources.closure(module)]  # a default may come from __file__
        key = ("declarations", module, digest_of(self.sources.code_of(module)), places)
        entries = memo(key, lambda: _read_declarations(self.sources, module))
        if not entries and module in self.plugins:
            raise InputError(f"plugins: {module} declares no stage. Mark its functions with @pipeline.stage.")
        return entries


def _choices(stages: Sequence[Stage]) -> dict[str, list[Any]]:
    """The values of each key that selects among functions of one name."""
    choices: dict[str, list[Any]] = {}
    names = Counter(stage.name for stage in stages if stage.when)
    for stage in stages:
        for key, value in stage.when.items() if names[stage.name] > 1 else ():
            if value is not None:  # which asks only that the key is unset
                choices[key] = list(dict.fromkeys([*choices.get(key, ()), *stage.values_of(key)]))
    return choices


def _read_declarations(sources: Sources, name: str) -> list[dict[str, Any]]:
    try:
        module = import_current(sources, name)
    except BuildError:
        raise
    except Exception as error:
        import traceback

        last = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(f"{name} cannot be imported: {error!r}, at {last.filename}, line {last.lineno}.") from error
    entries = []
    for attribute, function in vars(module).items():
        mark = getattr(function, MARK, None) if inspect.isfunction(function) else None
        if mark is None or (function.__module__ != name and function.__module__.startswith(BUILT_IN)):
            continue
        entry: dict[str, Any] = {"kind": mark, "attribute": attribute}
        if isinstance(mark, StageOptions):
            entry |= {"kind": "stage", "stage": _describe_stage(function, mark)}
        label = entry.get("stage", {}).get("name")
        entries.append(entry | {"identity": f"{function.__module__}:{function.__qualname__}:{label}"})
    return entries


def stage_bindings(function: Callable[..., Any]) -> Bindings:
    options: StageOptions = getattr(function, MARK)
    return bindings_of(function, _section(function, options), given_by_engine(function))


def given_by_engine(function: Callable[..., Any]) -> tuple[str, ...]:
    options: StageOptions = getattr(function, MARK)
    return ("key", "item") if options.over else ("key",) if options.each else ()


def _section(function: Callable[..., Any], options: StageOptions) -> str:
    return options.config if options.config is not None else options.name or function.__name__


def _describe_stage(function: Callable[..., Any], options: StageOptions) -> dict[str, Any]:
    name = options.name or function.__name__
    if not name.isidentifier():
        raise InputError(f"{function.__module__}: a stage's name must be a Python name, got {name!r}.")
    parameters = inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters.values()
    each = options.each
    if options.over is not None and (each or not isinstance(options.over, str)):
        raise InputError(f"{function.__module__}.{name}: over takes the name of a stage, and does not go with each.")
    return {
        "name": name,
        "inputs": [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)],
        "bindings": stage_bindings(function),
        "when": dict(options.when),
        "target": options.target,
        "writes": list(options.writes),
        "assets": list(options.assets),
        "joins": options.joins,
        "gathers": list(options.gathers),
        "guards": list(options.guards),
        "over": options.over,
        "takes_item": any(p.name == "item" and p.kind is p.KEYWORD_ONLY for p in parameters),
        "each": each and f"{each.__module__}.{each.__qualname__}",
        "each_bindings": bindings_of(each, _section(function, options)) if each else [],
    }
