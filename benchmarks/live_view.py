"""Times `serve` from a change of grade to the new deck being handed to the socket.

python -m benchmarks.live_view [key=value ...]
"""

import contextlib
import io
import queue
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence

from pipeline import BuildError, World
from pipeline.config.compose import ConfigFiles
from pipeline.run.tuning import tune_process
from pipeline.stages.export.live.session import Session
from pipeline.stages.export.live.viewer import Viewer

GRADES = [f"{0.2 + 0.005 * step:.3f}" for step in range(20) if step != 10]
events: queue.Queue[tuple[float, float, World] | BuildError | None] = queue.Queue()


class TimedViewer(Viewer):
    def show(self, world: World, overrides: Sequence[str], began: float) -> None:
        super().show(world, overrides, began)
        events.put((time.perf_counter(), time.process_time(), world))

    def written(self, world: World) -> None:
        events.put(None)

    def failed(self, error: BuildError, overrides: Sequence[str]) -> None:
        events.put(error)


def next_world() -> tuple[float, float, World]:
    """When it was sent, by the clock and in CPU time. Returns once its files are written too."""
    sent = events.get()
    if not isinstance(sent, tuple):
        raise SystemExit(str(sent))
    if error := events.get():
        raise SystemExit(str(error))
    return sent


def main() -> None:
    tune_process()  # as the command line does
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        session = Session([f"out={folder}/world", f"cache={folder}/cache", *sys.argv[1:]], ConfigFiles())
        viewer = TimedViewer(session, 0)
        next_world()
        for grade in GRADES:
            clock, cpu = time.perf_counter(), time.process_time()
            session.change({"grade": grade})
            sent_clock, sent_cpu, world = next_world()
            times["deck sent"].append(sent_clock - clock)
            times["deck sent, CPU"].append(sent_cpu - cpu)
            times["files written"].append(time.perf_counter() - clock)
            times["files written, CPU"].append(time.process_time() - cpu)
            for stage in world.stages:
                if stage["status"] == "ran":
                    times[f"  {stage['name']}"].append(stage["seconds"])
        viewer.stop()
    print(f"{'ms over ' + str(len(GRADES)) + ' new grades':24}{'median':>8}{'least':>8}{'most':>8}")
    for name, each in times.items():
        print(f"{name:24}" + "".join(f"{1000 * of(each):8.0f}" for of in (statistics.median, min, max)))


if __name__ == "__main__":
    main()
