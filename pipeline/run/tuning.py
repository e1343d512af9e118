"""Settings for a process that is worldbake's own: the command line or a worker, never a user's script."""

import atexit
import functools
import gc
import os
import sys
from typing import Any

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3

_is_tuned = False


def tune_process() -> None:
    global _is_tuned
    _is_tuned = True
    # Importing numba and xarray makes a million lasting objects, which the default of 700 would scan again and again.
    gc.set_threshold(100_000, 5, 5)
    atexit.register(gc.freeze)  # or the exit searches them all once more
    # Tasks already use every core, and BLAS's idle threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def is_tuned() -> bool:
    return _is_tuned


@functools.cache
def _keep_freed_memory() -> None:
    """Or glibc hands each large temporary array back to the system, and the next one is paged in afresh."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, mebibytes in {M_MMAP_THRESHOLD: 32, M_TRIM_THRESHOLD: 64, M_TOP_PAD: 16}.items():
            mallopt(option, mebibytes * 2**20)


def tune_libraries() -> None:
    """After a stage's imports."""
    if not _is_tuned:
        return
    _keep_freed_memory()
    known = getattr(sys.modules.get("xarray.namedarray.pycompat"), "_cached_duck_array_modules", None)
    if isinstance(known, dict):
        known.setdefault("dask", _DaskOnDemand())


class _DaskOnDemand:
    """Since dask is loaded, xarray would import all of `dask.array` to ask whether an array is one of those."""

    def __getattr__(self, name: str) -> Any:
        if name == "type" and "dask.array" not in sys.modules:
            return ()
        from xarray.namedarray import pycompat

        pycompat._cached_duck_array_modules["dask"] = module = pycompat.DuckArrayModule("dask")
        return getattr(module, name)
