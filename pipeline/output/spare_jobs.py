"""The job folders that an earlier, longer sweep left in `out`."""

import re
from pathlib import Path

from pipeline.output.folder import OutputFolder
from pipeline.output.record import read_record
from pipeline.paths import STAGING


def spare_job_folders(out: Path, jobs: int) -> list[Path]:
    numbered = [each for each in out.glob("[0-9]*") if re.fullmatch("[0-9]+", each.name) and int(each.name) >= jobs]
    return sorted(each for each in numbered if not each.is_symlink() and _is_a_job(each))


def _is_a_job(folder: Path) -> bool:
    """One that was killed while it was first written has only a journal."""
    record = read_record(folder)
    return "job" in record if record else (folder / STAGING / "journal").is_file()


def remove_spare_jobs(out: OutputFolder, jobs: int) -> None:
    """Call it before locking `out`: folders share a few locks, so two are never held at once."""
    for path in spare_job_folders(out.folder, jobs):
        job = OutputFolder(path, out.inputs)
        with job.locked():
            job.update([])
            job.finish(None)
        out.changes.removed += [f"{path.name}/{each}" for each in job.changes.removed]
        out.changes.kept |= {f"{path.name}/{old}": f"{path.name}/{new}" for old, new in job.changes.kept.items()}
