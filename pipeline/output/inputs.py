"""The files that a build reads, and so must leave as they are."""

import contextlib
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from pipeline.errors import InputError
from pipeline.graph.inputs import files_under, sidecars_of
from pipeline.paths import expand_user


class Inputs:
    """Files are known by identity, so that no link and no difference of case hides one."""

    def __init__(self) -> None:
        self._added: set[Path] = set()
        self._readers: dict[Hashable, str] = {}
        self._below: dict[Hashable, str] = {}  # of each folder above an input

    def add(self, reader: str, path: Path, sidecars: Sequence[str] = ()) -> None:
        if path in self._added:
            return
        self._added.add(path)
        with contextlib.suppress(OSError):  # one that cannot be read is reported by whatever needs it
            for each in [path, *(files_under(path) if path.is_dir() else sidecars_of(path, sidecars))]:
                self._readers |= dict.fromkeys(_identities([each], os.lstat) + _identities([each], os.stat), reader)
            self._below |= dict.fromkeys(_identities(path.resolve().parents, os.stat), reader)

    def add_all(self, named: Iterable[tuple[str, str, Sequence[str]]], start: Path = Path()) -> None:
        for key, path, sidecars in named:
            self.add(key, start / expand_user(path), sidecars)

    def lie_near(self, folder: Path) -> bool:
        """Whether an input is in the folder, or the folder in an input."""
        return self.reader_of(folder.resolve()) is not None

    def reader_of(self, path: Path) -> str | None:
        """What would read something else if `path` were written or removed."""
        if not self._readers:
            return None
        own = _identities([path], os.lstat)
        readers = [self._readers.get(each) for each in own + _identities(path.absolute().parents, os.stat)]
        return next(filter(None, [*readers, *map(self._below.get, own)]), None)

    def refuse_to_write(self, path: Path) -> None:
        if reader := self.reader_of(path):
            raise InputError(
                f"{reader}: this build would write {path}, and so change what it reads. "
                "Copy that input to a place outside out and name the copy, or build into another out."
            )


def _identities(paths: Iterable[Path], stat: Callable[[Path], os.stat_result]) -> list[Hashable]:
    found: list[Hashable] = []
    for path in paths:
        with contextlib.suppress(OSError):
            status = stat(path)  # some network disks number no file
            found.append((status.st_dev, status.st_ino or os.path.normcase(path.resolve())))
    return found
