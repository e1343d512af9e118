"""A cache that may be read-only, as a team's is where CI alone writes, under this user's own new results."""

import contextlib
import logging
import math
import os
import time
from collections.abc import Callable

from pipeline.home import home
from pipeline.privacy import without_secrets
from pipeline.records import digest_of
from pipeline.store.backends import Denied, Entry, Folder, Remote, Storage, StorageError

DENIED_SECONDS = 60  # for which a cache that refused a change is not asked again


class Layered(Storage):
    def __init__(self, shared: Storage) -> None:
        self.location, self._shared = shared.location, shared
        self.is_distant, self.requests_at_once = shared.is_distant, shared.requests_at_once
        self.own = Folder(str(home() / "results" / digest_of(without_secrets(shared.location))[:16]))
        self._denied_at = -math.inf
        self._told = False

    @property
    def is_read_only(self) -> bool:
        """As far as is known: only a refusal tells."""
        return time.monotonic() - self._denied_at < DENIED_SECONDS

    def read(self, path: str) -> bytes | None:
        own = self.own.read(path)
        return self._shared.read(path) if own is None else own

    def write(self, path: str, data: bytes) -> None:
        if self._allowed(lambda: _write_once(self._shared, path, data)):
            if os.path.lexists(f"{self.own.location}/{path}"):
                self.own.delete(path)
            return
        if not self._told:
            self._told = True
            logging.getLogger("pipeline").warning(
                "The cache %s is read-only here. New results are kept in %s.",
                without_secrets(self.location),
                self.own.location,
            )
        _write_once(self.own, path, data)

    def touch(self, path: str) -> None:
        self.own.touch(path)
        with contextlib.suppress(StorageError):  # it only bears on what is trimmed first
            self._allowed(lambda: self._shared.touch(path))

    def delete(self, path: str) -> None:
        self.own.delete(path)
        self._allowed(lambda: self._shared.delete(path))

    def entries(self, folder: str) -> list[Entry]:
        """Those that this user may delete."""
        shared: list[Entry] = []
        self._allowed(lambda: shared.extend(self._shared.entries(folder)))
        return list({entry.path: entry for entry in [*shared, *self.own.entries(folder)]}.values())

    def _allowed(self, action: Callable[[], None]) -> bool:
        if not self.is_read_only:
            try:
                action()
                return True
            except Denied:
                self._denied_at = time.monotonic()
        return False


def _write_once(storage: Storage, path: str, data: bytes) -> None:
    """Another build may be reading a file that is already whole, and Windows would then refuse to replace it."""
    if storage.read(path) != data:
        try:
            storage.write(path, data)
        except Denied:
            if storage.read(path) != data:
                raise


def open_storage(location: str) -> Layered:
    local = location.removeprefix("file://")
    return Layered(Remote(location) if "://" in local else Folder(local))
