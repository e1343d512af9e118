"""A job's traces in a distant cache: fetched together before it is planned, and recorded together once it is done."""

from collections.abc import Collection, Sequence

from pipeline.graph.job_graph import JobGraph
from pipeline.graph.results import Result, Run
from pipeline.records import digest_of
from pipeline.store import manifests
from pipeline.store.cache import Trace


class JobTraces:
    """It does nothing for a folder, whose traces are quick to read and to mark one by one."""

    def __init__(self, run: Run, jobs: Sequence[JobGraph]) -> None:
        self._run, self._found = run, dict[JobGraph, dict[str, Trace]]()
        if run.cache.storage.is_distant:
            cache = run.cache
            self._found = dict(zip(jobs, cache.map(lambda job: manifests.read(cache, _name(job)), jobs), strict=True))
            kinds = {_kind(job) for job, traces in self._found.items() if not traces}
            for traces in [*(manifests.read_last(cache, kind) for kind in kinds), *self._found.values()]:
                run.traces.update(traces)

    def record(self, job: JobGraph, results: Collection[Result]) -> None:
        """Not for a job that failed, which may have found one of its traces wrong."""
        found = self._found.pop(job, None)
        if found is not None and all(result.trace for result in results):
            traces = {result.stored.key: result.stored for result in results}
            if traces != found:
                manifests.write(self._run.cache, _name(job), _kind(job), traces.values())
            elif traces:
                manifests.mark_used(self._run.cache, _name(job))


def _name(job: JobGraph) -> str:
    return digest_of([(step.digest, job.keys_in_config(name)) for name, step in job.steps.items()])


def _kind(job: JobGraph) -> str:
    return digest_of([str(step.stage) for step in job.steps.values()])
