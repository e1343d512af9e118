"""Carries out a plan: runs what is not cached, and hands over each job as soon as its last task is done."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from pipeline.config.settings import parse_size
from pipeline.errors import BuildError
from pipeline.graph.plan import Job, Plan
from pipeline.graph.results import Result
from pipeline.graph.tasks import Task
from pipeline.run.schedulers import Work, run_work
from pipeline.store.gc import trim


class Watcher:
    """Told of a build's progress, in the thread that called it. An exception raised here ends the build."""

    def planned(self, tasks: int) -> None:
        """This many tasks may have to run."""

    def started(self, task: Task) -> None:
        pass

    def finished(self, result: Result) -> None:
        pass


@dataclass(frozen=True)
class JobResults:
    job: Job
    results: dict[str, Result]  # by task id, upstream first

    @property
    def outputs(self) -> list[Result]:
        return [self.results[task.id] for task in self.job.outputs]

    @property
    def error(self) -> BuildError | None:
        """All that went wrong in the job, as one error of the gravest kind among them."""
        errors = [result.error for result in self.results.values() if result.error]
        if not errors:
            return None
        kind = type(max(errors, key=lambda error: error.exit_status))
        files = {path: data for error in errors for path, data in error.files.items()}
        return kind("\n".join(dict.fromkeys(map(str, errors))), files)


def carry_out(plan: Plan, watcher: Watcher, on_job: Callable[[JobResults], None]) -> None:
    results = plan.cached(mark_used=True)
    known = dict(results)
    to_run = {task_id: task for task_id, task in plan.tasks.items() if task_id not in results}
    awaited = [[task.id for task in job.tasks if task.id in to_run] for job in plan.jobs]
    remaining = [len(each) for each in awaited]
    users = Counter(task.id for job in plan.jobs for task in job.tasks)
    waiting_jobs = defaultdict(list)
    for job, task_ids in zip(plan.jobs, awaited, strict=True):
        for task_id in task_ids:
            waiting_jobs[task_id].append(job)
    cap, added = parse_size(plan.settings.cache_size), 0

    def hand_over(job: Job) -> None:
        nonlocal added
        on_job(JobResults(job, {task.id: results[task.id] for task in job.tasks}))
        for task in job.tasks:
            users[task.id] -= 1
            if not users[task.id]:
                del results[task.id]
        if added > cap / 10:  # a long sweep must not fill the disk before its end
            trim(plan.run.cache, cap)
            added = 0

    def on_result(result: Result) -> None:
        nonlocal added
        results[result.task.id] = result
        added += result.stored.size if result.status == "ran" else 0
        watcher.finished(result)
        for job in waiting_jobs.pop(result.task.id):
            remaining[job.number] -= 1
            if not remaining[job.number]:
                hand_over(job)

    watcher.planned(len(to_run))
    for job in plan.jobs:
        if not awaited[job.number]:
            hand_over(job)
    if to_run:
        work = Work(to_run, known, awaited, watcher.started, on_result)
        run_work(plan.run, work, plan.settings.scheduler, plan.settings.workers)
    if added:
        trim(plan.run.cache, cap)
