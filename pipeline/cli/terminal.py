"""What a build shows: a progress bar on a terminal, plain lines anywhere else, and a summary at the end."""

import contextlib
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.graph.reasons import some
from pipeline.graph.results import Result
from pipeline.graph.tasks import Task
from pipeline.output.folder import Changes
from pipeline.output.publish import JobReport
from pipeline.paths import FAILED
from pipeline.run.builder import Watcher

MOST_NAMES = 12
MOST_ITEMS = 3  # of one stage, that get a row each
NOTABLE_SECONDS = 0.5


def say(text: str = "") -> None:
    print(text, flush=True)


def complain(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Progress(Watcher, logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._bar: Any = None
        self._running: dict[str, str] = {}
        self._done = self._total = 0
        self._items_told: Counter[str] = Counter()

    @contextlib.contextmanager
    def shown(self) -> Iterator[Progress]:
        log = logging.getLogger("pipeline")
        log.setLevel(logging.INFO)
        log.addHandler(self)
        try:
            yield self
        finally:
            log.removeHandler(self)
            if self._bar:
                self._bar.stop()

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())

    def planned(self, tasks: int) -> None:
        self._done, self._total = 0, tasks
        self._items_told.clear()
        if self._bar:
            self._bar.stop()
            self._bar = None
        if tasks and sys.stdout.isatty():
            from rich import progress

            columns = progress.BarColumn(24), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
            names = progress.TextColumn("{task.description}", markup=False)
            self._bar = progress.Progress(*columns, names, transient=True, redirect_stderr=sys.stderr.isatty())
            self._row = self._bar.add_task("", total=tasks)
            self._bar.start()

    def found(self, tasks: int) -> None:
        self._total += tasks
        if self._bar:
            self._bar.update(self._row, total=self._total)

    def started(self, task: Task) -> None:
        self._running[task.id] = task.name
        self._update()

    def finished(self, result: Result) -> None:
        self._running.pop(result.task.id, None)
        self._done += 1
        self._update()
        if not self._bar and result.status in ("ran", "failed") and self._is_worth_a_line(result):
            say(f"[{self._done}/{self._total}] {result.task.name} {result.status} in {result.seconds:.2f} s")

    @contextlib.contextmanager
    def resting(self) -> Iterator[None]:
        if self._bar:
            self._bar.stop()
        yield
        if self._bar:
            self._bar.start()

    def job_finished(self, number: int, tasks: int, seconds: float) -> None:
        self._done += tasks
        self._update()
        if not self._bar:
            say(f"[{self._done}/{self._total}] job {number} took {seconds:.2f} s")

    def _is_worth_a_line(self, result: Result) -> bool:
        """Of a stage's hundreds of items: the first few, and those that are slow or fail."""
        stage = result.task.step.stage.name
        self._items_told[stage] += result.task.key is not None
        return self._items_told[stage] <= MOST_NAMES or result.seconds >= NOTABLE_SECONDS or result.status == "failed"

    def _update(self) -> None:
        if self._bar:
            self._bar.update(self._row, completed=self._done, description=", ".join(self._running.values()))


def columns(rows: Iterable[Sequence[Any]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size_text(size: float) -> str:
    unit, scale = next(((unit, 10**power) for unit, power in (("GB", 9), ("MB", 6)) if size >= 10**power), ("kB", 1000))
    return f"{size / scale:.1f} {unit}"


def job_label(number: int, axes: Mapping[str, str]) -> str:
    return " ".join([f"job {number}", *(f"{key}={value}" for key, value in axes.items())])


def show_stages(entries: Sequence[Mapping[str, Any]]) -> None:
    """A row for each stage that ran. The tasks of a sweep or of many items share their stage's row."""
    ran: dict[str, list[Mapping[str, Any]]] = {}
    names = dict.fromkeys(entry["name"] for entry in entries if entry["status"] == "ran")
    items = Counter(name.partition("[")[0] for name in names)
    for entry in entries:
        if entry["status"] == "ran":
            stage = entry["name"].partition("[")[0]
            ran.setdefault(stage if items[stage] > MOST_ITEMS else entry["name"], []).append(entry)
    rows = []
    for name, each in ran.items():
        label = name if len(each) == 1 else f"{name} ×{len(each)}"
        reason = Counter(entry["reason"] for entry in each).most_common(1)[0][0]
        rows.append((label, f"{sum(entry['seconds'] for entry in each):6.2f} s", reason))
    statuses = Counter(entry["status"] for entry in entries)
    others = ", ".join(
        f"{statuses[status]:,} {status}" for status in ("cached", "failed", "skipped") if statuses[status]
    )
    say((f"Ran {count(statuses['ran'], 'task')}" if rows else "Nothing ran") + (f" ({others})" if others else ""))
    if rows:
        say(columns(rows))


def _figure_rows(name: str, by_item: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Many items share a row, which gives their range."""
    label, _, unit = name.rpartition("_") if name.endswith(("_m", "_s")) else (name, "", "")
    values = list(by_item.values())
    shown = {key: f"{value:,}" if type(value) in (int, float) else str(value) for key, value in by_item.items()}
    if len(values) > MOST_ITEMS:
        are_numbers = all(type(value) in (int, float) for value in values)
        extent = f"{min(values):,} to {max(values):,}" if are_numbers else some(list(dict.fromkeys(shown.values())))
        shown = {f" ×{len(values)}": extent}
    return [(label.replace("_", " ") + key, f"{text} {unit}".strip()) for key, text in shown.items()]


def show_figures(figures: Mapping[str, Any]) -> None:
    by_item: dict[str, dict[str, Any]] = {}
    for full_name, value in figures.items():
        name, bracket, key = full_name.partition("[")
        by_item.setdefault(name, {})[bracket + key] = value
    rows = [row for name, values in by_item.items() for row in _figure_rows(name, values)]
    if rows:
        half = (len(rows) + 1) // 2
        say("Figures")
        say(columns([(*left, " ", *right) for left, right in zip(rows[:half], [*rows[half:], ("", "")], strict=False)]))


def show_kept(folder: Path, changes: Changes) -> None:
    for path, place in changes.kept.items():
        say(f"{folder / path} was not as the build had left it. Your version is kept as {folder / place}.")


def show_files(folder: Path, files: Sequence[str], changes: Changes) -> None:
    names = list(dict.fromkeys("".join(path.partition("/")[:2]) for path in files))
    removed = f", {len(changes.removed):,} removed" if changes.removed else ""
    written = len(changes.written)
    say(f"Files in {folder} ({written:,} written{removed}, {len(files) - written:,} unchanged)")
    say("  " + "  ".join(["build.json", *names[:MOST_NAMES], *["…"] * (len(names) > MOST_NAMES)]))


def show_failure(report: JobReport, prefix: str = "") -> None:
    complain(f"error: {prefix}{report.error}")
    for path in report.error.files if report.error else ():
        complain(f"See {report.folder / FAILED / path}")
