"""The `check` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.cli import terminal
from pipeline.cli.terminal import say
from pipeline.config.jobs import Request
from pipeline.graph.plan import Job, Plan, make_plan
from pipeline.output.bundles import bundles_of
from pipeline.output.folder import Bundle, differs_in_line_endings_alone, digest_on_disk, wanted_digests
from pipeline.output.publish import environment, report_on
from pipeline.output.record import fault_in, read_record
from pipeline.output.spare_jobs import spare_job_folders
from pipeline.output.sweep import Sweep
from pipeline.paths import BUILD_RECORD
from pipeline.run.builder import carry_out
from pipeline.run.job_results import JobResults
from pipeline.run.reader import Reader

LINE_ENDINGS = "differs only in line endings"


def check(request: Request) -> int:
    """Exit 1, listing the files, if `out` differs from what the config builds. Changes nothing in `out`."""
    plan = make_plan(request)
    sweep = Sweep(plan)
    faults: list[str] = []
    drafts: list[str] = []

    def compare(done: JobResults) -> None:
        report = report_on(plan.run, done, {}, {})
        if report.error:
            faults.append(f"{_where(plan, done.job)} cannot be built: {report.error}")
        else:
            drafts.extend([f"{_where(plan, done.job)}: {report.failure}"] if report.failure else [])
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
    if any(fault.endswith(LINE_ENDINGS) for fault in faults):
        say(f"To stop git from converting line endings, put the line `* -text` in {plan.out / '.gitattributes'}.")
    say("\n".join(drafts) or f"{plan.out} {'differs from' if faults else 'is'} what the config builds")
    return 1 if faults or drafts else 0


def _where(plan: Plan, job: Job) -> str:
    return terminal.job_label(job.number, job.axes) if plan.sweep else str(plan.out)


def _differences(folder: Path, bundles: Sequence[Bundle]) -> list[str]:
    wanted, record = wanted_digests(bundles), read_record(folder)
    faults = []
    if fault := fault_in(folder, record):
        remedy = "Build again to mend it." if record else "Restore it from version control."
        faults.append(f"{folder / BUILD_RECORD} {fault}. {remedy}")
    elif not record:
        faults.append(f"{folder / BUILD_RECORD}: missing, or another program's. Build, and commit it with the assets.")
    for path in wanted.keys() | record.get("files", {}).keys():
        found = digest_on_disk(folder / path)
        if found != wanted.get(path):
            fault = "missing" if found is None else "differs" if path in wanted else "no longer built"
            if fault == "differs" and differs_in_line_endings_alone(folder / path, [wanted[path]]):
                fault = LINE_ENDINGS
            faults.append(f"{folder / path}: {fault}")
    return faults


def _environment_changes(record: Mapping[str, Any], now: Mapping[str, Mapping[str, str]]) -> list[str]:
    return [
        f"Built with {name} {before}, and checked with {value}: the same bytes are not promised."
        for section, values in now.items()
        for name, value in values.items()
        if (before := record.get(section, {}).get(name, value)) != value
    ]
