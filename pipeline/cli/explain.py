"""The `explain` command."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pipeline.cli import terminal
from pipeline.cli.terminal import MOST_NAMES, columns, count, say
from pipeline.config.jobs import Request
from pipeline.graph.items import key_label
from pipeline.graph.plan import make_plan
from pipeline.output.publish import keys_in
from pipeline.output.record import read_record
from pipeline.run.forecast import Forecast, Outlook


def explain(request: Request) -> int:
    """Show the graph, and what would run and why, without running it."""
    plan = make_plan(request)
    forecast = Forecast(plan)
    for job in plan.jobs:
        outlooks = forecast.of(job, keys_in(read_record(job.folder)))
        by_stage = itertools.groupby(outlooks, lambda each: each.task.step.stage.name)
        rows = [row for name, group in by_stage for row in _rows(name, job.graph.upstream_of(name), group)]
        if plan.sweep:
            say(terminal.job_label(job.number, job.axes))
        say(columns(rows) if rows else "  the same as an earlier job")
    cached = sum(each.verdict == "cached" for each in forecast.outlooks.values())
    say(f"{cached:,} of {count(len(forecast.outlooks), 'task')} cached")
    return 0


def _rows(name: str, upstream: list[str], outlooks: Iterable[Outlook]) -> Iterator[list[str]]:
    """A row a task, but many items with one verdict share a row. Those that will run are named even so."""
    alike = defaultdict(list)
    for each in outlooks:
        alike[each.verdict].append(each)
    graph = f"← {', '.join(upstream)}" if upstream else ""
    for verdict, group in alike.items():
        rows = [(each.task.name, each.reason) for each in group]
        if len(group) > MOST_NAMES:
            keys = " ".join(f"[{key_label(each.task.key)}]" for each in group)
            rows = [(f"{name} ×{len(group)}", group[0].reason + (f": {keys}" if verdict == "will run" else ""))]
        for label, reason in rows:
            yield [label, verdict, f"{graph}  ({reason})".strip() if reason else graph]
