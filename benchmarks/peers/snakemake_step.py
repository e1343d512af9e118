"""One Snakemake job: `shared JOB` runs the stages that the job's group has in common, and `world JOB` the rest."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.peers.stage_table import Made, call, each_input, read_table, tasks_of, write_output


def _as_it_is(made: Made) -> Made:
    return made


def _without_copiers(made: Made) -> Made:
    """Which a result gains when it is read, and which cannot be pickled."""
    return made if isinstance(made.value, dict) else made._replace(value=replace(made.value))


def main(part: str, number: str) -> None:
    table = read_table()
    job = table["jobs"][int(number)]
    shared = Path("snakemake_work", f"{job['group']}.pickle")
    results: dict[str, dict[Any, Made]] = pickle.loads(shared.read_bytes()) if part == "world" else {}
    for name, stage in table["stages"].items():
        if stage["varies"] == (part == "world"):
            results[name] = {}
            for item, inputs in tasks_of(stage, results, _as_it_is):
                results[name][item.key] = call(stage, job["config"], item, inputs, _as_it_is)
        for made in results[name].values() if part == "world" and stage["is_output"] else ():
            write_output(Path("snakemake_out", number), name, made)
    if part == "shared":
        shared.write_bytes(pickle.dumps(each_input(results, _without_copiers), protocol=5))


if __name__ == "__main__":
    main(*sys.argv[1:])
