"""Hands the tasks that are not cached to dask."""

import logging
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from pipeline.errors import BuildError, InputError
from pipeline.graph.plan import Plan
from pipeline.graph.results import Result, Run
from pipeline.graph.tasks import Task
from pipeline.run import call
from pipeline.run.batches import Batch, grouped_by_jobs
from pipeline.run.execute import probe_path
from pipeline.run.tuning import is_tuned
from pipeline.run.whole_jobs import Finished, WholeJob

if TYPE_CHECKING:
    from pipeline.run.processes import Workers

CONNECT_SECONDS = 10
LEAST_CLUSTER_WIDTH = 16  # more workers may join
TASKS_WORTH_PROCESSES = 100  # below this, each process's imports cost more than sharing the GIL does
ITEMS_WORTH_FORKING = 8  # in one wave
MOST_TILES_TO_FORK = 100  # in one result: about 100 MB
MOST_FORKS = 8  # one world seldom has work for more

type Resting = Callable[[], AbstractContextManager[Any]]


@dataclass(frozen=True)
class Work:
    tasks: Mapping[str, Task]
    known: Mapping[str, Result]
    jobs: Sequence[Sequence[str]]  # the ids of the tasks for which each job waits
    on_start: Callable[[Task], None]
    on_result: Callable[[Result], None]

    def graph(self, run: Run, travels: bool, groups: Sequence[Sequence[Task]] = ()) -> dict[Any, Any]:
        """A node for each group of tasks, or for each task."""
        groups = groups or [[task] for task in self.tasks.values()]
        # Keys carry the run's id, or a long-lived scheduler would answer from the memory of an earlier build.
        node_of = {task.id: (group[0].id, run.id) for group in groups for task in group}
        graph = {}
        for group in groups:
            own = node_of[group[0].id]
            upstream = dict.fromkeys(edge.task for task in group for edge in task.edges)
            known = {each: self.known[each] for each in upstream if each not in node_of}
            known = {each: result.alone() for each, result in known.items()} if travels else known
            waited_for = dict.fromkeys(node_of[each] for each in upstream if node_of.get(each, own) != own)
            graph[own] = (Batch(run, group, known, travels), *waited_for)
        return graph


@dataclass(frozen=True)
class Scheduler:
    """It keeps its workers from one wave to the next."""

    run: Callable[[Work], None]
    workers: int
    width: int  # how many workers to plan for
    # If they are processes: each job's place in the list and its end, as they finish. None is a worker's death.
    run_whole: Callable[[Iterable[WholeJob]], Iterator[tuple[int, Finished | None]]] | None


def open_scheduler(plan: Plan, jobs: int, tasks: int, resting: Resting) -> AbstractContextManager[Scheduler]:
    """For a build of which so many jobs have work to do, and about so many tasks."""
    settings = plan.settings
    if plan.run.remote:
        return _cluster(plan.run, settings.scheduler)
    workers = settings.workers or os.process_cpu_count() or 1
    is_free = settings.scheduler == "auto" and workers > 1
    in_processes = settings.scheduler == "processes" or (is_free and jobs > 2 and tasks >= TASKS_WORTH_PROCESSES)
    return _Here(plan, workers, in_processes, resting if is_free and is_tuned() and not in_processes else None)


def _finish(*results: list[Result]) -> None:
    """Ends a job's part of the graph, so that dask takes the jobs in turn and keeps none of their results."""


class _Here(AbstractContextManager[Scheduler]):
    """Threads or processes on this machine.

    Threads share the GIL, and new processes take long to import. So a build that may fork begins in threads, and goes
    on in copies of itself once it finds many items.
    """

    def __init__(self, plan: Plan, workers: int, in_processes: bool, resting: Resting | None) -> None:
        self._plan, self._workers, self._resting = plan, workers, resting
        self._processes = _workers(workers) if in_processes else None

    def __enter__(self) -> Scheduler:
        return Scheduler(self._run_wave, self._workers, self._workers, self._run_whole if self._processes else None)

    def __exit__(self, *error: object) -> None:
        if self._processes:
            self._processes.close()

    @property
    def _width(self) -> int:
        """A batch is kept waiting, so that no process is idle while this one writes a finished job."""
        return self._processes.count + 1 if self._processes else self._workers

    @contextmanager
    def _threads(self) -> Iterator[Any]:
        from concurrent.futures import ThreadPoolExecutor

        threads, is_done = ThreadPoolExecutor(self._width), False
        try:
            yield threads
            is_done = True
        finally:
            threads.shutdown(wait=is_done, cancel_futures=True)

    def _run_wave(self, work: Work) -> None:
        from dask.local import get_async

        self._fork_if_it_pays(work)
        run, processes = self._plan.run, self._processes
        groups = grouped_by_jobs(work.tasks, work.jobs, processes.count) if processes else ()
        graph = work.graph(run, bool(processes), groups)
        nodes = [[(each, run.id) for each in job if (each, run.id) in graph] for job in work.jobs]
        ends = {("job", number): (_finish, *waited_for) for number, waited_for in enumerate(nodes) if waited_for}

        def before(key: Any, *state: Any) -> None:
            if key not in ends:
                work.on_start(work.tasks[key[0]])

        def after(key: Any, results: list[Result] | None, *state: Any) -> None:
            for result in results or ():
                work.on_result(result)

        if processes:
            graph = {key: (partial(processes.run, batch), *upstream) for key, (batch, *upstream) in graph.items()}
        callbacks = [(None, None, before, after, None)]
        with self._threads() as threads:
            get_async(threads.submit, self._width, graph | ends, list(ends), callbacks=callbacks)

    def _run_whole(self, jobs: Iterable[WholeJob]) -> Iterator[tuple[int, Finished | None]]:
        from concurrent.futures import as_completed

        assert self._processes
        with self._threads() as threads:
            futures = {threads.submit(self._processes.run, job): index for index, job in enumerate(jobs)}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()

    def _fork_if_it_pays(self, work: Work) -> None:
        """Not until the stages with no input have run: one may give an array too large for each process to hold."""
        items = sum(task.key is not None for task in work.tasks.values())
        has_roots = any(task.key is None and not task.edges for task in work.tasks.values())
        if not self._resting or has_roots or items < ITEMS_WORTH_FORKING:
            return
        resting, self._resting = self._resting, None
        if any(len(each.trace.tiles) > MOST_TILES_TO_FORK for each in work.known.values() if each.trace):
            return
        for step in (step for job in self._plan.jobs for step in job.graph.steps_to_come(work.tasks)):
            with suppress(Exception, SystemExit):  # its task will say so
                call.load(self._plan.run, step)
        processes = _workers(min(self._workers, MOST_FORKS))
        with resting():
            if processes.fork(self._plan.steps):
                self._processes = processes
            else:
                processes.close()


def _workers(count: int) -> Workers:
    from pipeline.run.processes import Workers

    return Workers(count)


def _call_pickled(job: bytes) -> Finished:
    return pickle.loads(job)()


@contextmanager
def _cluster(run: Run, address: str) -> Iterator[Scheduler]:
    try:
        import distributed
    except ImportError:
        raise InputError('scheduler: an address needs the cluster extra: pip install ".[cluster]".') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BuildError(f"scheduler: cannot reach {address}: {error}") from None

    def fetch(future: Any) -> Any:
        try:
            return future.result()
        except Exception as error:  # tasks return their failures, so this is the cluster's own
            raise BuildError(
                f"scheduler: the cluster at {address} failed: {error!r}. "
                "Its scheduler and workers need the same worldbake as the client."
            ) from None
        finally:
            future.release()

    def run_whole(jobs: Iterable[WholeJob]) -> Iterator[tuple[int, Finished | None]]:
        # As bytes, which the scheduler passes on without taking them apart.
        futures = {
            client.submit(_call_pickled, pickle.dumps(job), key=f"job-{run.id}-{job.job.number}"): index
            for index, job in enumerate(jobs)
        }
        for future in distributed.as_completed(list(futures), loop=client.loop):
            yield futures.pop(future), fetch(future)

    def run_wave(work: Work) -> None:
        graph = work.graph(run, travels=True)
        futures = dict(zip(work.tasks, client.get(graph, list(graph), sync=False), strict=True))
        del graph

        def deliver(task_id: str) -> None:
            """Upstream first, in whatever order the news arrives."""
            if (future := futures.pop(task_id, None)) is None:
                return
            for edge in work.tasks[task_id].edges:
                deliver(edge.task)
            [result] = fetch(future)
            work.on_result(result)

        for future in distributed.as_completed(list(futures.values()), loop=client.loop):
            deliver(future.key[0])

    run.cache.storage.write(probe_path(run), b"")
    try:
        with client:
            threads = sum(client.nthreads().values())
            if not threads:
                logging.getLogger("pipeline").warning("%s has no worker yet. Waiting for one.", address)
            yield Scheduler(run_wave, threads, max(threads, LEAST_CLUSTER_WIDTH), run_whole)
    finally:
        run.cache.storage.delete(probe_path(run))
