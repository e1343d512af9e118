"""Worker processes on this machine."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor

from pipeline.errors import BuildError
from pipeline.graph.results import Result
from pipeline.run.batches import Batch
from pipeline.run.tuning import tune_process

QUIET_TRACKER = "ignore:resource_tracker"


class Workers:
    """Each process has a pool of its own, so that one that dies takes only its own batch with it."""

    def __init__(self, count: int) -> None:
        # After Ctrl-C or a kill, Python's tracker frees the pools' semaphores. This keeps it from complaining.
        if QUIET_TRACKER not in sys.warnoptions:
            sys.warnoptions.append(QUIET_TRACKER)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._idle: queue.LifoQueue[int] = queue.LifoQueue()
        self._closed = False
        for place in range(count):
            self._idle.put(place)

    def run(self, batch: Batch, *upstream: list[Result]) -> list[Result]:
        """Waits for an idle process, and then for the batch."""
        place = self._idle.get()
        try:
            if self._closed:
                raise CancelledError
            if place not in self._pools:
                self._start(place)
            return self._pools[place].submit(batch, *upstream).result()
        except BrokenExecutor:
            self._pools.pop(place).shutdown()
            return batch.after_a_death(*upstream)
        finally:
            self._idle.put(place)

    def close(self) -> None:
        self._closed = True
        for pool in list(self._pools.values()):
            pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, place: int) -> None:
        # A fork would inherit zarr's and numba's locks in whatever state other threads had left them.
        self._pools[place] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent, (sys.path,))
        try:
            self._pools[place].submit(int).result()
        except BrokenExecutor:
            raise BuildError(
                'A worker process could not start. In a script, call build under `if __name__ == "__main__":`.'
            ) from None


def _follow_parent(import_path: list[str]) -> None:
    """Import what the parent would, leave Ctrl-C to it, and end when it does, even by kill -9."""

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    sys.path[:] = import_path  # spawn takes "" for the folder in which the parent began, not its present one
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
