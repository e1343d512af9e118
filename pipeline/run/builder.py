"""Carries out a plan: runs what is not cached, and hands over each job as soon as its last task is done."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from pipeline.config.settings import parse_size
from pipeline.errors import BuildError
from pipeline.graph.plan import Job, Plan
from pipeline.graph.results import Result, look_up
from pipeline.graph.tasks import Task
from pipeline.run.execute import run_task
from pipeline.run.job_results import JobResults
from pipeline.run.schedulers import Work, open_scheduler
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


def carry_out(plan: Plan, watcher: Watcher, on_job: Callable[[JobResults], None]) -> None:
    _Build(plan, watcher, on_job).run()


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

    def run(self) -> None:
        plan = self._plan
        self._watcher.planned(self._grow(plan.jobs))
        self._hand_over_finished(plan.jobs)
        if self._open:
            expected = len(self._to_run) + sum(job.graph.unplanned for job in self._open)
            with open_scheduler(plan.run, plan.settings, len(self._open), expected) as scheduler:
                while wave := self._next_wave(scheduler.width):
                    if (work := self._work(wave)).tasks:
                        scheduler.run(work)
                    wave = [job for job in wave if job in self._open]
                    self._watcher.found(self._grow(wave))
                    self._hand_over_finished(wave)
        if self._added:
            keep_under(plan.run.cache, self._cap, self._added)

    def _grow(self, jobs: Sequence[Job]) -> int:
        """Plan as far as the results allow. Returns how many more tasks may have to run."""
        before = len(self._to_run)
        for job in jobs:
            for task in job.graph.grow(self._results):
                self._users[task.id] += 1
                if task.id not in self._results and task.id not in self._to_run:
                    if cached := look_up(self._plan.run, task, self._results):
                        self._keep(cached)
                    else:
                        self._to_run.add(task.id)
        return len(self._to_run) - before

    def _keep(self, result: Result) -> None:
        self._results[result.task.id] = result
        self._plan.run.note_tiles(result)

    def _received(self, result: Result) -> Result:
        """With its inputs, which a worker leaves out. A task that missed one is run here, where it can be remade."""
        task = self._plan.tasks[result.task.id]
        inputs = tuple(self._results[edge.task] for edge in task.edges)
        if result.status == "lost":
            result = run_task(replace(self._plan.run, remote=False), task, inputs)
        if result.status == "lost":
            error = BuildError(f"{task.name} reads a tile that no stage has made. Run verify, and build again.")
            return Result(task, inputs, "failed", error=error)
        return replace(result, task=task, inputs=inputs)

    def _next_wave(self, width: int) -> list[Job]:
        """A long sweep finishes its first jobs before it begins its last, though each takes several waves."""
        unplanned = itertools.accumulate(job.graph.unplanned > 0 for job in self._open)
        within = itertools.takewhile(lambda count: count <= JOBS_A_WORKER * width, unplanned)
        return [job for job, _ in zip(self._open, within, strict=False)]

    def _work(self, wave: Sequence[Job]) -> Work:
        awaited = {job: [task for task in job.tasks if task.id in self._to_run] for job in wave}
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
            del self._open[job]
            self._on_job(JobResults(job, {task.id: self._results[task.id] for task in tasks}))
            for task in tasks:
                self._users[task.id] -= 1
                if not self._users[task.id]:
                    del self._results[task.id], self._users[task.id]
            if (
                self._open and self._added - self._added_at_last_trim > self._cap / 10
            ):  # a long sweep must not fill the disk before its end
                trim(self._plan.run.cache, self._cap, {each.trace.key for each in self._results.values() if each.trace})
                self._added_at_last_trim = self._added
