"""Time and memory of whole processes at the largest sizes, as a Markdown table.

pip install -e ".[bench]"
python -m benchmarks.scale [group ...]
"""

import contextlib
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.cost import Cost, cost_of, environment, print_table
from benchmarks.measure import ROOT, require

CITY_TARGETS = "targets=[city,flood_fields,city_scene_files,city_reader_files]"
CLUSTER_WORKERS = 2
CLUSTER_JOBS = {"idle jobs": (["plugins=[idle_stages]", "targets=[idle]"], 20, 220), "default worlds": ([], 2, 12)}


def _cold(folder: Path, *arguments: str, env: dict[str, str] | None = None) -> tuple[Cost, str]:
    """A build from an empty cache, and how much it did."""
    cost = cost_of(folder, "-m", "pipeline", *arguments, "out=outputs/out", env=env)
    out = folder / "outputs" / "out"
    tasks = sum(each["status"] == "ran" for each in json.loads((out / "build.json").read_text())["stages"])
    written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    return cost, f"{tasks:,} tasks, {written / 1e6:,.0f} MB out"


def _row(work: str, folder: Path, *arguments: str, env: dict[str, str] | None = None) -> str:
    cost, done = _cold(folder, *arguments, env=env)
    shutil.rmtree(folder / "outputs")
    return f"{work} | {cost} | {done}"


def _terrain(folder: Path, side: int) -> tuple[str, str]:
    cost_of(folder, "-m", "benchmarks.mountains", side, "ground.tif")
    return "terrain=file", "terrain.path=ground.tif"


def first(folder: Path) -> Iterator[str]:
    site = folder / "site"
    for name, place in (("pipeline", "pipeline"), ("stages", "pipeline/stages"), ("conf", "pipeline/conf")):
        shutil.copytree(ROOT / name, site / place, ignore=shutil.ignore_patterns("__pycache__"))
    installed = {path: path.stat().st_mode for path in (site, *site.rglob("*"))}
    for path, mode in installed.items():
        path.chmod(mode & ~0o222)
    # Under a prefix of its own, Python finds no .pyc of any library either, as after `uv pip install`.
    for number, (work, arguments, bytecode) in enumerate(
        [
            ("First run", (), {}),
            ("First run, no `.pyc` for any library", (), {"PYTHONPYCACHEPREFIX": folder / "bytecode"}),
            ("First run, on a 1,025² GeoTIFF", _terrain(folder, 1025), {}),
        ]
    ):
        env = environment(PYTHONPATH=site, WORLDBAKE_HOME=folder / f"home_{number}", **bytecode)
        yield _row(work, folder, *arguments, env=env)
    yield _row(
        "Kernels compiled, empty cache", folder, env=environment(PYTHONPATH=site, WORLDBAKE_HOME=folder / "home_0")
    )
    # Permissions do not stop root, for whom Python may add its own .pyc files.
    added = [path for path in site.rglob("*") if path not in installed and "__pycache__" not in path.parts]
    require(not added, f"the first run wrote into the install folder: {added}")


def terrain(folder: Path) -> Iterator[str]:
    _row("Compiling", folder, *_terrain(folder, 513))
    for side in (1025, 4097, 16385):
        arguments = *_terrain(folder, side), "workers=2"
        yield f"{side:,}² GeoTIFF | {' | '.join(map(str, _cold(folder, *arguments)))}"
        yield _row(f"{side:,}², then `grade=0.2`", folder, *arguments, "grade=0.2")


def city(folder: Path) -> Iterator[str]:
    _row("Compiling", folder, CITY_TARGETS)
    for side in (410, 1295, 4096):
        yield _row(f"{side:,}² city", folder, f"city.size={side}", CITY_TARGETS)


def sweep(folder: Path) -> Iterator[str]:
    targets = "targets=[city,flood_fields]"
    _row("Compiling", folder, targets)
    for jobs in (100, 1000):
        arguments = "-m", f"seed=range(0,{jobs})", targets
        yield f"{jobs:,} jobs | {' | '.join(map(str, _cold(folder, *arguments)))}"
        yield _row(f"{jobs:,} jobs, again", folder, *arguments)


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


def cluster(folder: Path) -> Iterator[str]:
    """Each kind of job is swept at two lengths. The difference between them leaves out the start-up."""
    shutil.copy(ROOT / "benchmarks" / "idle_stages.py", folder)
    _row("Compiling", folder)
    with _cluster(folder) as (address, processes):

        def run(jobs: int, keys: list[str]) -> tuple[Cost, list[float], int]:
            before = [sum(each.cpu_times()[:2]) for each in processes]
            cost, _ = _cold(folder, "-m", f"seed=range({jobs},{2 * jobs})", *keys, f"scheduler={address}")
            scheduler, *workers = (sum(each.cpu_times()[:2]) - was for each, was in zip(processes, before, strict=True))
            tasks = len(json.loads((folder / "outputs/out/build.json").read_text())["stages"])
            shutil.rmtree(folder / "outputs")
            return cost, [cost.cpu, scheduler, sum(workers)], tasks

        for kind, (keys, short, long) in CLUSTER_JOBS.items():
            run(2 * CLUSTER_WORKERS, keys)  # so that the workers have imported everything
            (_, few, few_tasks), (cost, many, many_tasks) = run(short, keys), run(long, keys)
            client, scheduler, worker = (
                1000 * (more - less) / (many_tasks - few_tasks) for less, more in zip(few, many, strict=True)
            )
            yield (
                f"Client of a cluster, {long} {kind} | {cost} | {many_tasks:,} tasks, each {client:.1f} ms of the "
                f"client's CPU, {scheduler:.1f} ms of the scheduler's and {worker:.1f} ms of a worker's"
            )


if __name__ == "__main__":
    print_table(__doc__, "Work | CPU | Wall | Peak | Done", [first, terrain, city, sweep, cluster])
