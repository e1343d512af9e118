"""What became of one job: its results, with their figures and failures put together."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from pipeline.errors import BuildError
from pipeline.graph.items import key_label, labelled
from pipeline.graph.plan import Job
from pipeline.graph.reasons import some
from pipeline.graph.results import Result
from pipeline.graph.tasks import Task
from pipeline.paths import file_name

MOST_ERRORS = 12


@dataclass(frozen=True)
class JobResults:
    job: Job
    results: dict[str, Result]  # by task id, upstream first

    @property
    def outputs(self) -> list[Result]:
        return [self.results[task.id] for task in self.job.outputs]

    @property
    def figures(self) -> dict[str, Any]:
        """An item's figures carry its key, as `length_m[main]`."""
        built = [result for result in self.results.values() if result.trace]
        return {labelled(name, each.task.key): value for each in built for name, value in each.stored.figures.items()}

    @property
    def error(self) -> BuildError | None:
        """All that went wrong in the job, as one error of the gravest kind among them."""
        errors = {result.task: result.error for result in self.results.values() if result.error}
        if not errors:
            return None
        by_message = defaultdict(list)
        for task, error in errors.items():
            by_message[str(error)].append(task)
        lines = [_naming_items(message, tasks) for message, tasks in by_message.items()]
        if len(lines) > MOST_ERRORS:
            lines[MOST_ERRORS:] = [f"And {len(lines) - MOST_ERRORS:,} more, which build.json lists."]
        makers = Counter(path for error in errors.values() for path in error.files)
        files = {
            f"{file_name(key_label(task.key))}/{path}" if makers[path] > 1 and task.key is not None else path: data
            for task, error in errors.items()
            for path, data in error.files.items()
        }
        return type(max(errors.values(), key=lambda error: error.exit_status))("\n".join(lines), files)


def _naming_items(message: str, tasks: list[Task]) -> str:
    unnamed = [
        task.name
        for task in tasks
        if task.key is not None and not re.search(rf"(?<!\w){re.escape(key_label(task.key))}(?!\w)", message)
    ]
    return f"{some(unnamed)}: {message}" if unnamed else message
