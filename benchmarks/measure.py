"""Timing by the clock, with the rivals taking turns so that a busy moment falls on each alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Bench:
    folder: Path
    terrains: Path | None
    variables: Mapping[str, str] = field(default_factory=dict)  # of the environment

    def python(self, *arguments: Any, one_core: bool = False) -> str:
        """A whole process in the scratch folder. Returns what it printed."""
        pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(ROOT), **self.variables},
            capture_output=True,
            text=True,
            preexec_fn=pin,
        )
        require(done.returncode == 0, f"{arguments} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def worldbake(self, *arguments: str, one_core: bool = False) -> None:
        self.python("-m", "pipeline", *arguments, one_core=one_core)


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None  # the least ratio aimed at

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        verdict = (
            "" if self.target is None else f"{self.target:.3g}×, {'met' if ratio >= self.target else '**missed**'}"
        )
        return f"| {self.work} | {_time(self.ours)} | {self.peer} | {_time(self.theirs)} | {ratio:.2f}× | {verdict} |"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def require(agreed: Any, otherwise: str) -> None:
    if not agreed:
        raise SystemExit(otherwise)


def medians(*rivals: Callable[[], Any], rounds: int) -> list[float]:
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds):
        for rival, taken in zip(rivals, times, strict=True):
            started = time.perf_counter()
            rival()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken) for taken in times]
