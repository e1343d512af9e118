"""Settings for a process that is worldbake's own: the command line or a worker, never a user's script."""

import atexit
import gc
import os


def tune_process() -> None:
    # Importing numba and xarray makes a million lasting objects, which the default of 700 would scan again and again.
    gc.set_threshold(100_000, 5, 5)
    atexit.register(gc.freeze)  # or the exit searches them all once more
    # Tasks already use every core, and BLAS's idle threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
