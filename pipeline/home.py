"""This user's own folder, for compiled kernels and for notes that save start-up time.

It is never shared and can be deleted at any time. Machine code lives here so that nothing in a cache is executed.
"""

import atexit
import contextlib
import functools
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from pipeline.records import digest_of, read_if_present, seal, unseal, write_whole

UNUSED_SECONDS = 30 * 24 * 3600


@functools.cache
def home() -> Path:
    folder = Path(os.environ.get("WORLDBAKE_HOME") or platformdirs.user_cache_dir("worldbake")).absolute()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    import tempfile

    private = tempfile.mkdtemp(prefix="worldbake-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)


def recall(key: tuple[Any, ...]) -> Any:
    return unseal(read_if_present(f"{home()}/notes/{digest_of(*key)}"))


def remember(key: tuple[Any, ...], value: Any) -> None:
    with contextlib.suppress(OSError):  # a note that cannot be kept only costs time
        write_whole(home() / "notes" / digest_of(*key), seal(value))


def memo[T](key: tuple[Any, ...], compute: Callable[[], T]) -> T:
    """`compute()`, a plain JSON value, worked out once for this key. The key must cover all that it depends on."""
    value = recall(key)
    if value is None:
        value = compute()
        remember(key, value)
    return value


def forget_old() -> None:
    """Delete the notes, kernels and killed workers' locks written over a month ago. Those still in use are made again.

    The folder may have been the user's first, so a file must have both the name and the form of one of these.
    """
    notes = [path for path in home().glob("notes/*") if re.fullmatch("[0-9a-f]{64}", path.name)]
    kernels = [path for path in home().glob("kernels/*") if re.fullmatch("[0-9a-f]{32}", path.name)]
    claims = [path for path in home().glob("locks/*") if re.fullmatch("[0-9a-f]{16}-[0-9a-f]{64}", path.name)]
    for path in [*notes, *kernels, *claims]:
        with contextlib.suppress(OSError):
            if path.is_symlink() or time.time() - path.stat().st_mtime <= UNUSED_SECONDS:
                continue
            if path.is_dir():
                for compiled in path.glob("*.nb[ic]"):
                    compiled.unlink()
                path.rmdir()
            elif path in claims or unseal(path.read_bytes()) is not None:
                path.unlink()
