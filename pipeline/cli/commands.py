"""The engine's own commands. Each takes a request and returns the exit status."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.cli import terminal
from pipeline.cli.terminal import columns, count, say, size_text
from pipeline.config.jobs import Request, job_configs
from pipeline.config.settings import Settings, parse_size, read_settings
from pipeline.errors import BuildError
from pipeline.graph.plan import Job, Plan, make_plan
from pipeline.graph.reasons import own_changes, why_it_runs
from pipeline.graph.results import Result, recipe_of
from pipeline.home import forget_old
from pipeline.output.bundles import bundles_of
from pipeline.output.folder import Bundle, digest_on_disk, read_record, wanted_digests
from pipeline.output.publish import JobReport, environment, keys_in, publish, report_on
from pipeline.output.spare_jobs import spare_job_folders
from pipeline.output.sweep import TABLE, Sweep
from pipeline.run.builder import JobResults, carry_out
from pipeline.run.execute import Reader
from pipeline.store import gc as cache_gc
from pipeline.store.cache import Cache


def build(request: Request) -> int:
    """Build the targets."""
    started = time.perf_counter()
    plan = make_plan(request)
    status = _build_sweep(plan) if plan.sweep else _build_one(plan)
    if not status:
        say(f"Done in {time.perf_counter() - started:.2f} s")
    return status


def _build_one(plan: Plan) -> int:
    reports: list[JobReport] = []
    with terminal.Progress().shown() as progress:
        carry_out(plan, progress, lambda done: reports.append(publish(plan, done, environment(plan))))
    [report] = reports
    terminal.show_stages(list(report.stages.values()))
    for note in report.notes:
        say(f"Note: {note}")
    terminal.show_kept(plan.out, report.changes)
    if report.error:
        terminal.show_failure(report)
        return report.error.exit_status
    terminal.show_figures(report.figures)
    terminal.show_files(plan.out, report.files, report.changes)
    return 0


def _build_sweep(plan: Plan) -> int:
    sweep, built_on = Sweep(plan), environment(plan)
    notes: dict[str, None] = {}

    def conclude(done: JobResults) -> None:
        try:
            report = publish(plan, done, built_on)
        except BuildError as error:  # a job that cannot be written stops no other
            report = report_on(plan.run, done, {}, {})
            report.error = error
        sweep.add(done.job.number, report)
        notes.update(dict.fromkeys(report.notes))
        terminal.show_kept(report.folder, report.changes)
        if report.error:
            terminal.show_failure(report, f"{terminal.job_label(done.job.number, report.axes)}: ")

    with terminal.Progress().shown() as progress:
        carry_out(plan, progress, conclude)
    terminal.show_kept(plan.out, sweep.publish(built_on))
    terminal.show_stages([sweep.stages[task_id] for task_id in plan.tasks])
    for note in list(notes)[: terminal.MOST_NAMES]:
        say(f"Note: {note}")
    jobs = sweep.jobs
    failed = sum(job.error is not None for job in jobs)
    say(f"Built {len(jobs) - failed:,} of {count(len(jobs), 'job')}")
    figures = list(max(jobs, key=lambda job: len(job.figures)).figures)[:7]
    rows = [
        [
            job.folder,
            *job.axes.values(),
            *(job.figures.get(name, "") for name in figures),
            "failed" if job.error else "",
        ]
        for job in jobs[:16]
    ]
    say(columns([["job", *jobs[0].axes, *figures, ""], *rows]))
    say(f"Files in {plan.out}: a folder a job, and {', '.join(read_record(plan.out)['files'])}. {TABLE} has every row.")
    return 1 if failed else 0


def explain(request: Request) -> int:
    """Show the graph, and what would run and why, without running it."""
    plan = make_plan(request)
    known = plan.cached(mark_used=False)
    shown: set[str] = set()
    for job in plan.jobs:
        last_keys = keys_in(read_record(job.folder))
        rows = [_forecast(plan, task.id, known, last_keys) for task in job.tasks if task.id not in shown]
        shown.update(task.id for task in job.tasks)
        if plan.sweep:
            say(terminal.job_label(job.number, job.axes))
        say(columns(rows) if rows else "  the same as an earlier job")
    say(f"{len(known):,} of {count(len(plan.tasks), 'task')} cached")
    return 0


def _forecast(plan: Plan, task_id: str, known: Mapping[str, Result], last_keys: Mapping[str, str]) -> list[str]:
    task = plan.tasks[task_id]
    inputs = [known.get(edge.task) for edge in task.edges]
    names = dict.fromkeys(plan.tasks[edge.task].step.stage.name for edge in task.edges)
    graph = f"← {', '.join(names)}" if names else ""
    if task_id in known:
        return [task.name, "cached", graph]
    old, new = plan.run.cache.recipe(last_keys.get(task.name, "")), recipe_of(task, inputs)
    if old is None or None not in inputs or own_changes(old, new):
        return [task.name, "will run", f"{graph}  ({why_it_runs(old, new)})".strip()]
    pending = dict.fromkeys(plan.tasks[edge.task].step.stage.name for edge in task.edges if edge.task not in known)
    return [task.name, "may run", f"{graph}  (if {' or '.join(pending)} changes)"]


def check(request: Request) -> int:
    """Exit 1, listing the files, if `out` differs from what the config builds. Changes nothing in `out`."""
    plan = make_plan(request)
    sweep = Sweep(plan)
    faults: list[str] = []

    def compare(done: JobResults) -> None:
        report = report_on(plan.run, done, {}, {})
        if report.error:
            faults.append(f"{_where(plan, done.job)} cannot be built: {report.error}")
        else:
            bundles = bundles_of(done.outputs, Reader(plan.run))
            report.files = list(wanted_digests(bundles))
            faults.extend(_differences(done.job.folder, bundles))
        sweep.add(done.job.number, report)
        if done.error and not plan.sweep:
            raise done.error

    with terminal.Progress().shown() as progress:
        carry_out(plan, progress, compare)
    if plan.sweep:
        faults += _differences(plan.out, [Bundle.of(sweep.files())])
        faults += [f"{folder}: no longer built" for folder in spare_job_folders(plan.out, len(plan.jobs))]
    for line in _environment_changes(read_record(plan.out), environment(plan)):
        say(line)
    for fault in sorted(faults):
        say(fault)
    say(f"{plan.out} {'differs from' if faults else 'is'} what the config builds")
    return 1 if faults else 0


def _where(plan: Plan, job: Job) -> str:
    return terminal.job_label(job.number, job.axes) if plan.sweep else str(plan.out)


def _differences(folder: Path, bundles: Sequence[Bundle]) -> list[str]:
    wanted = wanted_digests(bundles)
    faults = []
    for path in wanted.keys() | read_record(folder).get("files", {}).keys():
        found = digest_on_disk(folder / path)
        if found != wanted.get(path):
            fault = "missing" if found is None else "differs" if path in wanted else "no longer built"
            faults.append(f"{folder / path}: {fault}")
    return faults


def _environment_changes(record: Mapping[str, Any], now: Mapping[str, Mapping[str, str]]) -> list[str]:
    return [
        f"Built with {name} {before}, and checked with {value}: the same bytes are not promised."
        for section, values in now.items()
        for name, value in values.items()
        if (before := record.get(section, {}).get(name, value)) != value
    ]


def _settings(request: Request) -> Settings:
    return read_settings(next(job_configs(request)).config)


def verify(request: Request) -> int:
    """Read the whole cache and drop what is damaged."""
    found = cache_gc.verify(Cache(_settings(request).cache))
    say(f"{count(found.entries, 'result')} intact ({size_text(found.size)}); dropped {found.dropped:,} damaged")
    return 0


def gc(request: Request) -> int:
    """Trim the cache to `cache_size`, least recently used first."""
    settings = _settings(request)
    left = cache_gc.trim(Cache(settings.cache), parse_size(settings.cache_size))
    forget_old()
    dropped = f"{count(left.dropped, 'result')} ({size_text(left.freed)})"
    say(f"Dropped {dropped}; {left.entries:,} left ({size_text(left.size)})")
    return 0
