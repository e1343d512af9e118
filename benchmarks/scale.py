"""Time and memory of whole processes at the largest sizes, as a Markdown table.

pip install -e ".[bench]"
python -m benchmarks.scale [group ...]
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cost import Cost, cost_of, environment, print_table
from benchmarks.measure import ROOT, require

CITY_TARGETS = "targets=[city,flood_fields,city_scene_files,city_reader_files]"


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


if __name__ == "__main__":
    print_table(__doc__, "Work | CPU | Wall | Peak | Done", [first, terrain, city, sweep])
