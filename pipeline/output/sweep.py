"""The files that describe a whole sweep."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.declare import Files, JobSummary
from pipeline.graph.plan import Plan
from pipeline.output.folder import Bundle, Changes, OutputFolder
from pipeline.output.publish import JobReport
from pipeline.output.spare_jobs import remove_spare_jobs

TABLE = "sweep.csv"


class Sweep:
    """Gathers what is kept of each job: a row, not its results."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._jobs: dict[int, JobSummary] = {}
        self.stages: dict[str, dict[str, Any]] = {}

    def add(self, number: int, report: JobReport) -> None:
        # A failed job's folder may hold an earlier world, which is not this job's.
        shown = [] if report.error else [path for path in report.files if path.count("/") < 2]
        error = str(report.error) if report.error else None
        self._jobs[number] = JobSummary(
            str(number), report.axes, report.figures, shown, error, self._plan.jobs[number].overrides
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

    def publish(self, built_on: Mapping[str, Any]) -> Changes:
        folder = OutputFolder(self._plan.out)
        remove_spare_jobs(folder, len(self._jobs))
        with folder.locked():
            files = folder.update([Bundle.of(self.files())])
            stages = [self.stages[task_id] for task_id in self._plan.tasks]
            folder.finish({"jobs": len(self._jobs), **built_on, "stages": stages, "files": files})
        return folder.changes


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
