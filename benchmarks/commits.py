"""Fresh copies of this commit and of the last release, to run side by side."""

import io
import subprocess
import tarfile

from benchmarks.measure import ROOT, Bench

RELEASE = "342f206"


def checked_out(commit: str, bench: Bench, name: str) -> Bench:
    """A bench in a new folder that holds the commit, with an empty `WORLDBAKE_HOME`."""
    folder = bench.folder / name
    archive = subprocess.run(
        ["git", "archive", commit, "pipeline", "stages", "conf"], cwd=ROOT, check=True, capture_output=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return Bench(folder, bench.terrains, {"PYTHONPATH": str(folder), "WORLDBAKE_HOME": str(folder / "home")})
