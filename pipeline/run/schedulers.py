"""Hands the tasks that are not cached to dask."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.errors import BuildError, InputError
from pipeline.graph.results import Result, Run
from pipeline.graph.tasks import Task
from pipeline.run.batches import Batch, grouped_by_jobs
from pipeline.run.execute import probe_path

CONNECT_SECONDS = 10
TASKS_WORTH_PROCESSES = 100  # below this, each process's imports cost more than sharing the GIL does


@dataclass(frozen=True)
class Work:
    tasks: Mapping[str, Task]
    known: Mapping[str, Result]
    jobs: Sequence[Sequence[str]]  # the ids of the tasks for which each job waits
    on_start: Callable[[Task], None]
    on_result: Callable[[Result], None]

    def graph(self, run: Run, groups: Sequence[Sequence[Task]] = ()) -> dict[Any, Any]:
        """A node for each group of tasks, or for each task."""
        groups = groups or [[task] for task in self.tasks.values()]
        # Keys carry the run's id, or a long-lived scheduler would answer from the memory of an earlier build.
        node_of = {task.id: (group[0].id, run.id) for group in groups for task in group}
        graph = {}
        for group in groups:
            own = node_of[group[0].id]
            upstream = dict.fromkeys(edge.task for task in group for edge in task.edges)
            known = {each: self.known[each] for each in upstream if each not in node_of}
            waited_for = dict.fromkeys(node_of[each] for each in upstream if node_of.get(each, own) != own)
            graph[own] = (Batch(run, group, known), *waited_for)
        return graph


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_work(run: Run, work: Work, scheduler: str, workers: int | None) -> None:
    if run.remote:
        _run_on_cluster(run, work, scheduler)
    else:
        _run_here(run, work, scheduler, workers or core_count())


def _finish(*results: list[Result]) -> None:
    """Ends a job's part of the graph, so that dask takes the jobs in turn and keeps none of their results."""


def _run_here(run: Run, work: Work, scheduler: str, workers: int) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from dask.local import get_async

    if scheduler == "auto":
        is_long = sum(map(bool, work.jobs)) > 2 and len(work.tasks) >= TASKS_WORTH_PROCESSES
        scheduler = "processes" if is_long and workers > 1 else "threads"
    graph = work.graph(run, grouped_by_jobs(work.tasks, work.jobs, workers) if scheduler == "processes" else ())
    nodes = [[(each, run.id) for each in job if (each, run.id) in graph] for job in work.jobs]
    ends = {("job", number): (_finish, *waited_for) for number, waited_for in enumerate(nodes) if waited_for}

    def before(key: Any, *state: Any) -> None:
        if key not in ends:
            work.on_start(work.tasks[key[0]])

    def after(key: Any, results: list[Result] | None, *state: Any) -> None:
        for result in results or ():
            work.on_result(result)

    with ExitStack() as stack:
        if scheduler == "processes":
            from pipeline.run.processes import Workers

            processes = Workers(workers)
            stack.callback(processes.close)
            graph = {key: (partial(processes.run, batch), *upstream) for key, (batch, *upstream) in graph.items()}
            workers += 1  # a batch is kept waiting, so that no process is idle while this one writes a finished job
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        get_async(threads.submit, workers, graph | ends, list(ends), callbacks=[(None, None, before, after, None)])


def _run_on_cluster(run: Run, work: Work, address: str) -> None:
    try:
        import distributed
    except ImportError:
        raise InputError('scheduler: an address needs the cluster extra: pip install ".[cluster]".') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BuildError(f"scheduler: cannot reach {address}: {error}") from None
    run.cache.storage.write(probe_path(run), b"")
    try:
        with client:
            if not client.nthreads():
                logging.getLogger("pipeline").warning("%s has no worker yet. Waiting for one.", address)
            graph = work.graph(run)
            waiting = distributed.as_completed(client.get(graph, list(graph), sync=False), loop=client.loop)
            del graph
            for future in waiting:
                try:
                    [result] = future.result()
                except Exception as error:  # tasks return their failures, so this is the cluster's own
                    raise BuildError(
                        f"scheduler: the cluster at {address} failed: {error!r}. "
                        "Its scheduler and workers need the same worldbake as the client."
                    ) from None
                future.release()
                work.on_result(result)
    finally:
        run.cache.storage.delete(probe_path(run))
