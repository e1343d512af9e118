"""Hands the tasks that are not cached to dask."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.config.settings import Settings
from pipeline.errors import BuildError, InputError
from pipeline.graph.results import Result, Run
from pipeline.graph.tasks import Task
from pipeline.run.batches import Batch, grouped_by_jobs
from pipeline.run.execute import probe_path

CONNECT_SECONDS = 10
LEAST_CLUSTER_WIDTH = 16  # more workers may join
TASKS_WORTH_PROCESSES = 100  # below this, each process's imports cost more than sharing the GIL does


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
    """It keeps its workers from one wave to the next. `width` is how many tasks they run at once."""

    run: Callable[[Work], None]
    width: int


def open_scheduler(run: Run, settings: Settings, jobs: int, tasks: int) -> AbstractContextManager[Scheduler]:
    """For a build of which so many jobs have work to do, and about so many tasks."""
    if run.remote:
        return _cluster(run, settings.scheduler)
    workers = settings.workers or os.process_cpu_count() or 1
    is_long = jobs > 2 and tasks >= TASKS_WORTH_PROCESSES and workers > 1
    return _here(run, workers, settings.scheduler == "processes" or (settings.scheduler == "auto" and is_long))


def _finish(*results: list[Result]) -> None:
    """Ends a job's part of the graph, so that dask takes the jobs in turn and keeps none of their results."""


@contextmanager
def _here(run: Run, workers: int, in_processes: bool) -> Iterator[Scheduler]:
    from concurrent.futures import ThreadPoolExecutor

    from dask.local import get_async

    def run_wave(work: Work) -> None:
        graph = work.graph(run, in_processes, grouped_by_jobs(work.tasks, work.jobs, workers) if in_processes else ())
        nodes = [[(each, run.id) for each in job if (each, run.id) in graph] for job in work.jobs]
        ends = {("job", number): (_finish, *waited_for) for number, waited_for in enumerate(nodes) if waited_for}

        def before(key: Any, *state: Any) -> None:
            if key not in ends:
                work.on_start(work.tasks[key[0]])

        def after(key: Any, results: list[Result] | None, *state: Any) -> None:
            for result in results or ():
                work.on_result(result)

        if in_processes:
            graph = {key: (partial(processes.run, batch), *upstream) for key, (batch, *upstream) in graph.items()}
        get_async(threads.submit, width, graph | ends, list(ends), callbacks=[(None, None, before, after, None)])

    with ExitStack() as stack:
        if in_processes:
            from pipeline.run.processes import Workers

            processes = Workers(workers)
            stack.callback(processes.close)
        # A batch is kept waiting, so that no process is idle while this one writes a finished job.
        width = workers + in_processes
        threads = ThreadPoolExecutor(width)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield Scheduler(run_wave, workers)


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
            try:
                [result] = future.result()
            except Exception as error:  # tasks return their failures, so this is the cluster's own
                raise BuildError(
                    f"scheduler: the cluster at {address} failed: {error!r}. "
                    "Its scheduler and workers need the same worldbake as the client."
                ) from None
            future.release()
            work.on_result(result)

        for future in distributed.as_completed(list(futures.values()), loop=client.loop):
            deliver(future.key[0])

    run.cache.storage.write(probe_path(run), b"")
    try:
        with client:
            threads = sum(client.nthreads().values())
            if not threads:
                logging.getLogger("pipeline").warning("%s has no worker yet. Waiting for one.", address)
            yield Scheduler(run_wave, max(threads, LEAST_CLUSTER_WIDTH))
    finally:
        run.cache.storage.delete(probe_path(run))
