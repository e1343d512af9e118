"""A sweep's job, planned, run and written by one worker, so that the client's cost does not grow with its tasks."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pipeline.graph.job_traces import JobTraces
from pipeline.graph.keys import cache_key
from pipeline.graph.plan import Job
from pipeline.graph.results import Outcome, Result, Run, look_up, traces_of
from pipeline.graph.tasks import Task
from pipeline.home import home
from pipeline.run.execute import run_with_ancestry
from pipeline.run.job_results import JobResults

type Ending = Callable[[Run, JobResults], Any]
"""What the worker does with the finished job. It gives None if it cannot, and the client must."""


class Finished(NamedTuple):
    answer: Any  # the ending's
    outcomes: dict[str, Outcome]  # only if there is no answer
    added: int
    seconds: float


@dataclass(frozen=True)
class WholeJob:
    run: Run
    job: Job
    outcomes: Mapping[str, Outcome]  # of the tasks that it shares, which have been run already
    ending: Ending

    def __call__(self) -> Finished:
        started, graph = time.perf_counter(), self.job.graph
        traces = JobTraces(self.run, [graph])
        results: dict[str, Result] = {}
        for tasks in graph.grow(results):
            self._run_stage(tasks, results)
        traces.record(graph, results.values())
        answer = self.ending(self.run, JobResults(self.job, {task.id: results[task.id] for task in graph.tasks}))
        outcomes = outcomes_of(results) if answer is None else {}
        return Finished(answer, outcomes, sum(each.added for each in results.values()), time.perf_counter() - started)

    def after_a_death(self) -> None:
        """The client then runs the job a task at a time, and so finds which one kills its worker."""

    def _run_stage(self, tasks: Sequence[Task], results: dict[str, Result]) -> None:
        """Jobs may turn out to have an item in common. One that another worker has begun is left until last."""
        waiting, put_off = deque(tasks), set[str]()
        while waiting:
            task = waiting.popleft()
            if result := self._result(task, results, patient=task.id in put_off):
                results[task.id] = result
                self.run.note_tiles(result)
            else:
                put_off.add(task.id)
                waiting.append(task)

    def _result(self, task: Task, results: Mapping[str, Result], patient: bool) -> Result | None:
        if any(edge.task not in results for edge in task.edges):
            return None
        inputs = tuple(results[edge.task] for edge in task.edges)
        if found := look_up(self.run, task, results, told=self.outcomes):
            return found
        if not all(each.trace for each in inputs):
            return run_with_ancestry(self.run, task, inputs)
        with _claim(f"{self.run.id}-{cache_key(task, traces_of(inputs))}", patient) as is_ours:
            return run_with_ancestry(self.run, task, inputs) if is_ours else None


def whole_job(run: Run, job: Job, known: Mapping[str, Result], ending: Ending) -> WholeJob:
    results = {task.id: known[task.id] for task in job.tasks if task.id in known}
    return WholeJob(run, replace(job, graph=job.graph.unplanned_copy()), outcomes_of(results), ending)


def outcomes_of(results: Mapping[str, Result]) -> dict[str, Outcome]:
    """What the cache cannot tell."""
    return {
        task_id: Outcome(each.status, each.seconds, each.error, each.repaired)
        for task_id, each in results.items()
        if each.status != "cached"
    }


@contextlib.contextmanager
def _claim(name: str, patient: bool) -> Iterator[bool]:
    """Among this machine's workers. Whoever gets it next looks in the cache first, so the file need not last."""
    import locket

    path = home() / "locks" / name
    lock = locket.lock_file(str(path), timeout=None if patient else 0)
    try:
        path.parent.mkdir(exist_ok=True)
        lock.acquire()
    except (locket.LockError, OSError) as error:
        yield isinstance(error, OSError)  # with no lock, the work is at worst done twice
        return
    try:
        yield True
    finally:
        lock.release()
        with contextlib.suppress(OSError):  # Windows will not delete it while another waits
            path.unlink()
