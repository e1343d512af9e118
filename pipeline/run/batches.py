"""The nodes of the dask graph. Each is one task, or several that are best run one after another in one process."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pipeline.errors import BuildError
from pipeline.graph.results import Result, Run, find_cached
from pipeline.graph.tasks import Task
from pipeline.run.execute import run_task


@dataclass(frozen=True, eq=False, slots=True)
class Batch:
    run: Run
    tasks: Sequence[Task]  # upstream first
    known: Mapping[str, Result]
    travels: bool  # to another process, so that its results should come back without all that is upstream

    def __call__(self, *upstream: list[Result]) -> list[Result]:
        return self._each(run_task, upstream)

    def after_a_death(self, *upstream: list[Result]) -> list[Result]:
        """The process that ran the batch died. It had cached what it finished, so the first task missing killed it."""
        blamed: list[Task] = []

        def outcome(run: Run, task: Task, inputs: tuple[Result, ...]) -> Result:
            if not all(result.trace for result in inputs):
                return run_task(run, task, inputs)
            if cached := find_cached(run, task, inputs):
                return cached
            blamed.append(task)
            error = BuildError(f"A worker process died in {blamed[0].name}, perhaps for lack of memory.")
            return Result(task, inputs, "failed", error=error) if task is blamed[0] else Result(task, inputs, "skipped")

        return self._each(outcome, upstream)

    def _each(
        self, outcome: Callable[[Run, Task, tuple[Result, ...]], Result], upstream: Sequence[list[Result]]
    ) -> list[Result]:
        results = {**self.known, **{result.task.id: result for batch in upstream for result in batch}}
        for task in self.tasks:
            results[task.id] = outcome(self.run, task, tuple(results[edge.task] for edge in task.edges))
        return [results[task.id].alone() if self.travels else results[task.id] for task in self.tasks]

    def __dask_tokenize__(self) -> tuple[str, str]:
        """Or a cluster's client walks every task's config and code digests, to name a graph that is sent once."""
        return self.tasks[0].id, self.run.id


def grouped_by_jobs(tasks: Mapping[str, Task], jobs: Sequence[Sequence[str]], workers: int) -> list[list[Task]]:
    """Tasks that the same jobs need, together, so that their datasets pass in memory. Only if every worker stays busy.

    An input is needed by at least its reader's jobs, so groups cannot form a cycle.
    """
    users = defaultdict(list)
    for number, job in enumerate(jobs):
        for task_id in job:
            users[task_id].append(number)
    groups = defaultdict(list)
    for task in tasks.values():
        groups[tuple(users[task.id])].append(task)
    batches = []
    for numbers, group in groups.items():
        has_peers_enough = len(numbers) * workers <= sum(map(bool, jobs))
        batches += [group] if has_peers_enough else [[task] for task in group]
    return batches
