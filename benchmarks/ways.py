"""How good the default ways are, and how often one is found. Every world here is checked against every rule.

    python -m benchmarks.ways cases  --terrains FOLDER     each case with its own ends, then with the default ends
    python -m benchmarks.ways pairs  --terrains FOLDER     random pairs of dry points, each on one landmass
    python -m benchmarks.ways island                       towns A to D, by grade and seed

FOLDER holds heightfields and a cases.json that gives each one's `file`, `overrides`, `start` and `town`.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import BuildError, arguments, build
from pipeline.stages.geometry.water import dry_strips, landmasses_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import WorldSite
from pipeline.stages.places.seeds.route import route

GRADES = (0.15, 0.2, 0.25, 0.3)


@dataclass(frozen=True)
class Way:
    """From the start to the street. `ratio` is its length over the larger of the distance and drop / grade."""

    length: float
    ratio: float
    figures: dict[str, Any]
    seconds: float


@dataclass(frozen=True)
class Runner:
    cache: str
    overrides: list[str]

    def world(self, *overrides: str) -> Any:
        return build(*overrides, *self.overrides, f"cache={self.cache}", write=False)

    def way(self, *overrides: str, timed: bool = False) -> Way | None:
        """None, with the reason on stderr, if the world is refused."""
        try:
            world = self.world(*overrides, "targets=[check_rules]")
        except BuildError as error:
            print(" ".join(overrides), error, sep="\n  ", file=sys.stderr, flush=True)
            return None
        way = world["relax_heights"]
        street = way.attrs["street"]
        plan, ground = way["points"].values[: street + 1, ::2], way["ground"].values
        length = float(np.hypot(*np.diff(plan, axis=0).T).sum())
        bound = max(np.hypot(*(plan[-1] - plan[0])), abs(ground[0] - ground[street]) / world.config["grade"])
        seconds = 0.0
        if timed:
            inputs, keywords = (
                (world.read("way_terrain", Heightfield), world.read("site", WorldSite)),
                arguments(route, *overrides, *self.overrides),
            )
            began = time.process_time()
            route(*inputs, **keywords)
            seconds = time.process_time() - began
        return Way(length, length / bound, way.attrs["figures"], seconds)


def terrains(folder: Path) -> Iterator[tuple[dict[str, Any], list[str]]]:
    for case in json.loads((folder / "cases.json").read_bytes()):
        yield case, ["terrain=file", f"terrain.path={folder / case['file']}", *case["overrides"]]


def cases(runner: Runner, options: argparse.Namespace) -> list[Way | None]:
    print("| Terrain | Length (m) | Ratio | Hairpins | Highest (m) | Mean (m) | Route (s) | Default ends |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    given, default = [], []
    for case, overrides in terrains(options.terrains):
        given.append(way := runner.way(*overrides, f"start={case['start']}", f"town.at={case['town']}", timed=True))
        default.append(runner.way(*overrides))
        row = "refused | | | | |"
        if way:
            heights = f"{way.figures['max_height_m']:.1f} | {way.figures['mean_height_m']:.1f}"
            row = f"{way.length:,.0f} | {way.ratio:.2f} | {way.figures['hairpins']} | {heights} | {way.seconds:.2f}"
        ends = f"builds, {default[-1].length:,.0f} m" if default[-1] else "refused"
        print(f"| {case['file']} | {row} | {ends} |", flush=True)
    ratios = [way.ratio for way in given if way]
    print(f"\nMedian ratio {np.median(ratios):.3f}, worst {max(ratios):.3f}.")
    return given + default


def pairs(runner: Runner, options: argparse.Namespace) -> list[Way | None]:
    _header("Terrain")
    found: list[Way | None] = []
    for number, (case, overrides) in enumerate(terrains(options.terrains)):
        terrain = runner.world(*overrides, "targets=[terrain]").read("terrain", Heightfield)
        labels = landmasses_at(dry_strips(terrain), *np.indices(terrain.shape))
        random = np.random.default_rng([options.seed, number])
        for _ in range(options.count):
            first = random.choice(np.flatnonzero(labels))
            second = random.choice(np.flatnonzero(labels == labels.flat[first]))
            rows, cols = np.unravel_index([first, second], labels.shape)
            start, town = (np.c_[cols, rows] * terrain.cell).tolist()
            found.append(runner.way(*overrides, f"start={start}", f"town.at={town}", "town.buildings=[]"))
        _summary(case["file"], found[-options.count :])
    _summary("all", found)
    return found


def island(runner: Runner, options: argparse.Namespace) -> list[Way | None]:
    _header("Grade")
    seeds = range(options.seed, options.seed + options.count)
    ways = {
        (seed, grade, town): runner.way(f"seed={seed}", f"grade={grade}", f"town={town}")
        for seed in seeds
        for grade in GRADES
        for town in "ABCD"
    }
    for grade in GRADES:
        _summary(str(grade), [way for key, way in ways.items() if key[1] == grade])
    return list(ways.values())


def _header(name: str) -> None:
    print(f"| {name} | Built | Median ratio | Worst ratio | Highest (m) | Worst mean (m) |\n|---|--:|--:|--:|--:|--:|")


def _summary(name: str, tried: list[Way | None]) -> None:
    ways = [way for way in tried if way]
    ratios = [way.ratio for way in ways] or [np.nan]
    highest, mean = (max((way.figures[key] for way in ways), default=0) for key in ("max_height_m", "mean_height_m"))
    figures = f"{np.median(ratios):.2f} | {max(ratios):.2f} | {highest:.1f} | {mean:.1f}"
    print(f"| {name} | {len(ways)} of {len(tried)} | {figures} |", flush=True)


def main() -> int:
    tables = {table.__name__: table for table in (cases, pairs, island)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--terrains", type=Path)
    parser.add_argument("--count", type=int, default=25, help="pairs on each terrain, or seeds of the island")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_intermixed_args()
    if options.table != "island" and options.terrains is None:
        parser.error(f"{options.table} needs --terrains")
    with tempfile.TemporaryDirectory() as cache:
        return int(not all(tables[options.table](Runner(cache, options.overrides), options)))


if __name__ == "__main__":
    sys.exit(main())
