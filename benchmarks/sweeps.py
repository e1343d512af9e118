"""Sweeps of every default target, beside the same stage functions under other tools."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.builds import PEERS
from benchmarks.measure import Bench, Row, medians, require
from benchmarks.peers.stage_table import write_table

GRADES = "grade=0.16,0.18,0.2,0.22,0.24,0.26,0.28,0.3"
LEVEL = (
    *("terrain=valleys", "terrain.seed=2", "terrain.size=768", "terrain.peak=45"),
    "++places={ham:{kind:village,at:auto,buildings:12},top:{kind:spot,at:summit},camp:{kind:spot,at:auto}}",
    "++scatter={pines:{form:pine,spacing:6}}",
)
LEVEL_AXES = "seed=0,1,2,3", "++places.top.radius=6,7,8,9"

MEMORY, LAUNCHER, SNAKEMAKE = "Hydra multirun with joblib.Memory", "The same, with joblib's launcher", "Snakemake"
FOLDERS = "outputs", "joblib_out", "joblib_cache", "snakemake_out", "snakemake_work"


def _files(folder: Path) -> dict[str, bytes]:
    """But for each tool's own records, and the index that worldbake adds to the zarr store."""
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*") if path.is_file()}
    return {
        name: path.read_bytes() for name, path in found.items() if name not in ("build.json", "world.zarr/zarr.json")
    }


def _require_same_worlds(bench: Bench, peer: str) -> None:
    theirs = bench.folder / ("snakemake_out" if peer == SNAKEMAKE else "joblib_out")
    for job in (bench.folder / "outputs/sweep").glob("[0-9]*"):
        ours, others = _files(job), _files(theirs / job.name)
        differing = [name for name in ours | others if ours.get(name) != others.get(name)]
        require(not differing, f"{peer} disagrees on {differing[:5]} of job {job.name}")


def _race(bench: Bench, work: str, overrides: Sequence[str], target: float, rounds: int = 1) -> Iterator[Row]:
    """A cold race includes the launcher, which takes the folders of the plain multirun."""
    write_table(bench.folder, overrides)
    hydra = "-m", "benchmarks.peers.joblib_sweep", "-m", *overrides
    commands = {MEMORY: hydra, SNAKEMAKE: ("-m", "snakemake", "-s", PEERS / "Snakefile", "--cores", "all")}
    if not (bench.folder / "outputs").exists():
        commands = {LAUNCHER: (*hydra, "hydra/launcher=joblib"), **commands}
    [ours] = medians(lambda: bench.worldbake("-m", *overrides), rounds=rounds)
    theirs = {}
    for peer, command in commands.items():
        [theirs[peer]] = medians(lambda command=command: bench.python(*command), rounds=rounds)  # type: ignore[misc]
        _require_same_worlds(bench, peer)
        if peer == LAUNCHER:
            _clear(bench, "joblib_out", "joblib_cache")
    for peer, seconds in theirs.items():
        yield Row(work, ours, peer, seconds, target if seconds == min(theirs.values()) else None)


def _clear(bench: Bench, *folders: str) -> None:
    for folder in folders:
        shutil.rmtree(bench.folder / folder)


def level_rows(bench: Bench) -> Iterator[Row]:
    bench.worldbake(*LEVEL, "out=warm", "cache=warm_cache")  # compiles the kernels, which all the tools share
    yield from _race(bench, "Cold, 16 levels: 4 seeds × 4 sizes of a spot", [*LEVEL, *LEVEL_AXES], 3)
    _clear(bench, *FOLDERS)


def seeds_rows(bench: Bench) -> Iterator[Row]:
    bench.worldbake("out=warm", "cache=warm_cache")
    for work, name, rounds in (("Cold", "Before", 1), ("No-op", "Before", 3), ("`town.name` changed", "After", 1)):
        yield from _race(bench, f"{work}, 4 seeds × 8 grades", ["seed=0,1,2,3", GRADES, f"town.name={name}"], 2, rounds)

    axes = "seed=0,1,2,3,4,5,6,7", GRADES, "town.name=After"
    rivals = lambda: bench.worldbake("-m", *axes), lambda: bench.python(PEERS / "empty_jobs.py", "-m", *axes[:2])
    medians(*rivals, rounds=2)
    ours, hydra = medians(*rivals, rounds=3)
    yield Row("No-op, 64 jobs", ours, "Stock Hydra multirun of 64 empty jobs", hydra, 10)
    _clear(bench, *FOLDERS)

    def seeds(one_core: bool) -> None:
        bench.worldbake("-m", "seed=range(0,16)", f"out=out_{one_core}", f"cache=cache_{one_core}", one_core=one_core)

    ours, alone = medians(lambda: seeds(False), lambda: seeds(True), rounds=1)
    yield Row("Cold, 16 seeds, all cores", ours, "worldbake on one core", alone, 1.8)


def rows(bench: Bench) -> Iterator[Row]:
    yield from level_rows(bench)
    yield from seeds_rows(bench)
