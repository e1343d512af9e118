"""Lets a sweep's workers write their own jobs, if they reach `out` as the client does."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.graph.results import Run
from pipeline.output.inputs import Inputs
from pipeline.output.publish import JobReport, JobWriter
from pipeline.paths import STAGING
from pipeline.records import read_if_present
from pipeline.run.job_results import JobResults

INVITATION = f"{STAGING}/workers"  # holds the id of the run whose workers may write, for as long as they may


@dataclass(frozen=True)
class WorkersWriter:
    out: Path
    built_on: dict[str, dict[str, str]]

    def __call__(self, run: Run, done: JobResults) -> JobReport | None:
        client = Path() if str(Path.cwd()) == run.folder else Path(run.folder)
        if not _is_invited(client / self.out, run):
            return None
        job, inputs = done.job, Inputs()
        inputs.add_all(job.inputs, client)
        writer = JobWriter(run, True, self.built_on, inputs)
        report = writer.try_to_publish(replace(done, job=replace(job, folder=client / job.folder)))
        return replace(report, folder=job.folder)


def invite_workers(out: Path, run: Run) -> None:
    with contextlib.suppress(OSError):  # the client then writes each job, and says what is wrong
        if not any(path.is_symlink() for path in (out / STAGING, out / INVITATION)):
            (out / STAGING).mkdir(parents=True, exist_ok=True)
            (out / INVITATION).write_bytes(run.id.encode())


def dismiss_workers(out: Path) -> None:
    with contextlib.suppress(OSError):
        if not (out / STAGING).is_symlink():
            (out / INVITATION).unlink()
            (out / STAGING).rmdir()


def _is_invited(out: Path, run: Run) -> bool:
    """Another user's files would be no use to the client."""
    try:
        is_same_user = not hasattr(os, "geteuid") or (out / INVITATION).stat().st_uid == os.geteuid()
        return is_same_user and os.access(out, os.W_OK) and read_if_present(out / INVITATION) == run.id.encode()
    except OSError:
        return False
