"""Building from Python."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import given_by_engine, stage_bindings
from pipeline.config.compose import ConfigFiles
from pipeline.config.jobs import Request, job_configs
from pipeline.config.parameters import call_arguments, read_values
from pipeline.config.settings import read_settings
from pipeline.errors import InputError
from pipeline.graph.plan import Plan, make_plan
from pipeline.graph.results import Result, input_folder
from pipeline.output.publish import JobReport, Publisher, report_on
from pipeline.output.record import built_files, read_record
from pipeline.paths import expand_user
from pipeline.run.builder import Watcher, carry_out
from pipeline.run.job_results import JobResults
from pipeline.run.reader import Reader

Folder = str | os.PathLike[str] | None


class World:
    """A finished build. `world[name]` is a stage's result, built now if no target needed it."""

    def __init__(self, request: Request, plan: Plan, done: JobResults, report: JobReport) -> None:
        self._request, self._plan, self._done = request, plan, done
        self.out = plan.out
        self.overrides = done.job.overrides
        self.figures = report.figures
        self.notes = report.notes
        self.stages = list(report.stages.values())
        self.changes = report.changes
        self.breaches = report.breaches
        self.moved = report.moved

    def __repr__(self) -> str:
        return f"World(out={str(self.out)!r}, figures={self.figures})"

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        return next(job_configs(self._request)).config

    @property
    def source_files(self) -> list[Path]:
        """The files whose edits could change this world: config, input files, and the code of its stages."""
        sources = self._plan.catalogue.sources
        steps = self._plan.steps
        found = [source.path for step in steps for source in sources.closure(step.stage.module) if source.path]
        found += [expand_user(file[1]).absolute() for step in steps for file in step.files]
        for result in self._done.results.values():
            found += [input_folder(self._plan.run, result.task) / path for path in result.stored.further_inputs]
        found += [path for folder in self._request.files.folders for path in folder.rglob("*.yaml")]
        return sorted(set(found))

    def __getitem__(self, name: str) -> Any:
        return self._read(name, None)

    def read[R](self, name: str, kind: type[R]) -> R:
        """A stage's result as the dataclass that it returned."""
        return self._read(name, kind)

    def _read(self, name: str, kind: type | None) -> Any:
        plan, results = self._plan, self._results(name, self._done)
        if name not in self._done.job.graph.steps:
            try:
                plan = make_plan(self._request, targets=[name])
            except InputError as error:
                raise KeyError(str(error).removeprefix("targets: ")) from None
            done = _finish(plan, Watcher(), lambda done: None)
            if done.error:
                raise done.error
            results = done.outputs
        reader = Reader(plan.run)
        if len({result.task.step.stage for result in results}) > 1:  # a target that several stages write
            return {path: data for result in results for path, data in reader.files(result).items()}
        values = {result.task.key: reader.value(result, kind) for result in results}
        return values.get(None, values)

    @staticmethod
    def _results(name: str, done: JobResults) -> list[Result]:
        return [result for result in done.results.values() if result.task.step.stage.name == name]


def _request(overrides: Sequence[str], config_dir: Folder, config_name: str) -> Request:
    return Request(overrides, files=ConfigFiles(None if config_dir is None else os.fspath(config_dir), config_name))


def _finish(plan: Plan, watcher: Watcher, on_job: Callable[[JobResults], None]) -> JobResults:
    finished = []

    def keep(done: JobResults) -> None:
        on_job(done)
        finished.append(done)

    carry_out(plan, watcher, keep)
    return finished[0]


def build(
    *overrides: str,
    config_dir: Folder = None,
    config_name: str = "config",
    write: bool = True,
    watcher: Watcher | None = None,
) -> World:
    """Build one world from overrides as on the command line, or raise BuildError. `write=False` leaves `out` be."""
    request = _request(overrides, config_dir, config_name)
    plan = make_plan(request)
    publisher = Publisher(plan) if write else None
    reports = []

    def conclude(done: JobResults) -> None:
        if publisher:
            reports.append(publisher.publish(done))
        else:
            reports.append(report_on(plan.run, done, read_record(plan.out), {}))

    done = _finish(plan, watcher or Watcher(), conclude)
    if done.error:
        raise done.error
    return World(request, plan, done, reports[0])


def configure(
    *overrides: str, config_dir: Folder = None, config_name: str = "config", resolve: bool = True
) -> dict[str, Any]:
    """The config that these overrides give. `resolve=False` leaves each ${...} as it is."""
    return next(job_configs(_request(overrides, config_dir, config_name), resolve)).config


def last_built(*overrides: str, config_dir: Folder = None, config_name: str = "config") -> tuple[Path, list[str]]:
    """The folder that these overrides would build into, and the files that the last build left there."""
    out = read_settings(configure(*overrides, config_dir=config_dir, config_name=config_name)).out_folder(sweep=False)
    return out, built_files(read_record(out))


def arguments(stage_function: Callable[..., Any], *overrides: str) -> dict[str, Any]:
    """The keyword arguments with which a build would call this stage."""
    values = read_values(stage_bindings(stage_function), configure(*overrides))
    return call_arguments(stage_function, values, given=given_by_engine(stage_function))
