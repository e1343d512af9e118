"""Time and memory of each loader, exporter and command, on a small and a large input, as a Markdown table.

pip install -e ".[bench]"
python -m benchmarks.features [group ...]

The command line is a whole process. Python is the CPU time of the same call in a process that has made it before.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cost import cost_of, print_table
from benchmarks.growth import country
from benchmarks.measure import Bench

TERRAIN_SIDES = (300, 3000)
CITY_SIDES = (200, 640)
GRID_RINGS = (12, 120)
CELL, CODES = "terrain.cell=2", "terrain.range=[0,2000]"
LOADERS = {
    "tif": [],
    "asc": [],
    "esri.bil": [],  # named apart, since its .hdr would claim the raw file too
    "png": [CELL, CODES],
    "terrarium.png": [CELL, "terrain.encoding=terrarium"],
    "exr": [CELL],
    "r16": [CELL, CODES],
    "npy": [CELL],
    "csv": [CELL],
    "xyz": [],
    "zarr": [],
}
WORLD = "terrain=file", "terrain.path=ground.tif"
WORLD_TARGETS = ("markers", "boxes", "map", "godot", "glb", "report", "survey", "terrain3d", "unity", "unreal")
LEVEL, LEVEL_DISTRICTS = ("-cd", ".", "-cn", "level"), ((1, 1), (2, 5))
LEVEL_TARGETS = ("markers", "map", "godot", "glb", "report", "scatter_table", "road_graph", "terrain3d", "unreal")
LEVEL_EDITS = {
    "A spot moved": "places.spot_0_0.at=[300,300]",
    "A village rerolled": "places.village_0_0.seed=5",
    "A layer's spacing changed": "scatter.gorse.spacing=5",
}
CITY_TARGETS = ("city", "tiled", "city_map", "lookups", "traffic", "trace", "animation")

TWICE = """
import sys, time
from pipeline import build
from pipeline.store import memory
from pipeline.cli.main import main

for turn in ("first", "second"):
    arguments = [each.replace("=cli_", f"={turn}_") for each in sys.argv[1:]]
    memory.clear()
    started = time.process_time()
    if "=" in arguments[0]:
        build(*arguments)
    elif status := main(arguments):
        sys.exit(status)
print(time.process_time() - started)
"""
TURNS = ("first", "second", "cli")


def _prepare(folder: Path, *arguments: str) -> None:
    """Build what every later row starts from."""
    cost_of(folder, "-m", "pipeline", *arguments, "cache=ready_cache", "out=ready_out")


def _row(work: str, folder: Path, *arguments: str, built: bool = False) -> str:
    """With `built`, the prepared output folder is there as well as the prepared cache."""
    for turn in TURNS:
        if (folder / "ready_cache").exists():
            shutil.copytree(folder / "ready_cache", folder / f"{turn}_cache", copy_function=os.link)
    arguments = (*arguments, "cache=cli_cache", "out=ready_out" if built else "out=cli_out")
    in_python = float(cost_of(folder, "-c", TWICE, *arguments).output.split()[-1])
    cost = cost_of(folder, "-m", "pipeline", *arguments)
    for turn in TURNS:
        for made in folder.glob(f"{turn}_*"):
            shutil.rmtree(made)
    return f"{work} | {cost} | {in_python:.2f} s"


def _terrains(folder: Path, *endings: str) -> Iterator[tuple[int, Path]]:
    for side in TERRAIN_SIDES:
        own = folder / str(side)
        own.mkdir()
        cost_of(own, "-m", "benchmarks.mountains", side, *(f"ground.{ending}" for ending in endings))
        yield side, own
        shutil.rmtree(own)


def loaders(folder: Path) -> Iterator[str]:
    for side, own in _terrains(folder, *LOADERS):
        for ending, keys in LOADERS.items():
            file = f"terrain.path=ground.{ending}"
            yield _row(f"Load `.{ending}`, {side:,}²", own, "terrain=file", file, *keys, "targets=[terrain]")


def exporters(folder: Path) -> Iterator[str]:
    for side, own in _terrains(folder, "tif"):
        _prepare(own, *WORLD, "targets=[check_rules]")
        for target in WORLD_TARGETS:
            yield _row(f"`{target}`, {side:,}²", own, *WORLD, f"targets=[{target}]")


def commands(folder: Path) -> Iterator[str]:
    for side, own in _terrains(folder, "tif"):
        yield _row(f"`inspect`, {side:,}²", own, "inspect", "ground.tif")
        _prepare(own, *WORLD)
        yield _row(f"No-op build, {side:,}²", own, *WORLD, built=True)
        yield _row(f"`explain`, {side:,}²", own, "explain", *WORLD, "grade=0.2", built=True)
        for command in ("check", "verify", "gc"):
            yield _row(f"`{command}`, {side:,}²", own, command, *WORLD, built=True)


def levels(folder: Path) -> Iterator[str]:
    for down, across in LEVEL_DISTRICTS:
        own, size = country(Bench(folder, None), down, across).folder, f"level of {down * across} km²"
        yield _row(f"Every default target, {size}", own, *LEVEL, "rivers.count=2")
        _prepare(own, *LEVEL, "targets=[check_rules,scatter]")
        for target in LEVEL_TARGETS:
            yield _row(f"`{target}`, {size}", own, *LEVEL, f"targets=[{target}]")
        _prepare(own, *LEVEL)
        for work, edit in LEVEL_EDITS.items():
            yield _row(f"{work}, {size}", own, *LEVEL, edit)
        yield _row(f"No-op build, {size}", own, *LEVEL, built=True)
        yield _row(f"`explain`, {size}", own, "explain", *LEVEL, LEVEL_EDITS["A spot moved"], built=True)
        yield _row(f"`check`, {size}", own, "check", *LEVEL, built=True)
        yield _row(f"`pin`, {size}", own, "pin", *LEVEL, "pins=cli_pins/level.json")
    yield _row("`sprites`", folder, "targets=[sprites]")


def city(folder: Path) -> Iterator[str]:
    for side in CITY_SIDES:
        keys = f"city.size={side}", "seed=41"
        for target in CITY_TARGETS:
            if target == "trace":
                _prepare(folder, *keys, "targets=[traffic]")
            yield _row(f"`{target}`, city of {side:,}²", folder, *keys, f"targets=[{target}]")
        _prepare(folder, *keys, "targets=[city,tiled]")
        for plan in sorted([*folder.glob("ready_out/*.jsonl"), *folder.glob("ready_out/**/*.tmj")]):
            own = "city=file", f"city.path={plan}", "targets=[subdivide_city]"
            yield _row(f"Load `{plan.suffix}`, city of {side:,}²", folder, *own)


def grid(folder: Path) -> Iterator[str]:
    for rings in GRID_RINGS:
        yield _row(f"`grid`, {rings} rings", folder, f"grid.rings={rings}", "seed=41", "targets=[grid]")
    for radius in (1, 4):
        yield _row(f"`chunks`, radius {radius}", folder, f"grid.chunks.radius={radius}", "seed=41", "targets=[chunks]")


if __name__ == "__main__":
    print_table(__doc__, "Work | CPU | Wall | Peak | CPU in Python", [loaders, exporters, commands, levels, city, grid])
