"""The `build` command: one world, or a sweep."""

import contextlib
import re
import time

from pipeline.cli import terminal
from pipeline.cli.terminal import columns, count, say
from pipeline.config.jobs import Request
from pipeline.errors import BuildError
from pipeline.graph.plan import Job, Plan, make_plan
from pipeline.output.publish import JobReport, Publisher
from pipeline.output.record import read_record
from pipeline.output.sweep import TABLE, SweepWriter
from pipeline.run.builder import carry_out


def build(request: Request) -> int:
    """Build the targets."""
    started = time.perf_counter()
    plan = make_plan(request)
    status = _build_sweep(plan) if plan.sweep else _build_one(plan)
    if not status:
        say(f"Done in {time.perf_counter() - started:.2f} s")
    return status


def _build_one(plan: Plan) -> int:
    publisher = Publisher(plan)
    reports: list[JobReport] = []
    with terminal.Progress().shown() as progress:
        carry_out(plan, progress, lambda done: reports.append(publisher.publish(done)))
    [report] = reports
    terminal.show_stages(list(report.stages.values()))
    for note in report.notes:
        say(f"Note: {note}")
    terminal.show_kept(plan.out, report.changes)
    if report.error:
        terminal.show_failure(report)
        return report.error.exit_status
    terminal.show_figures(report.figures)
    if report.moved:
        say("\n  ".join(["Since the last build here", *report.moved]))
    terminal.show_files(plan.out, report.files, report.changes)
    if report.failure:
        terminal.complain(f"error: {report.failure}")
    return int(bool(report.failure))


def _build_sweep(plan: Plan) -> int:
    notes: dict[str, None] = {}

    def show(job: Job, report: JobReport) -> None:
        notes.update(dict.fromkeys(report.notes))
        terminal.show_kept(report.folder, report.changes)
        if report.error:
            terminal.show_failure(report, f"{terminal.job_label(job.number, report.axes)}: ")

    sweep = SweepWriter(plan, show)
    with terminal.Progress().shown() as progress:
        try:
            carry_out(plan, progress, sweep.publish, sweep)
        except BaseException:
            with contextlib.suppress(BuildError):
                sweep.finish()
            raise
        sweep.finish()
    terminal.show_kept(plan.out, sweep.changes)
    if spare := {path.partition("/")[0] for path in sweep.changes.removed if re.match("[0-9]+/", path)}:
        say(f"Removed {count(len(spare), 'job')} that this sweep does not have")
    terminal.show_stages(list(sweep.stages.values()))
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
