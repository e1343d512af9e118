"""Measure worldbake beside its peers, in one run, and print the ratios as a Markdown table.

pip install -e ".[bench]"
python -m benchmarks [--terrains FOLDER] [group ...]
"""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.measure import Bench

GROUPS = ("builds", "levels", "growth", "first_run", "sweeps", "kernels", "flow", "scatter", "routes", "one_road")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="group", help=f"any of {', '.join(GROUPS)}; default all")
    parser.add_argument(
        "--terrains", type=Path, help="a folder of heightfields with a cases.json, for `routes` and `one_road`"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group {min(unknown)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | worldbake | Beside | Its time | Times as fast | Target |\n|---|--:|---|--:|--:|---|")
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), options.terrains and options.terrains.absolute())
            for row in importlib.import_module(f"benchmarks.{group}").rows(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
