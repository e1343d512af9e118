"""The tasks that jobs need. A task that several jobs share exists once."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.parameters import NOT_GIVEN, call_arguments, lookup, read_values
from pipeline.declare import MARK
from pipeline.errors import InputError, did_you_mean
from pipeline.graph.inputs import fingerprint
from pipeline.home import memo
from pipeline.paths import expand_user
from pipeline.records import digest_of


@dataclass(frozen=True, eq=False)
class Step:
    """A stage with its code and config settled."""

    stage: Stage
    plugins: tuple[str, ...]
    code: dict[str, str]
    values: list[Any]
    counted: list[Any]  # `values`, with each input file's fingerprint in place of its path
    files: list[tuple[str, str, list[str], str]]  # config key, path, sidecars, fingerprint
    digest: str


@dataclass(frozen=True, slots=True)
class Edge:
    """An input. `member` places it in a collection, and `key` in the results of a stage that fans out."""

    parameter: str
    member: str | None
    key: Any
    task: str


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    """`id` hashes the step and the ids upstream, so it is known before anything runs."""

    id: str
    step: Step
    key: Any  # None unless the stage fans out
    edges: tuple[Edge, ...]

    @property
    def name(self) -> str:
        return self.step.stage.name if self.key is None else f"{self.step.stage.name}[{key_label(self.key)}]"


def key_label(key: Any) -> str:
    return ",".join(map(key_label, key)) if isinstance(key, tuple) else str(key)


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


class Graph:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}  # upstream first
        self._steps: dict[tuple[Stage, str], Step] = {}
        self._code: dict[Stage, tuple[dict[str, str], str]] = {}
        self._checked: set[tuple[Stage, str]] = set()
        self._fingerprint = functools.cache(fingerprint)

    def add_job(self, config: Mapping[str, Any], catalogue: Catalogue, targets: Sequence[str]) -> JobGraph:
        return JobGraph(self, config, catalogue, targets)

    def fingerprint(self, key: str, path: str, sidecars: list[str]) -> str:
        if not path.strip():
            raise InputError(f"{key}: expected a path, got nothing.")
        return self._fingerprint(key, expand_user(path), tuple(sidecars))

    def step(self, stage: Stage, config: Mapping[str, Any], catalogue: Catalogue) -> Step:
        given = (stage, repr([lookup(config, key) for key, _ in stage.bindings]))
        if given not in self._steps:
            if stage not in self._code:
                code = stage.code(catalogue.sources)
                self._code[stage] = code, digest_of(code)
            code, code_digest = self._code[stage]
            files = []

            def count_file(key: str, path: str, sidecars: list[str]) -> str:
                files.append((key, path, sidecars, self.fingerprint(key, path, sidecars)))
                return files[-1][3]

            counted = read_values(stage.bindings, config, count_file)
            values = read_values(stage.bindings, config) if files else counted
            digest = digest_of(str(stage), code_digest, counted)
            self._steps[given] = Step(stage, catalogue.plugins, code, values, counted, files, digest)
        return self._steps[given]

    def check_values(self, stage: Stage, config: Mapping[str, Any]) -> None:
        """Check what is given, for a stage that is not needed."""
        bindings = stage.bindings + stage.each_bindings
        values = [lookup(config, key) for key, _ in bindings]
        if (given := (stage, repr(values))) not in self._checked:
            read_values([each for each, value in zip(bindings, values, strict=True) if value != NOT_GIVEN], config)
            self._checked.add(given)

    def task(self, step: Step, key: Any, edges: tuple[Edge, ...]) -> Task:
        # Paths count here, though not in a cache key: equal files in two folders may name different further files.
        identity = digest_of(step.digest, [file[1] for file in step.files], key, [edge.task for edge in edges])
        task_id = f"{step.stage.name}-{identity[:32]}"
        return self.tasks.setdefault(task_id, Task(task_id, step, key, edges))


class JobGraph:
    """One job's part of the graph. `tasks` is all that it needs, upstream first, and `outputs` what it writes."""

    def __init__(self, graph: Graph, config: Mapping[str, Any], catalogue: Catalogue, targets: Sequence[str]) -> None:
        self._graph, self._config, self._catalogue = graph, config, catalogue
        self._stages = catalogue.active(config)
        self.by_stage: dict[str, list[Task]] = {}
        names = dict.fromkeys(name for target in targets for name in self._stages_of(target))
        self.outputs = [task for name in names for task in self._add(name, ())]
        while guards := [
            name
            for name, stage in self._stages.items()
            if name not in self.by_stage and any(guarded in self.by_stage for guarded in stage.guards)
        ]:
            self._add(guards[0], ())
        self.tasks = [task for tasks in self.by_stage.values() for task in tasks]

    def check_the_rest(self) -> None:
        """Refuse a bad value, or a plug-in that could never run, even if no target needs that stage."""
        for name, stage in self._stages.items():
            if name not in self.by_stage:
                self._graph.check_values(stage, self._config)
                is_plugin = stage.module in self._catalogue.plugins
                if is_plugin and all(lookup(self._config, key) != NOT_GIVEN for key, _ in stage.bindings):
                    JobGraph(Graph(), self._config, self._catalogue, [])._add(name, ())

    def _stages_of(self, target: str) -> list[str]:
        names = [name for name, stage in self._stages.items() if target in (name, stage.target)]
        if not names:
            known = sorted({stage.target or name for name, stage in self._stages.items()})
            hint = self._unselected(target) or f"{did_you_mean(target, known)} Targets: {', '.join(known)}."
            raise InputError(f"targets: there is no target or stage {target}.{hint}")
        return names

    def _unselected(self, name: str) -> str:
        ways = [stage.when for stage in self._catalogue.stages if name in (stage.name, stage.target)]
        needs = " or ".join(" ".join(f"{key}={value}" for key, value in when.items()) for when in ways)
        return f" It needs {needs}." if ways else ""

    def _add(self, name: str, path: tuple[str, ...]) -> list[Task]:
        if name in path:
            raise InputError(f"Stages need each other in a cycle: {' → '.join((*path[path.index(name) :], name))}.")
        if name not in self.by_stage:
            stage = self._stages[name]
            upstream = [(parameter, member) for parameter in stage.inputs for member in self._members(stage, parameter)]
            sources = [(p, member, self._add(member or p, (*path, name))) for p, member in upstream]
            step = self._graph.step(stage, self._config, self._catalogue)
            by_key = [{task.key: task for task in tasks} for _, _, tasks in sources]
            made = []
            for key in self._keys(step):
                edges = []
                for (parameter, member, tasks), keyed in zip(sources, by_key, strict=True):
                    if stage.each and self._stages[member or parameter].each == stage.each and key in keyed:
                        edges.append(Edge(parameter, member, None, keyed[key].id))
                    else:
                        edges += [Edge(parameter, member, task.key, task.id) for task in tasks]
                made.append(self._graph.task(step, key, tuple(edges)))
            self.by_stage[name] = made
        return self.by_stage[name]

    def _members(self, stage: Stage, parameter: str) -> Sequence[str | None]:
        if parameter in stage.gathers:
            return sorted(name for name, other in self._stages.items() if other.joins == parameter)
        if parameter not in self._stages:
            hint = self._unselected(parameter) or did_you_mean(parameter, self._stages)
            raise InputError(
                f"{stage} takes {parameter}, but no stage has that name.{hint} Config parameters go after a *."
            )
        return [None]

    def _keys(self, step: Step) -> list[Any]:
        stage = step.stage
        if not stage.each:
            return [None]
        values = read_values(stage.each_bindings, self._config)

        def list_keys() -> list[Any]:
            each = getattr(stage.load(self._catalogue.sources), MARK).each
            return json.loads(json.dumps(list(each(**call_arguments(each, values)))))

        counted = read_values(stage.each_bindings, self._config, self._graph.fingerprint)
        return list(dict.fromkeys(map(_hashable, memo(("keys", str(stage), step.code, values, counted), list_keys))))
