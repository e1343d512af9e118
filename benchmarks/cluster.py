"""How many workers a cluster's client and scheduler could keep busy, as a Markdown table.

pip install -e ".[bench]"
python -m benchmarks.cluster [group ...]

That is the workers' CPU time for a job over that of the busier of the two. Each kind of job is swept at two lengths on
a cluster of two workers, and the difference between the sweeps leaves out the start-up. The scheduler's
use of the CPU while it has no work is left out too, since it grows with the time taken and not with the jobs.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from benchmarks.cost import cost_of, environment, print_table
from benchmarks.measure import ROOT
from benchmarks.sweeps import LEVEL

CLUSTER_WORKERS = 2
IDLE_SECONDS = 10


@contextlib.contextmanager
def _cluster(folder: Path) -> Iterator[tuple[str, list[psutil.Process]]]:
    """The address of a cluster on loopback, and its processes with the scheduler first."""
    contact = folder / "scheduler.json"
    shared = "--scheduler-file", contact, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    worker = "worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder
    processes = []
    try:
        for role in [("scheduler", "--port", "0"), *[worker] * CLUSTER_WORKERS]:
            command = [sys.executable, "-m", "dask", *map(str, (*role, *shared))]
            processes.append(psutil.Popen(command, cwd=folder, env=environment(), stderr=subprocess.DEVNULL))
        for _ in range(600):
            with contextlib.suppress(OSError, ValueError):
                address = json.loads(contact.read_text())["address"]
                break
            time.sleep(0.1)
        else:
            raise SystemExit("the scheduler did not start")
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _cpu(processes: Sequence[psutil.Process]) -> list[float]:
    return [sum(each.cpu_times()[:2]) for each in processes]


def _row(work: str, folder: Path, keys: Sequence[str], short: int, long: int) -> str:
    with _cluster(folder) as (address, processes):

        def sweep(jobs: int) -> list[float]:
            before = _cpu(processes)
            seeds = f"seed={','.join(map(str, range(jobs)))}"
            client = cost_of(folder, "-m", "pipeline", "-m", *keys, seeds, f"scheduler={address}")
            scheduler, *workers = (now - was for now, was in zip(_cpu(processes), before, strict=True))
            shutil.rmtree(folder / "outputs")
            return [client.cpu, scheduler - idle_share * client.wall, sum(workers)]

        idle_share = 0.0
        sweep(CLUSTER_WORKERS)  # so that the workers have imported and compiled everything
        was = _cpu(processes)[0]
        time.sleep(IDLE_SECONDS)
        idle_share = (_cpu(processes)[0] - was) / IDLE_SECONDS
        few, many = sweep(short), sweep(long)
    client, scheduler, workers = (1000 * (more - less) / (long - short) for less, more in zip(few, many, strict=True))
    costs = f"{client:.1f} ms | {scheduler:.1f} ms | {idle_share:.1%} | {workers:,.0f} ms"
    return f"{work} | {costs} | {workers / max(client, scheduler):.0f}"


def idle(folder: Path) -> Iterator[str]:
    shutil.copy(ROOT / "benchmarks" / "idle_stages.py", folder)
    yield _row("Ten tasks that do nothing", folder, ["plugins=[idle_stages]", "targets=[idle]"], 20, 220)


def worlds(folder: Path) -> Iterator[str]:
    yield _row("The default world", folder, [], 2, 18)


def levels(folder: Path) -> Iterator[str]:
    yield _row("A small level", folder, LEVEL, 2, 14)


if __name__ == "__main__":
    heading = "A job, by seed | Client | Scheduler | Scheduler when idle | Workers | Workers fed"
    print_table(__doc__, heading, [idle, worlds, levels])
