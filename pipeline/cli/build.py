"""The `build` command: one world, or a sweep."""

import time

from pipeline.cli import terminal
from pipeline.cli.terminal import columns, count, say
from pipeline.config.jobs import Request
from pipeline.errors import BuildError
from pipeline.graph.plan import Plan, make_plan
from pipeline.output.folder import read_record
from pipeline.output.publish import JobReport, environment, publish, report_on
from pipeline.output.sweep import TABLE, Sweep
from pipeline.run.builder import JobResults, carry_out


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
