"""Times `serve` from an edit to its road, and then its whole world, being handed to the socket.

python -m benchmarks.live_view [--config-name showcase] [key=value ...]

In a level the edit moves the last spot by 50 m, and in the seeds' world it changes the grade.
"""

import argparse
import contextlib
import io
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict

import numpy as np

from pipeline import BuildError, ConfigFiles, World, config_options
from pipeline.run.tuning import tune_process
from pipeline.stages.export.live.builds import Order
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.live.things import Thing
from pipeline.stages.export.live.viewer import Viewer
from pipeline.stages.model.level import Level
from pipeline.stages.serve import pinner

FLOOR = "import numpy, scipy.ndimage, xarray, zarr, dask, numba, hydra"
ROAD, WORLD, FILES = "road sent", "world sent", "files written"
MOVE = 50.0  # m

events: queue.Queue[tuple[str, float, float] | BuildError] = queue.Queue()


def note(what: str) -> None:
    events.put((what, time.perf_counter(), time.process_time()))


class TimedViewer(Viewer):
    def sketch(self, level: Level) -> None:
        super().sketch(level)
        note(ROAD)

    def show(self, world: World, order: Order, began: float) -> None:
        super().show(world, order, began)
        note(WORLD)
        self.stages = world.stages

    def written(self, world: World) -> None:
        note(FILES)

    def failed(self, error: BuildError) -> None:
        events.put(error)

    def unwritten(self, error: BuildError) -> None:
        events.put(error)

    def refused(self, label: str, error: BuildError) -> None:
        events.put(error)


def until_written() -> dict[str, tuple[float, float]]:
    """When each thing happened, by the clock and in CPU time."""
    seen: dict[str, tuple[float, float]] = {}
    while FILES not in seen:
        if isinstance(event := events.get(), BuildError):
            raise SystemExit(str(event))
        seen[event[0]] = event[1:]
    return seen


def floor() -> tuple[float, float]:
    clock, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, "-c", FLOOR], check=True)
    return time.perf_counter() - clock, sum(os.times()[2:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(parents=[config_options()])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--edits", type=int, default=8)
    options = parser.parse_intermixed_args()
    tune_process()  # as the command line does
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    stages: dict[str, float] = defaultdict(float)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        overrides = [f"out={folder}/world", f"cache={folder}/cache", *options.overrides]
        session = Session(overrides, ConfigFiles(options.config_dir, options.config_name))
        viewer = TimedViewer(session, pinner, 0)
        until_written()
        spots = [place for place in viewer.editor.things.places.values() if place.kind == "spot"]
        for number in range(options.edits):
            times["the floor"].append(floor())
            clock, cpu = time.perf_counter(), time.process_time()
            if spots:
                turn = 2 * np.pi * number / options.edits
                to = spots[-1].at[::2] + MOVE * np.array([np.cos(turn), np.sin(turn)])
                viewer.editor.move(Thing("place", spots[-1].id), to)
            else:
                session.change("Grade", {"grade": round(0.202 + 0.005 * number, 3)})
            for what, (then, cpu_then) in until_written().items():
                times[what].append((then - clock, cpu_then - cpu))
            for stage in viewer.stages:
                stages[stage["name"].partition("[")[0]] += stage["seconds"] * (stage["status"] == "ran")
        viewer.stop()
    print(f"{f'ms over {options.edits} edits':24}{'median':>8}{'least':>8}{'most':>8}{'CPU':>8}")
    for name, each in times.items():
        clocks, cpus = zip(*each, strict=True)
        figures = statistics.median(clocks), min(clocks), max(clocks), statistics.median(cpus)
        print(f"{name:24}" + "".join(f"{1000 * figure:8.0f}" for figure in figures))
    for name in sorted(stages, key=lambda name: -stages[name])[:12]:
        print(f"  {name:22}{1000 * stages[name] / options.edits:8.0f}")
    if ROAD in times:
        clock, cpu = np.median(times[ROAD], axis=0) / np.median(times["the floor"], axis=0)
        print(f"The road takes {clock:.2f} of the floor by the clock, and {cpu:.2f} in CPU time. The target is 0.5.")


if __name__ == "__main__":
    main()
