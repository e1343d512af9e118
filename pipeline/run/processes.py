"""Worker processes on this machine."""

import contextlib
import gc
import io
import logging
import logging.handlers
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import time
import types
from collections.abc import Iterable
from concurrent.futures import CancelledError
from typing import Any

from pipeline.errors import BuildError
from pipeline.graph.results import Result
from pipeline.graph.tasks import Step
from pipeline.run.batches import Batch
from pipeline.run.tuning import tune_process
from pipeline.run.whole_jobs import WholeJob

log = logging.getLogger("pipeline")

_inherited: dict[int, Step] = {}  # by id: the steps that a forked worker has too, which are most of a task's bytes


class Workers:
    """Each process has a pipe of its own, so that one that dies takes only its own batch with it."""

    def __init__(self, count: int) -> None:
        self._workers: dict[int, _Worker] = {}
        self._idle: queue.LifoQueue[int] = queue.LifoQueue()
        self._closed = False
        self._starting = threading.Lock()  # so that `close` misses no process, which the exit would wait for
        self.count = count
        for place in range(count):
            self._idle.put(place)

    def fork(self, steps: Iterable[Step]) -> bool:
        """Start them all as copies of this process, with what it has imported and read, if that is safe."""
        if not _is_one_thread():
            return False
        gc.freeze()  # or each one's collector would write to every object, and so copy its page
        _inherited.update({id(step): step for step in steps})
        with contextlib.suppress(OSError):  # short of memory, most likely
            for place in range(self.count):
                self._workers[place] = _Worker("fork")
        return len(self._workers) == self.count

    def run(self, batch: Batch | WholeJob, *upstream: list[Result]) -> Any:
        """Waits for an idle process, and then for the batch."""
        place = self._idle.get()
        try:
            worker = self._worker(place)
            try:
                return worker.call(batch, *upstream)
            except EOFError, ConnectionError:
                self._workers.pop(place).stop()
                return batch.after_a_death(*upstream)
        finally:
            self._idle.put(place)

    def _worker(self, place: int) -> _Worker:
        with self._starting:
            if self._closed:
                raise CancelledError
            if place in self._workers:
                return self._workers[place]
            worker = self._workers[place] = _Worker("spawn")
        try:
            worker.call(int)
        except EOFError, ConnectionError:
            del self._workers[place]
            raise BuildError(
                'A worker process could not start. In a script, call build under `if __name__ == "__main__":`.'
            ) from None
        return worker

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for worker in list(self._workers.values()):
            worker.stop()


class _Worker:
    def __init__(self, method: str) -> None:
        context: Any = multiprocessing.get_context(method)
        self._pipe, theirs = context.Pipe()
        self._is_fork, self._is_busy = method == "fork", False
        self._process = context.Process(target=_serve, args=(theirs, sys.path, log.getEffectiveLevel(), self._is_fork))
        self._process.start()
        theirs.close()

    def call(self, *function_and_arguments: Any) -> Any:
        self._is_busy = True
        _send(self._pipe, function_and_arguments, self._is_fork)
        while isinstance(answer := self._pipe.recv(), logging.LogRecord):
            log.handle(answer)
        self._is_busy = False
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def stop(self) -> None:
        """What a busy one had finished is cached, and nothing unfinished is ever trusted."""
        if self._is_busy:
            self._process.kill()
        else:
            with contextlib.suppress(OSError):
                self._pipe.send(())


def _is_one_thread() -> bool:
    """A fork inherits locks in whatever state other threads had left them. One that has just ended lingers a moment."""
    with contextlib.suppress(OSError):
        for _ in range(20 if sys.platform == "linux" else 0):
            if len(os.listdir("/proc/self/task")) == 1:  # noqa: PTH208
                return True
            time.sleep(0.001)
    return False


def _send(pipe: Any, message: Any, shares_steps: bool) -> None:
    pickler = pickle.Pickler(buffer := io.BytesIO())
    if shares_steps:
        pickler.dispatch_table = {Step: lambda step: (_inherited_step, (id(step),))}
    pickler.dump(message)
    pipe.send_bytes(buffer.getbuffer())


def _inherited_step(number: int) -> Step:
    return _inherited[number]


def _serve(pipe: Any, import_path: list[str], log_level: int, is_fork: bool) -> None:
    """Import what the parent would, leave Ctrl-C and the terminal to it, and end when it does, even by kill -9."""
    sending = threading.Lock()

    def send(message: Any) -> None:
        with sending:
            _send(pipe, message, is_fork)

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    sys.path[:] = import_path  # spawn takes "" for the folder in which the parent began, not its present one
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
    log.handlers, log.propagate = [logging.handlers.QueueHandler(types.SimpleNamespace(put_nowait=send))], False
    log.setLevel(log_level)
    with contextlib.suppress(EOFError, ConnectionError):
        while message := pipe.recv():
            try:
                answer = message[0](*message[1:])
            except Exception as error:
                answer = error
            send(answer)
