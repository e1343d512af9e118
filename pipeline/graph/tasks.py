"""The tasks that jobs need. A task that several jobs share exists once."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.parameters import NOT_GIVEN, lookup, read_values
from pipeline.errors import InputError
from pipeline.graph.inputs import fingerprint
from pipeline.graph.items import labelled
from pipeline.paths import expand_user
from pipeline.records import digest_of, sha256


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
    item: str | None = None  # its item's value, as text
    fault: str | None = None  # why the stage's items cannot be planned, if this task stands for them

    @property
    def name(self) -> str:
        return labelled(self.step.stage.name, self.key)


class Planned(dict[Any, Task]):
    """A stage's tasks by key. It is hashed by identity, so that it can stand for them all."""

    __hash__, __eq__ = object.__hash__, object.__eq__  # type: ignore[assignment]


class Texts(dict[str, str]):
    """Each value of one job's config as text, by its key. Many stages read the same keys."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config = config

    def __missing__(self, key: str) -> str:
        return self.setdefault(key, repr(lookup(self._config, key)))


class Graph:
    def __init__(self, run: str) -> None:
        self.run = run
        self.tasks: dict[str, Task] = {}  # upstream first
        self._steps: dict[tuple[Stage, tuple[str, ...]], Step] = {}
        self._code: dict[Stage, tuple[dict[str, str], str]] = {}
        self._checked: set[tuple[Stage, str]] = set()
        self._read: dict[tuple[Stage, int, str], Any] = {}  # the checked value of each binding that names no file
        self.planned: dict[Any, Planned] = {}  # by a step and what is planned upstream of it, which jobs often share
        self._fingerprints: dict[tuple[str, str, tuple[str, ...]], str] = {}

    def fingerprint(self, key: str, path: str, sidecars: list[str]) -> str:
        if not path.strip():
            raise InputError(f"{key}: expected a path, got nothing.")
        if (given := (key, path, tuple(sidecars))) not in self._fingerprints:
            self._fingerprints[given] = fingerprint(key, expand_user(path), sidecars, self.run)
        return self._fingerprints[given]

    def step(self, stage: Stage, config: Mapping[str, Any], catalogue: Catalogue, texts: Texts) -> Step:
        given = (stage, tuple([texts[key] for key, _ in stage.bindings]))
        if given not in self._steps:
            if stage not in self._code:
                code = stage.code(catalogue.sources)
                self._code[stage] = code, digest_of(code)
            code, code_digest = self._code[stage]
            files: list[tuple[str, str, list[str], str]] = []

            def count_file(key: str, path: str, sidecars: list[str]) -> str:
                files.append((key, path, sidecars, self.fingerprint(key, path, sidecars)))
                return files[-1][3]

            def read(number: int, text: str) -> Any:
                if (stage, number, text) in self._read:
                    return self._read[stage, number, text]
                before, [value] = len(files), read_values([stage.bindings[number]], config, count_file)
                return value if len(files) > before else self._read.setdefault((stage, number, text), value)

            counted = list(itertools.starmap(read, enumerate(given[1])))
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

    def task(
        self, step: Step, key: Any, edges: tuple[Edge, ...], item: str | None = None, fault: str | None = None
    ) -> Task:
        # Paths count here, though not in a cache key: equal files in two folders may name different further files.
        paths = [file[1] for file in step.files]
        identity = repr((step.digest, paths, key, fault, [(edge.parameter, edge.key, edge.task) for edge in edges]))
        task_id = f"{step.stage.name}-{sha256(f'{identity}{item}'.encode())[:32]}"
        if task_id not in self.tasks:
            self.tasks[task_id] = Task(task_id, step, key, edges, item, fault)
        return self.tasks[task_id]
