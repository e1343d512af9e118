"""The `explain` command."""

from collections.abc import Mapping

from pipeline.cli import terminal
from pipeline.cli.terminal import columns, count, say
from pipeline.config.jobs import Request
from pipeline.graph.keys import recipe_of
from pipeline.graph.plan import Plan, make_plan
from pipeline.graph.reasons import own_changes, why_it_runs
from pipeline.graph.results import Result
from pipeline.output.publish import keys_in
from pipeline.output.record import read_record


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
    old, new = (
        plan.run.cache.recipe(last_keys.get(task.name, "")),
        recipe_of(task, [each and each.trace for each in inputs]),
    )
    if old is None or None not in inputs or own_changes(old, new):
        return [task.name, "will run", f"{graph}  ({why_it_runs(old, new)})".strip()]
    pending = dict.fromkeys(plan.tasks[edge.task].step.stage.name for edge in task.edges if edge.task not in known)
    return [task.name, "may run", f"{graph}  (if {' or '.join(pending)} changes)"]
