"""The nodes of the dask graph. Each is one task, or several that are best run one after another in one process."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pipeline.errors import BuildError
from pipeline.graph.results import Result, Run, find_cached
from pipeline.graph.tasks import Task
from pipeline.run.execute import run_task


@dataclass(frozen=True, eq=False, slots=True)
class Batch:
    run: Run
    tasks: Sequence[Task]  # upstream first
    known: Mapping[str, Result]

    def __call__(self, *upstream: list[Result]) -> list[Result]:
        return self._each(run_task, upstream)

    def after_a_death(self, *upstream: list[Result]) -> list[Result]:
        """The process that ran the batch died. It had cached what it finished, so the first task missing killed it."""
        blamed: list[Task] = []

        def outcome(run: Run, task: Task, inputs: tuple[Result, ...]) -> Result:
            if not all(result.trace for result in inputs):
                return Result(task, inputs, "skipped")
            if cached := find_cached(run, task, inputs):
                return cached
            blamed.append(task)
            error = BuildError(f"A worker process died in {blamed[0].name}, perhaps for lack of memory.")
            return Result(task, inputs, "failed", error=error) if task is blamed[0] else Result(task, inputs, "skipped")

        return self._each(outcome, upstream)

    def _each(
        self, outcome: Callable[[Run, Task, tuple[Result, ...]], Result], upstream: Sequence[list[Result]]
    ) -> list[Result]:
        results = _one_of_each([*self.known.values(), *(result for batch in upstream for result in batch)])
        for task in self.tasks:
            results[task.id] = outcome(self.run, task, tuple(results[edge.task] for edge in task.edges))
        return [results[task.id] for task in self.tasks]

    def __dask_tokenize__(self) -> tuple[str, str]:
        """Or a cluster's client walks every task's config and code digests, to name a graph that is sent once."""
        return self.tasks[0].id, self.run.id


def _one_of_each(results: Iterable[Result]) -> dict[str, Result]:
    """Results from other processes each bring a copy of all that is upstream, which would double at every stage."""
    found: dict[str, Result] = {}

    def visit(result: Result) -> Result:
        if result.task.id not in found:
            inputs = tuple(map(visit, result.inputs))
            found[result.task.id] = result if inputs == result.inputs else replace(result, inputs=inputs)
        return found[result.task.id]

    for result in results:
        visit(result)
    return found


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
        fans_out = any(task.key is not None for task in group)
        batches += [group] if has_peers_enough and not fans_out else [[task] for task in group]
    return batches
