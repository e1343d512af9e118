"""Writes a finished job to its folder, with the `build.json` that says what ran and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pipeline.errors import BuildError
from pipeline.graph.keys import recipe_of
from pipeline.graph.plan import Plan
from pipeline.graph.reasons import why_it_runs
from pipeline.graph.results import Result, Run, input_folder, traces_of
from pipeline.output.bundles import bundles_of
from pipeline.output.folder import Bundle, Changes, OutputFolder, digest_on_disk
from pipeline.output.inputs import Inputs
from pipeline.output.record import built_files, outcomes, read_record
from pipeline.output.refusals import refuse_losses
from pipeline.paths import FAILED
from pipeline.privacy import shareable
from pipeline.run.job_results import JobResults
from pipeline.run.reader import Reader


@dataclass
class JobReport:
    folder: Path
    axes: dict[str, str]
    stages: dict[str, dict[str, Any]]  # `build.json`'s entries, by task id
    figures: dict[str, Any]
    notes: list[str]
    error: BuildError | None
    files: list[str] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    breaches: list[str] = field(default_factory=list)  # what makes it a draft
    moved: list[str] = field(default_factory=list)  # how it differs from the last build in its folder
    further_inputs: list[tuple[str, Path]] = field(default_factory=list)

    @property
    def failure(self) -> str | None:
        """Why the job does not count as built, though a draft's files are written."""
        if self.error:
            return str(self.error)
        return "\n  ".join(["This is a draft, which breaks rules.", *self.breaches]) if self.breaches else None


def environment(plan: Plan) -> dict[str, dict[str, str]]:
    """The platform, and the version of each library on which the plan's results depend."""
    installed = plan.catalogue.sources.installed
    codes = {id(step.code): step.code for step in plan.steps}
    names = sorted({name for code in codes.values() for name in code if name in installed.versions})
    return {"platform": installed.platform, "versions": {name: installed.versions[name] for name in names}}


def keys_in(record: Mapping[str, Any]) -> dict[str, str]:
    """The cache key from which each stage in a folder was last built."""
    return {stage["name"]: stage["key"] for stage in record.get("stages", ()) if isinstance(stage.get("key"), str)}


def further_inputs(run: Run, done: JobResults) -> list[tuple[str, Path]]:
    """Each file that a task was seen to read, after that task's name."""
    return [
        (result.task.name, input_folder(run, result.task) / path)
        for result in done.results.values()
        for path, seen in (result.trace.further_inputs.items() if result.trace else ())
        if seen
    ]


def report_on(run: Run, done: JobResults, record: Mapping[str, Any], repaired: Mapping[str, float]) -> JobReport:
    results = done.results.values()
    repaired = {**repaired, **{task: seconds for result in results for task, seconds in result.repaired.items()}}
    last_keys = keys_in(record)
    traces = [result.trace for result in results if result.trace]
    return JobReport(
        folder=done.job.folder,
        axes=done.job.axes,
        stages={each.task.id: _entry(run, each, last_keys.get(each.task.name), repaired) for each in results},
        figures=done.figures,
        notes=list(dict.fromkeys(note for trace in traces for note in trace.notes)),
        error=done.error,
        further_inputs=further_inputs(run, done),
        breaches=[breach for trace in traces for breach in trace.breaches],
    )


def _entry(run: Run, result: Result, last_key: str | None, repaired: Mapping[str, float]) -> dict[str, Any]:
    status, seconds = result.status, result.seconds
    if status == "cached" and result.task.id in repaired:
        status, seconds, reason = "ran", repaired[result.task.id], "its cache entry was damaged or gone"
    elif status == "ran":
        reason = why_it_runs(run.cache.recipe(last_key or ""), recipe_of(result.task, traces_of(result.inputs or ())))
        if last_key == result.stored.key and not result.stored.further_inputs:
            reason = "its cache entry was damaged or gone"
    elif status == "cached":
        reason = "unchanged" if last_key == result.stored.key else "built before"
    elif status == "failed":
        reason = str(result.error)
    else:
        reason = f"needs {next(each.task.name for each in result.inputs or () if each.trace is None)}"
    key = result.trace.key if result.trace else last_key
    name, reason = result.task.name, shareable(reason)
    return {"name": name, "status": status, "seconds": round(seconds, 3), "reason": reason, "key": key}


@dataclass
class JobWriter:
    run: Run
    sweep: bool
    built_on: dict[str, dict[str, str]]
    inputs: Inputs

    def try_to_publish(self, done: JobResults) -> JobReport:
        """A sweep's job that cannot be written stops no other."""
        try:
            return self.publish(done)
        except BuildError as error:
            return replace(report_on(self.run, done, {}, {}), error=error)

    def publish(self, done: JobResults) -> JobReport:
        """A build that failed leaves the last good world. A sweep's job does not: it would pass for the new one's."""
        job = done.job
        for name, path in further_inputs(self.run, done):
            self.inputs.add(name, path)
        folder, reader = OutputFolder(job.folder, self.inputs, self.run.cache.map), Reader(self.run)
        heading = {**({"job": job.axes} if self.sweep else {}), "overrides": job.overrides, **self.built_on}
        with folder.locked() as record:
            moved = []
            if error := done.error:
                evidence = Bundle.of({f"{FAILED}/{path}": data for path, data in error.files.items()})
                files = folder.update([evidence], lambda path: not self.sweep and not path.startswith(f"{FAILED}/"))
                if built_files({"files": files}):
                    heading = {name: record.get(name, value) for name, value in heading.items()}
            else:
                bundles = bundles_of(done.outputs, reader)
                moved = [] if self.sweep else self._compare(job.folder, record, bundles)
                files = folder.update(bundles)
            report = report_on(self.run, done, record, reader.repaired)
            report.files, report.changes, report.moved = list(files), folder.changes, moved
            folder.finish(
                {**heading, "figures": report.figures, "stages": list(report.stages.values()), "files": files}
            )
        return report

    def _compare(self, folder: Path, record: Mapping[str, Any], bundles: Sequence[Bundle]) -> list[str]:
        return []


class Publisher(JobWriter):
    """Writes a plan's jobs. Make it before anything runs: it refuses a plan that would lose what `out` holds."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.run, plan.sweep, environment(plan), Inputs())
        self.plan = plan
        self.inputs.add_all(each for job in plan.jobs for each in job.inputs)
        refuse_losses(plan, self.inputs)

    def _compare(self, folder: Path, record: Mapping[str, Any], bundles: Sequence[Bundle]) -> list[str]:
        """What each declared comparison says of its file, if that is as the last build left it and will now change."""
        catalogue, lines = self.plan.catalogue, []
        for path, comparison in catalogue.comparisons.items():
            last = record.get("files", {}).get(path)
            for bundle in bundles:
                if last and bundle.digests.get(path, last) != last and digest_on_disk(folder / path) == last:
                    lines += comparison.load(catalogue.sources)((folder / path).read_bytes(), bundle.fetch()[path])
        return lines

    def is_current(self, done: JobResults) -> bool:
        """Whether the job's folder was last built from the same values, with the same results."""
        record, job = read_record(done.job.folder), done.job
        if (record.get("job"), record.get("overrides")) != (job.axes, job.overrides):
            return False
        return outcomes(record["stages"]) == outcomes(report_on(self.plan.run, done, {}, {}).stages.values())
