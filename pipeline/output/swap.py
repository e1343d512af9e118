"""Changes to a folder's files that can all be taken back, should one of them fail."""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from pipeline.errors import BuildError
from pipeline.records import TEMPORARY_SUFFIX, patiently


class Swap:
    def __init__(self, staging: Path) -> None:
        self._staging = staging
        self._undo: list[Callable[[], object]] = []

    def stage(self, data: bytes) -> Path:
        """A temporary file, for `put`."""
        temporary = self._temporary()
        self._undo.append(lambda: temporary.unlink(missing_ok=True))
        temporary.write_bytes(data)
        return temporary

    def put(self, temporary: Path, path: Path) -> None:
        """The old file is not moved away first, so that a program watching `path` always finds one."""
        if not os.path.lexists(path):
            _change(path, temporary.replace, path)
            self._undo.append(path.unlink)
            return
        old = self._temporary()
        self._undo.append(lambda: old.unlink(missing_ok=True))
        try:
            old.hardlink_to(path)
        except OSError, NotImplementedError:  # not every disk has links
            _change(path, shutil.copyfile, path, old)
        _change(path, temporary.replace, path)
        self._undo.append(lambda: old.replace(path))

    def move(self, path: Path, place: Path) -> None:
        _change(path, path.rename, place)
        self._undo.append(lambda: place.rename(path))

    def remove(self, path: Path) -> None:
        self.move(path, self._temporary())

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            self._undo.append(folder.rmdir)

    def remove_folder(self, folder: Path) -> None:
        folder.rmdir()
        self._undo.append(folder.mkdir)

    def commit(self) -> None:
        self._undo.clear()

    def undo(self) -> None:
        """Stops at a step that fails. The journal, which is taken back last, then still tells whose each file is."""
        with contextlib.suppress(OSError):
            while self._undo:
                self._undo.pop()()

    def _temporary(self) -> Path:
        return self._staging / f"{os.urandom(8).hex()}{TEMPORARY_SUFFIX}"


def _change(path: Path, change: Callable[..., object], *arguments: object) -> None:
    try:
        patiently(change, *arguments)
    except OSError as error:
        hint = " Close any program that has it open, and build again." * isinstance(error, PermissionError)
        raise BuildError(f"out: cannot write {path}: {error.strerror or error}.{hint}") from None
