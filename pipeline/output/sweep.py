"""The files that describe a whole sweep."""

import contextlib
import csv
import io
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from pipeline.declare import Files, JobSummary
from pipeline.errors import BuildError
from pipeline.graph.plan import Job, Plan
from pipeline.output.by_workers import WorkersWriter, dismiss_workers, invite_workers
from pipeline.output.folder import Bundle, Changes, OutputFolder
from pipeline.output.publish import JobReport, Publisher
from pipeline.output.spare_jobs import remove_spare_jobs
from pipeline.paths import FAILED
from pipeline.privacy import shareable
from pipeline.records import digest_of
from pipeline.run.job_results import JobResults

TABLE = "sweep.csv"
REST = 50  # times as long as listing the jobs took, before they are listed again


class Sweep:
    """Gathers what is kept of each job: a row, not its results."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._jobs: dict[int, JobSummary] = {}
        self.stages: dict[str, dict[str, Any]] = {}

    def add(self, number: int, report: JobReport) -> None:
        # A job that could not be written may have an earlier world in its folder.
        own = [path for path in report.files if not report.error or path.startswith(f"{FAILED}/")]
        shown, job = [path for path in own if path.count("/") < 2 or report.error], self._plan.jobs[number]
        error = report.failure and shareable(report.failure)
        self._jobs[number] = JobSummary(
            str(number), report.axes, report.figures, shown, error, job.overrides, digest_of(job.recipe)[:12]
        )
        for task_id, entry in report.stages.items():
            if task_id not in self.stages or entry["status"] != "cached" == self.stages[task_id]["status"]:
                self.stages[task_id] = entry

    @property
    def jobs(self) -> list[JobSummary]:
        return [self._jobs[number] for number in sorted(self._jobs)]

    def files(self) -> Files:
        files = {TABLE: table(self.jobs)}
        for overview in self._plan.catalogue.overviews:
            files |= overview.load(self._plan.catalogue.sources)(self.jobs)
        return files


class SweepWriter(Sweep):
    """At every moment, the table and the pages list only jobs whose folders hold what they say."""

    def __init__(self, plan: Plan, on_report: Callable[[Job, JobReport], None]) -> None:
        super().__init__(plan)
        self._publisher, self._on_report = Publisher(plan), on_report
        self._due: float | None = None  # when next to list the finished jobs, once the earlier sweep's list is gone
        self.changes = Changes()

    def publish(self, done: JobResults) -> None:
        if self._due is None and not self._publisher.is_current(done):
            self._list_jobs()
        self.accept(done.job, self._publisher.try_to_publish(done))

    def ending(self) -> WorkersWriter:
        """Only the client knows the inputs of every job, so it writes them all if any input is at risk."""
        if self._due is None:
            self._list_jobs()
        dismiss_workers(self._plan.out)
        if not self._publisher.inputs.lie_near(self._plan.out):
            invite_workers(self._plan.out, self._plan.run)
        return WorkersWriter(self._plan.out, self._publisher.built_on)

    def accept(self, job: Job, report: JobReport) -> None:
        """A job that has been written, here or by a worker."""
        for name, path in report.further_inputs:
            self._publisher.inputs.add(name, path)
        self.add(job.number, report)
        self._on_report(job, report)
        if self._due is not None and time.monotonic() > self._due and len(self._jobs) < len(self._plan.jobs):
            with contextlib.suppress(BuildError):  # a spreadsheet may hold the table, which is only behind
                self._list_jobs()

    def finish(self) -> None:
        """Also after a stop, with the jobs that were finished."""
        dismiss_workers(self._plan.out)
        is_whole = len(self._jobs) == len(self._plan.jobs)
        if is_whole or self._due is not None:
            self._list_jobs(remove_spare=is_whole)

    def _list_jobs(self, remove_spare: bool = False) -> None:
        plan, began = self._plan, time.monotonic()
        folder = OutputFolder(plan.out, self._publisher.inputs)
        folder.changes = self.changes
        try:
            if remove_spare:
                remove_spare_jobs(folder, len(plan.jobs))
            with folder.locked():
                files = folder.update([Bundle.of(self.files())] if self._jobs else [])
                stages = list(self.stages.values())
                folder.finish({"jobs": len(self._jobs), **self._publisher.built_on, "stages": stages, "files": files})
        finally:
            self._due = time.monotonic() + REST * (time.monotonic() - began)


def table(jobs: Sequence[JobSummary]) -> bytes:
    axes = list(jobs[0].axes)
    figures = list(dict.fromkeys(name for job in jobs for name in job.figures))
    rows: list[list[Any]] = [["job", *axes, "status", *figures, "error"]]
    for job in jobs:
        values = [job.figures.get(name, "") for name in figures]
        rows.append([job.folder, *job.axes.values(), "failed" if job.error else "built", *values, job.error or ""])
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell) and not re.fullmatch(r"-[\d.]+", cell)
    return f"'{cell}" if is_formula else cell
