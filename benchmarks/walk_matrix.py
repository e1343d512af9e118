"""Walk many worlds on both physics engines, and print a table.

    python -m benchmarks.walk_matrix [--terrains FOLDER] [override ...]

FOLDER holds heightfields and a cases.json that gives each one's `file`, `overrides`, `start` and `town`.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import ways
from pipeline import BuildError
from pipeline.stages.walk.command import walk_world


def worlds(terrains: Path | None) -> Iterator[tuple[str, list[str]]]:
    for town in "ABCD":
        yield f"town={town}", [f"town={town}"]
    for route in ("contour", "search"):
        for seed in range(8):
            yield f"seed={seed} route={route}", [f"seed={seed}", f"route={route}"]
    for case, land in ways.terrains(terrains) if terrains else []:
        ends = [f"start={case['start']}", f"town.at={case['town']}"]
        yield case["file"], [*land, *ends]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terrains", type=Path)
    parser.add_argument("--only", default="", help="walk only the worlds whose name holds this")
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    failed = False
    print("| World | Result | Down (s) | Up (s) | To the city's far corner (s) |\n|---|---|---|---|---|")
    for name, overrides in worlds(options.terrains):
        if options.only not in name:
            continue
        try:
            trials = walk_world(*overrides, *options.overrides)
        except BuildError as error:
            print(f"| {name} | not walked | | | |\n{error}", flush=True)
            failed = True
            continue
        faulty = [trial for trial in trials if trial.faults]
        times = (" / ".join(f"{t.seconds[leg]:.0f}" for t in trials if t.counts[leg]) for leg in ("down", "up", "city"))
        print(f"| {name} | {'FAILED' if faulty else 'passed'} | {' | '.join(times)} |", *faulty, sep="\n", flush=True)
        failed |= bool(faulty)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
