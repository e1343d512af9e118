"""What a build would run and why, found without storing or writing anything."""

import contextlib
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pipeline.graph.job_traces import JobTraces
from pipeline.graph.keys import recipe_of
from pipeline.graph.plan import Job, Plan
from pipeline.graph.reasons import own_changes, some, why_it_runs
from pipeline.graph.results import Result, look_up
from pipeline.graph.tasks import Task
from pipeline.run.execute import as_failure
from pipeline.run.reader import LostInput, Reader

SLIGHT_BYTES = 2**16


@dataclass(frozen=True)
class Outlook:
    task: Task
    verdict: Literal["cached", "will run", "may run", "will fail"]
    reason: str = ""


class Forecast:
    """Only calling a lister can name its items. That is done if its inputs are at hand, or small and a step away.

    For a lister that waits on more than that, the items of the folder's last build stand in.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        JobTraces(plan.run, [job.graph for job in plan.jobs])  # which fetches them into the run
        self._known: dict[str, Result] = {}  # the cached, and the few that were called
        self._listers: dict[str, Result] = {}  # as planning is to take them
        self.outlooks: dict[str, Outlook] = {}

    def of(self, job: Job, last_keys: Mapping[str, str]) -> list[Outlook]:
        """For each task that no earlier job has. `last_keys` are those from which the job's folder was built."""
        listers = {step.stage.over for step in job.graph.steps.values()}
        new = []
        for task in itertools.chain.from_iterable(job.graph.grow(self._listers)):
            last_key = last_keys.get(task.name, "")
            if task.id not in self.outlooks:
                new.append(task.id)
                over = job.graph.tasks_of(task.step.stage.over or "")
                self.outlooks[task.id] = self._outlook(
                    task, [each for each in over if each.id not in self._known], last_key
                )
            if task.step.stage.name in listers and task.id not in self._listers:
                self._listers[task.id] = self._known.get(task.id) or self._list(task, last_keys)
        return [self.outlooks[task_id] for task_id in new]

    def _outlook(self, task: Task, unsure_listers: list[Task], last_key: str) -> Outlook:
        run = self._plan.run
        if task.key is None and task.step.stage.over:
            if task.fault and not unsure_listers:
                return Outlook(task, "will fail", task.fault)
            return Outlook(task, "may run", f"for each item that {task.step.stage.over} lists")
        cached = look_up(run, task, self._known, mark_used=False)
        if cached and not unsure_listers:
            self._known[task.id] = cached
            run.note_tiles(cached)
            return Outlook(task, "cached")
        inputs = [each.trace if (each := self._known.get(edge.task)) else None for edge in task.edges]
        old, new = run.cache.recipe(last_key), recipe_of(task, inputs)
        changed = any(digest and old and old["inputs"].get(name) != digest for name, digest in new["inputs"].items())
        if not cached and (old is None or None not in inputs or changed or own_changes(old, new)):
            return Outlook(task, "will run", why_it_runs(old, new))
        pending = [self._plan.tasks[edge.task].name for edge in task.edges if edge.task not in self._known]
        causes = [f"its item in {each.name}" for each in unsure_listers] + pending
        return Outlook(
            task,
            "may run",
            f"if {'any of ' * (len(causes) > 2)}{some(causes, ', ' if len(causes) > 2 else ' or ')} changes",
        )

    def _list(self, task: Task, last_keys: Mapping[str, str]) -> Result:
        last = self._plan.run.cache.trace(last_keys.get(task.name, ""))
        missing = [self._plan.tasks[edge.task] for edge in task.edges if edge.task not in self._known]
        if last and all(self._is_slight(each, last_keys) for each in missing):
            with contextlib.suppress(LostInput):
                return self._known[task.id] if all(map(self._call, [*missing, task])) else Result(task, (), "failed")
        return Result(task, (), "skipped", last)

    def _is_slight(self, task: Task, last_keys: Mapping[str, str]) -> bool:
        last = self._plan.run.cache.trace(last_keys.get(task.name, ""))
        is_small = last is not None and not last.pieces and last.size <= SLIGHT_BYTES
        is_single = task.key is None and not task.step.stage.over and not task.step.stage.target
        return is_small and is_single and all(edge.task in self._known for edge in task.edges)

    def _call(self, task: Task) -> bool:
        inputs = tuple(self._known[edge.task] for edge in task.edges)
        try:
            self._known[task.id] = Result(task, inputs, "ran", Reader(self._plan.run).rehearse(task, inputs))
        except Exception as error:
            self.outlooks[task.id] = Outlook(task, "will fail", str(as_failure(task, error)).splitlines()[-1])
        return task.id in self._known
