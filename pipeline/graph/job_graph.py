"""One job's part of the graph. Its stages are known at once, and its tasks as its listers give their items."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.parameters import NOT_GIVEN, call_arguments, lookup, read_values
from pipeline.declare import MARK
from pipeline.errors import BuildError, InputError, did_you_mean
from pipeline.graph.items import Listed, as_key, key_label, labelled, needed_first, read_items
from pipeline.graph.results import Result
from pipeline.graph.tasks import Edge, Graph, Planned, Step, Task, Texts
from pipeline.home import memo

WHOLE = Listed(None)  # the one item of a stage that does not fan out


class JobGraph:
    def __init__(self, graph: Graph, config: Mapping[str, Any], catalogue: Catalogue, targets: Sequence[str]) -> None:
        self._graph, self._config, self._catalogue = graph, config, catalogue
        self._stages = catalogue.active(config)
        self._texts = Texts(config)
        self._upstream: dict[str, list[str]] = {}
        self.steps: dict[str, Step] = {}  # all that the job needs, upstream first
        self.sources: dict[str, list[tuple[str, str | None]]] = {}  # each stage's parameters, with their members
        self._items: dict[str, list[Listed]] = {}  # of the stages that fan out by config alone
        self._by_stage: dict[str, Planned] = {}
        self._unlisted: set[str] = set()
        self.targets = list(dict.fromkeys(name for target in targets for name in self._stages_of(target)))  # stages
        for name in self.targets:
            self._add(name, ())
        while guards := [
            name
            for name, stage in self._stages.items()
            if name not in self.steps and any(guarded in self.steps for guarded in stage.guards)
        ]:
            self._add(guards[0], ())

    @property
    def tasks(self) -> list[Task]:
        """Those planned so far, upstream first."""
        return [task for name in self.steps for task in self.tasks_of(name)]

    @property
    def outputs(self) -> list[Task]:
        return [task for name in self.targets for task in self.tasks_of(name)]

    def tasks_of(self, name: str) -> list[Task]:
        return list(self._by_stage.get(name, {}).values())

    def keys_in_config(self, name: str) -> list[Any]:
        return [item.key for item in self._items.get(name, ())]

    def unplanned_copy(self) -> JobGraph:
        """With its stages alone, to be grown in another process."""
        copy = object.__new__(JobGraph)
        vars(copy).update({name: vars(self)[name] for name in ("steps", "sources", "targets", "_stages", "_items")})
        copy._graph, copy._upstream, copy._by_stage, copy._unlisted = Graph(self._graph.run), {}, {}, set()
        return copy

    def upstream_of(self, name: str) -> list[str]:
        """The stages that this one runs over or takes."""
        if name not in self._upstream:
            names = [self._stages[name].over, *(member or parameter for parameter, member in self.sources[name])]
            self._upstream[name] = [each for each in dict.fromkeys(names) if each and each != name]
        return self._upstream[name]

    @property
    def unplanned(self) -> int:
        """How many stages wait for a lister."""
        return len(self.steps) - len(self._by_stage)

    def steps_to_come(self, to_run: Container[str]) -> list[Step]:
        """Those that have no tasks yet, or one of these."""
        return [
            step
            for name, step in self.steps.items()
            if name not in self._by_stage or any(task.id in to_run for task in self.tasks_of(name))
        ]

    def check_the_rest(self) -> None:
        """Refuse a bad value, or a plug-in that could never run, even if no target needs that stage."""
        for name, stage in self._stages.items():
            if name not in self.steps:
                self._graph.check_values(stage, self._config)
                is_plugin = stage.module in self._catalogue.plugins
                if is_plugin and all(lookup(self._config, key) != NOT_GIVEN for key, _ in stage.bindings):
                    JobGraph(Graph(self._graph.run), self._config, self._catalogue, [])._add(name, ())

    def grow(self, results: Mapping[str, Result]) -> Iterator[list[Task]]:
        """The tasks of each stage whose lister is in `results`. What the caller adds to those meanwhile is seen."""
        for name, step in self.steps.items():
            if name in self._by_stage or not all(each in self._by_stage for each in self.upstream_of(name)):
                continue
            listers = self.tasks_of(step.stage.over or "")
            if all(task.id in results for task in listers):
                self._plan(name, [results[task.id] for task in listers])
                yield self.tasks_of(name)

    def _plan(self, name: str, listers: Sequence[Result]) -> None:
        step, fault = self.steps[name], None
        alike = (step, repr(self.keys_in_config(name)), *[self._by_stage[each] for each in self.upstream_of(name)])
        if alike in self._graph.planned:
            self._by_stage[name] = self._graph.planned[alike]
            return
        made = self._by_stage.setdefault(name, Planned())
        if all(lister.trace for lister in listers):
            try:
                items = self._listed(step.stage, listers) if step.stage.over else self._items.get(name, [WHOLE])
                for item in needed_first(name, items) if name in step.stage.inputs else items:
                    value = item.value if step.stage.takes_item else None
                    made[item.key] = self._graph.task(step, item.key, tuple(self._edges(step.stage, item)), value)
                self._graph.planned[alike] = made
                return
            except BuildError as error:
                fault = str(error)
        # One task stands for the items that cannot be had. It fails or is skipped, and so is all that needs it.
        edges = tuple(Edge(lister.task.step.stage.name, None, lister.task.key, lister.task.id) for lister in listers)
        self._by_stage[name] = Planned({None: self._graph.task(step, None, edges, fault=fault)})
        self._unlisted.add(name)

    def _listed(self, stage: Stage, listers: Sequence[Result]) -> list[Listed]:
        if any(lister.stored.items is None for lister in listers):
            raise BuildError(f"{stage} runs over {stage.over}, which lists no items. It must return Items.")
        items = read_items(str(stage.over), [row for lister in listers for row in lister.stored.items or ()])
        taken = {name for other in self._stages.values() if other.over == stage.over for name in other.inputs}
        taken |= {name for name, other in self._stages.items() if other.joins in taken}
        for item in items:
            if unknown := sorted(item.needs.keys() - taken):
                raise BuildError(
                    f"{labelled(str(stage.over), item.key)} needs {unknown[0]}, which no stage over {stage.over} takes."
                    + did_you_mean(unknown[0], taken)
                )
        return items

    def _edges(self, stage: Stage, item: Listed) -> Iterator[Edge]:
        for parameter in stage.gathers:
            members = {member: None for each, member in self.sources[stage.name] if each == parameter}
            _require_keys(stage, item, parameter, members)
        for parameter, member in self.sources[stage.name]:
            if member and member not in item.needs.get(parameter, [member]):
                continue
            source = member or parameter
            tasks = self._by_stage[source]
            if source in self._unlisted:
                yield Edge(parameter, member, None, tasks[None].id)
            elif source in item.needs or source == stage.name:
                keys = [key for key in item.needs.get(source, ()) if (source, key) != (stage.name, item.key)]
                _require_keys(stage, Listed(item.key, None, {source: keys}), source, tasks)
                yield from (Edge(parameter, member, key, tasks[key].id) for key in dict.fromkeys(keys))
            elif stage.family and self._stages[source].family == stage.family and item.key in tasks:
                yield Edge(parameter, member, None, tasks[item.key].id)
            else:
                yield from (Edge(parameter, member, key, task.id) for key, task in tasks.items())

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

    def _add(self, name: str, path: tuple[str, ...]) -> None:
        if name in path:
            raise InputError(f"Stages need each other in a cycle: {' → '.join((*path[path.index(name) :], name))}.")
        if name in self.steps:
            return
        stage = self._stages[name]
        if stage.over:
            self._require_stage(stage.over, f"{stage} runs over")
            self._add(stage.over, (*path, name))
        self.sources[name] = [(each, member) for each in stage.inputs for member in self._members(stage, each)]
        for parameter, member in self.sources[name]:
            if member or parameter != name or not stage.over:  # an item may need others of its own stage
                self._add(member or parameter, (*path, name))
        self.steps[name] = self._graph.step(stage, self._config, self._catalogue, self._texts)
        if stage.each:
            self._items[name] = self._items_in_config(self.steps[name])

    def _members(self, stage: Stage, parameter: str) -> Sequence[str | None]:
        if parameter in stage.gathers:
            return sorted(name for name, other in self._stages.items() if other.joins == parameter)
        self._require_stage(parameter, f"{stage} takes", " Config parameters go after a *.")
        return [None]

    def _require_stage(self, name: str, use: str, advice: str = "") -> None:
        if name not in self._stages:
            hint = self._unselected(name) or did_you_mean(name, self._stages)
            raise InputError(f"{use} {name}, but no stage has that name.{hint}{advice}")

    def _items_in_config(self, step: Step) -> list[Listed]:
        """`each` is a lister with no inputs, so it need not wait for its turn in a build."""
        stage = step.stage
        values = read_values(stage.each_bindings, self._config)

        def list_keys() -> list[Any]:
            each = getattr(stage.load(self._catalogue.sources), MARK).each
            return json.loads(json.dumps(list(each(**call_arguments(each, values)))))

        counted = read_values(stage.each_bindings, self._config, self._graph.fingerprint)
        keys = memo(("keys", str(stage), step.code, values, counted), list_keys)
        return list(map(Listed, dict.fromkeys(map(as_key, keys))))


def _require_keys(stage: Stage, item: Listed, source: str, known: Mapping[Any, Any]) -> None:
    for key in item.needs.get(source, ()):
        if key not in known:
            hint = did_you_mean(key_label(key), map(key_label, known))
            raise BuildError(
                f"{labelled(stage.name, item.key)} needs {labelled(source, key)}, which does not exist."
                + (f" {source} does not fan out." if None in known else hint)
            )
