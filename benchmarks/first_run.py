"""The very first build, with every kernel still to compile, beside the same in the last release."""

import io
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.levels import SHOWCASE
from benchmarks.measure import ROOT, Bench, Row, medians

RELEASE = "342f206"
DEFAULT = "town=A", "grade=0.25"


def _checkout(commit: str, folder: Path) -> Path:
    archive = subprocess.run(
        ["git", "archive", commit, "pipeline", "stages", "conf"], cwd=ROOT, check=True, capture_output=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def rows(bench: Bench) -> Iterator[Row]:
    """Each is run once, in a fresh copy of a commit, with an empty `WORLDBAKE_HOME`."""

    def first(name: str, commit: str, *arguments: str) -> float:
        folder = _checkout(commit, bench.folder / name)
        fresh = Bench(folder, None, {"PYTHONPATH": str(folder), "WORLDBAKE_HOME": str(folder / "home")})
        return medians(lambda: fresh.worldbake(*arguments), rounds=1)[0]

    released, peer = first("released", RELEASE, *DEFAULT), f"The very first `town=A grade=0.25` at {RELEASE}"
    yield Row("The very first `town=A grade=0.25`", first("default", "HEAD", *DEFAULT), peer, released, 1)
    yield Row("The very first showcase", first("showcase", "HEAD", *SHOWCASE), peer, released, 1 / 3)
