"""A request turned into jobs over one graph, with every value checked, before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.config.catalogue import Catalogue
from pipeline.config.jobs import Request, job_configs
from pipeline.config.named_files import named_files
from pipeline.config.recipe import Recipes
from pipeline.config.settings import LOCAL_SCHEDULERS, Settings, read_settings
from pipeline.errors import InputError
from pipeline.graph.job_graph import JobGraph
from pipeline.graph.results import Run
from pipeline.graph.tasks import Graph, Step, Task
from pipeline.store.layers import open_storage


@dataclass(frozen=True, eq=False)
class Job:
    number: int
    axes: dict[str, str]
    folder: Path
    graph: JobGraph
    overrides: list[str]
    inputs: list[tuple[str, str, list[str]]]  # key, path and sidecars of each file that its config names
    recipe: list[str]  # its whole config, as overrides of the built-in one

    @property
    def tasks(self) -> list[Task]:
        return self.graph.tasks

    @property
    def outputs(self) -> list[Task]:
        return self.graph.outputs


@dataclass(frozen=True)
class Plan:
    run: Run
    sweep: bool
    settings: Settings
    catalogue: Catalogue
    out: Path
    jobs: list[Job]
    tasks: dict[str, Task]  # those planned so far, upstream first

    @property
    def steps(self) -> set[Step]:
        return {step for job in self.jobs for step in job.graph.steps.values()}


def make_plan(request: Request, targets: Sequence[str] | None = None) -> Plan:
    """`targets` takes the place of the config's own."""
    graph = Graph(request.run)
    jobs: list[Job] = []
    recipes = Recipes()
    for number, job in enumerate(job_configs(request)):
        own = read_settings(job.config)
        if not jobs:
            settings, catalogue, out = own, job.catalogue, own.out_folder(request.sweep)
        elif replace(own, targets=settings.targets, plugins=settings.plugins) != settings:
            raise InputError("out, cache, cache_size, scheduler and workers must be the same for every job of a sweep.")
        recipe = recipes.of(job)
        for hook in job.catalogue.hooks["on_plan"]:
            hook(job.config, out, recipe)
        wanted = [target for target in own.targets if target not in job.skipped_targets]
        part = JobGraph(graph, job.config, job.catalogue, wanted if targets is None else targets)
        part.check_the_rest()
        folder = out / str(number) if request.sweep else out
        jobs.append(Job(number, job.axes, folder, part, job.overrides, named_files(job.config, job.catalogue), recipe))
    if not jobs:
        raise InputError("The sweep has no job.")
    if out.exists() and not out.is_dir():
        raise InputError(f"out: {out} is a file, not a folder.")
    location = open_storage(settings.cache).location
    run = Run(request.run, location, str(Path.cwd()), remote=settings.scheduler not in LOCAL_SCHEDULERS)
    return Plan(run, request.sweep, settings, catalogue, out, jobs, graph.tasks)
