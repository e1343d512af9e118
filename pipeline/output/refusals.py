"""What is refused before anything runs, because writing `out` would lose something."""

import glob
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.errors import InputError
from pipeline.graph.own_paths import is_own
from pipeline.graph.plan import Job, Plan
from pipeline.output.bundles import ZARR_ROOT
from pipeline.output.inputs import Inputs
from pipeline.output.record import built_files, fault_in, read_record
from pipeline.output.spare_jobs import spare_job_folders
from pipeline.paths import BUILD_RECORD


def refuse_losses(plan: Plan, inputs: Inputs) -> None:
    top = _usable_record(plan.out)
    if plan.sweep and "jobs" not in top and built_files(top):
        raise _taken(plan.out, "one world", "a sweep")
    if not plan.sweep and (jobs := spare_job_folders(plan.out, 0)):
        raise _taken(plan.out, f"a sweep ({len(jobs):,} of its jobs)", "a single build")
    if "job" in top and "jobs" in read_record(plan.out.resolve().parent):
        raise _taken(plan.out, "a job of a sweep", "this build")
    for job in plan.jobs:
        record = _usable_record(job.folder) if plan.sweep else top
        if plan.sweep and "job" not in record and built_files(record):
            raise _taken(job.folder, "a world that is no job", "a sweep")
        for path in _foreseen(job, record) if inputs.lie_near(job.folder) else ():
            inputs.refuse_to_write(job.folder / path)


def _usable_record(folder: Path) -> dict[str, Any]:
    record = read_record(folder)
    if not record and (fault := fault_in(folder, record)):
        raise InputError(
            f"{folder / BUILD_RECORD} {fault}, so the files that were built there cannot be told from yours. "
            "Restore it from version control, or delete it along with the built files."
        )
    return record


def _taken(folder: Path, holding: str, build: str) -> InputError:
    return InputError(f"out: {folder} holds {holding}, which {build} would replace. Choose another out, or delete it.")


def _foreseen(job: Job, record: Mapping[str, Any]) -> Iterator[str]:
    """Paths that the job is known to write. The output folder itself refuses any others, before it changes a file."""
    for stage in (job.graph.steps[name].stage for name in job.graph.targets):
        if stage.target:
            yield from (path for path in stage.writes if not glob.has_magic(path))
            yield from (path for path in record.get("files", ()) if is_own(stage, path))
        else:
            yield f"{ZARR_ROOT}/{stage.name}/zarr.json"
