"""Whether any file that could change a world has been saved."""

import glob
import threading
from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[int, int, int] | None


class Saves:
    """Compares files' stamps, since editors save by renaming and network folders send no events."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: dict[str, dict[str, Stamp]] = {}
        self._unsettled = False

    def watch(self, patterns: Iterable[str]) -> None:
        with self._lock:
            self._seen |= {pattern: _stamps(pattern) for pattern in patterns if pattern not in self._seen}

    def watch_files(self, paths: Iterable[Path]) -> None:
        with self._lock:
            known = {path for stamps in self._seen.values() for path in stamps}
        self.watch(glob.escape(str(path.absolute())) for path in paths if str(path) not in known)

    def accept(self) -> None:
        """Take the files as they are now, after writing one."""
        with self._lock:
            self._seen = {pattern: _stamps(pattern) for pattern in self._seen}

    def settled_on_a_change(self) -> bool:
        """True once after a save, when a look finds nothing more to have changed: a file is not read half written."""
        with self._lock:
            now = {pattern: _stamps(pattern) for pattern in self._seen}
            changed, self._seen = now != self._seen, now
            settled, self._unsettled = self._unsettled and not changed, changed
        return settled


def _stamps(pattern: str) -> dict[str, Stamp]:
    return {path: stamp(Path(path)) for path in glob.glob(pattern, recursive=True)}  # noqa: PTH207


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
