"""Carries out a plan: runs what is not cached, and hands over each job as soon as its last task is done."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, Protocol

from pipeline.config.settings import parse_size
from pipeline.graph.job_traces import JobTraces
from pipeline.graph.plan import Job, Plan
from pipeline.graph.results import Outcome, Result, look_up
from pipeline.graph.tasks import Task
from pipeline.run.execute import run_with_ancestry
from pipeline.run.job_results import JobResults
from pipeline.run.schedulers import Scheduler, Work, open_scheduler
from pipeline.run.whole_jobs import Ending, Finished, whole_job
from pipeline.store.gc import keep_under, trim

JOBS_A_WORKER = 16  # in one wave: enough that little time is lost in waiting for its last task


class Watcher:
    """Told of a build's progress, in the thread that called it. An exception raised here ends the build."""

    def planned(self, tasks: int) -> None:
        """This many tasks may have to run."""

    def found(self, tasks: int) -> None:
        """This many more may have to run, now that stages have listed their items."""

    def started(self, task: Task) -> None:
        pass

    def finished(self, result: Result) -> None:
        pass

    def resting(self) -> AbstractContextManager[Any]:
        """While this lasts the watcher should have no thread of its own, so that the build may fork."""
        return nullcontext()

    def job_finished(self, number: int, tasks: int, seconds: float) -> None:
        """A worker has done the rest of a sweep's job, of which so many tasks had been counted."""


class Delegator(Protocol):
    """Takes the place of `on_job` for the jobs that workers finish by themselves."""

    def ending(self) -> Ending:
        """Called once, before any job is sent."""

    def accept(self, job: Job, answer: Any) -> None: ...


def carry_out(
    plan: Plan, watcher: Watcher, on_job: Callable[[JobResults], None], delegator: Delegator | None = None
) -> None:
    _Build(plan, watcher, on_job).run(delegator)


class _Build:
    """Goes in waves: run all that is planned, plan what the listers have found, and run that."""

    def __init__(self, plan: Plan, watcher: Watcher, on_job: Callable[[JobResults], None]) -> None:
        self._plan, self._watcher, self._on_job = plan, watcher, on_job
        self._results: dict[str, Result] = {}
        self._users: Counter[str] = Counter()  # of each task: the jobs not yet handed over
        self._to_run: set[str] = set()
        self._open = dict.fromkeys(plan.jobs)
        self._cap, self._added = parse_size(plan.settings.cache_size), 0
        self._added_at_last_trim = 0
        self._traces = JobTraces(plan.run, [job.graph for job in plan.jobs])

    def run(self, delegator: Delegator | None) -> None:
        plan = self._plan
        self._watcher.planned(self._grow(plan.jobs))
        self._hand_over_finished(plan.jobs)
        if self._open:
            expected = len(self._to_run) + sum(job.graph.unplanned for job in self._open)
            with open_scheduler(plan, len(self._open), expected, self._watcher.resting) as scheduler:
                if delegator and scheduler.run_whole and len(self._open) >= max(scheduler.workers, 2):
                    self._delegate(scheduler, delegator)
                while wave := self._next_wave(scheduler.width):
                    self._run_wave(scheduler, wave, self._work(wave))
        if self._added:
            keep_under(plan.run.cache, self._cap, self._added)

    def _run_wave(self, scheduler: Scheduler, wave: Sequence[Job], work: Work) -> None:
        if work.tasks:
            scheduler.run(work)
        wave = [job for job in wave if job in self._open]
        self._watcher.found(self._grow(wave))
        self._hand_over_finished(wave)

    def _delegate(self, scheduler: Scheduler, delegator: Delegator) -> None:
        """What jobs share is run first, a task at a time. Then each worker takes a job and does all the rest."""
        assert scheduler.run_whole
        ending = delegator.ending()
        for batch in itertools.batched(list(self._open), JOBS_A_WORKER * scheduler.width, strict=False):
            self._run_wave(scheduler, batch, self._work([]))  # earlier jobs may have run its listers
            while (work := self._work(wave := [job for job in batch if job in self._open], least_users=2)).tasks:
                self._run_wave(scheduler, wave, work)
            whole = (whole_job(self._plan.run, job, self._results, ending) for job in wave)
            for index, finished in scheduler.run_whole(whole):
                if finished:
                    self._take_back(wave[index], finished, delegator)

    def _take_back(self, job: Job, finished: Finished, delegator: Delegator) -> None:
        awaited = [task for task in job.tasks if task.id in self._to_run]
        self._added += finished.added
        self._watcher.job_finished(job.number, len(awaited), finished.seconds)
        self._to_run.difference_update(task.id for task in awaited)
        if finished.answer is None:
            self._look_up(awaited, finished.outcomes)
            self._grow([job], finished.outcomes)
            self._hand_over_finished([job])
        else:
            delegator.accept(job, finished.answer)
            self._close(job)

    def _grow(self, jobs: Sequence[Job], told: Mapping[str, Outcome] | None = None) -> int:
        """Plan as far as the results allow. Returns how many more tasks may have to run."""
        before = len(self._to_run)
        for job in jobs:
            for tasks in job.graph.grow(self._results):
                self._users.update([task.id for task in tasks])
                new = [task for task in tasks if task.id not in self._results and task.id not in self._to_run]
                self._look_up(new, told)
        return len(self._to_run) - before

    def _look_up(self, tasks: Sequence[Task], told: Mapping[str, Outcome] | None) -> None:
        run, ids = self._plan.run, {task.id for task in tasks}
        in_turn = not run.cache.storage.is_distant or any(edge.task in ids for task in tasks for edge in task.edges)
        found = (map if in_turn else run.cache.map)(lambda task: look_up(run, task, self._results, told=told), tasks)
        for task, result in zip(tasks, found, strict=True):
            if result:
                self._keep(result)
            else:
                self._to_run.add(task.id)

    def _keep(self, result: Result) -> None:
        self._results[result.task.id] = result
        self._plan.run.note_tiles(result)

    def _received(self, result: Result) -> Result:
        """With its inputs, which a worker leaves out. A task that missed one is run here, where it can be remade."""
        task = self._plan.tasks[result.task.id]
        inputs = tuple(self._results[edge.task] for edge in task.edges)
        if result.status == "lost":
            return run_with_ancestry(replace(self._plan.run, remote=False), task, inputs)
        return replace(result, task=task, inputs=inputs)

    def _next_wave(self, width: int) -> list[Job]:
        """A long sweep finishes its first jobs before it begins its last, though each takes several waves."""
        unplanned = itertools.accumulate(job.graph.unplanned > 0 for job in self._open)
        within = itertools.takewhile(lambda count: count <= JOBS_A_WORKER * width, unplanned)
        return [job for job, _ in zip(self._open, within, strict=False)]

    def _work(self, wave: Sequence[Job], least_users: int = 1) -> Work:
        awaited = {
            job: [task for task in job.tasks if task.id in self._to_run and self._users[task.id] >= least_users]
            for job in wave
        }
        remaining = {job: len(tasks) for job, tasks in awaited.items()}
        waiting = defaultdict(list)
        for job, tasks in awaited.items():
            for task in tasks:
                waiting[task.id].append(job)

        def on_result(result: Result) -> None:
            if result.status == "waiting":  # for the next wave
                return
            result = self._received(result)
            self._keep(result)
            self._to_run.remove(result.task.id)
            self._added += result.added
            self._watcher.finished(result)
            for job in waiting.pop(result.task.id):
                remaining[job] -= 1
                if not remaining[job]:
                    self._hand_over_finished([job])

        to_run = {task.id: task for tasks in awaited.values() for task in tasks}
        jobs = [[task.id for task in tasks] for tasks in awaited.values()]
        return Work(to_run, self._results, jobs, self._watcher.started, on_result)

    def _hand_over_finished(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            tasks = job.tasks
            if job.graph.unplanned or any(task.id in self._to_run for task in tasks):
                continue
            results = {task.id: self._results[task.id] for task in tasks}
            self._traces.record(job.graph, results.values())
            self._on_job(JobResults(job, results))
            self._close(job)

    def _close(self, job: Job) -> None:
        del self._open[job]
        for task in job.tasks:
            self._users[task.id] -= 1
            if not self._users[task.id]:
                del self._users[task.id]
                self._results.pop(task.id, None)
        # A long sweep must not fill the disk before its end.
        if self._open and self._added - self._added_at_last_trim > self._cap / 10:
            trim(self._plan.run.cache, self._cap, {each.trace.key for each in self._results.values() if each.trace})
            self._added_at_last_trim = self._added
