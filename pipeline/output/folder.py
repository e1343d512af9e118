"""Brings an output folder to the wanted state, without losing anything that a user put there.

`build.json` lists the files that the build wrote. Before any changes, the files about to be written are listed in
`.staging/` too, so that after a kill at any moment each file is still known as the build's or the user's.
"""

import contextlib
import logging
import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.errors import BuildError
from pipeline.home import home, recall, remember
from pipeline.output.inputs import Inputs
from pipeline.output.record import FORMAT, as_json, is_in_git, read_record, tell_of_one_world
from pipeline.output.swap import Swap
from pipeline.paths import BUILD_RECORD, EDITED, STAGING, folded, is_safe, numbered, suits_windows
from pipeline.records import (
    TEMPORARY_SUFFIX,
    digest_of,
    file_sha256,
    is_settled,
    read_if_present,
    seal,
    sha256,
    stamp_of,
    unseal,
)

NOT_A_FILE = "not a plain file"

log = logging.getLogger("pipeline")


@dataclass(frozen=True)
class Bundle:
    """Files that are fetched together, and only if one of them has to be written."""

    digests: Mapping[str, str]
    fetch: Callable[[], Mapping[str, bytes]]

    @staticmethod
    def of(files: Mapping[str, bytes]) -> Bundle:
        return Bundle({path: sha256(data) for path, data in files.items()}, lambda: files)


@dataclass
class Changes:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)  # where each edited file went


def wanted_digests(bundles: Sequence[Bundle]) -> dict[str, str]:
    wanted: dict[str, str] = {}
    for bundle in bundles:
        for path, digest in bundle.digests.items():
            if not is_safe(path):
                raise BuildError(f"{path!r} is not a plain path under out.")
            if not suits_windows(path):
                raise BuildError(f"{path!r} cannot be written: Windows reserves or forbids such a name.")
            if wanted.setdefault(path, digest) != digest:
                raise BuildError(f"Two stages both write {path}.")
    parents = {path.rpartition("/")[0] for path in wanted}
    folders = {parent.rsplit("/", depth)[0] for parent in parents for depth in range(parent.count("/") + 1)}
    if both := folders & wanted.keys():
        raise BuildError(f"Stages write {min(both)} as a file and as a folder.")
    spelling: dict[str, str] = {}
    for path in sorted(folders | wanted.keys()):
        if (other := spelling.setdefault(folded(path), path)) != path:
            raise BuildError(f"{other} and {path} cannot both be written: on Windows and macOS they are one name.")
    return dict(sorted(wanted.items()))


def digest_on_disk(path: Path) -> str | None:
    if path.is_symlink() or path.is_dir():
        return NOT_A_FILE
    return file_sha256(path) if path.is_file() else None


def differs_in_line_endings_alone(path: Path, digests: Container[str]) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    unix = path.read_bytes().replace(b"\r\n", b"\n")
    return sha256(unix) in digests or sha256(unix.replace(b"\n", b"\r\n")) in digests


class OutputFolder:
    def __init__(self, folder: Path, inputs: Inputs, fetch_each: Callable[..., Iterator[Any]] = map) -> None:
        self.folder, self.inputs, self._fetch_each = folder, inputs, fetch_each
        self.changes = Changes()
        self._real = folder.resolve()
        self._staging = folder / STAGING
        self._swap = Swap(self._staging)
        self._stamps_key = ("stamps", str(self._real))
        self._stamps: dict[str, list[Any]] = {}
        self._remembered: dict[str, list[Any]] = {}
        self._written: dict[str, list[Any]] = {}  # each file's stamp before it was renamed, and its digest
        self._inside: set[str] = {""}

    @contextlib.contextmanager
    def locked(self) -> Iterator[dict[str, Any]]:
        """Keep this user's other builds out, and take back every change unless `finish` ends. Gives `build.json`."""
        import locket

        locks = home() / "locks"
        try:
            locks.mkdir(exist_ok=True)
            with locket.lock_file(str(locks / digest_of(str(self._real))[:2])):
                self.record = read_record(self.folder)
                try:
                    yield self.record
                finally:
                    self._swap.undo()
        except OSError as error:
            raise BuildError(f"out: cannot write {error.filename or self.folder}: {error.strerror}.") from None

    def update(self, bundles: Sequence[Bundle], keep: Callable[[str], bool] = lambda path: False) -> dict[str, str]:
        """Write the bundles and remove the build's other files, but for those to `keep`. Returns the new file list."""
        wanted, ours = wanted_digests(bundles), self._ours()
        remembered = self._remembered = recall(self._stamps_key) or {}
        kept = {path: digests for path, digests in ours.items() if keep(path) and path not in wanted}
        present = {path: self._digest(path, remembered) for path in sorted(wanted.keys() | ours.keys())}
        to_remove = self._but_inputs([path for path in ours if path not in wanted and path not in kept])
        # Where case is ignored, removing a file under its old name removes it under its new one too.
        going = set(map(folded, to_remove))
        to_write = {path: digest for path, digest in wanted.items() if present[path] != digest or folded(path) in going}
        for path in to_write:
            self.inputs.refuse_to_write(self.folder / path)
        if to_write or to_remove:
            known = {path: [digest] for path, digest in to_write.items()}
            known |= {path: known.get(path, []) + digests for path, digests in ours.items()}
            self._write(f"{STAGING}/journal", seal(known))
            staged = self._stage(bundles, to_write)
            for path in [*to_remove, *staged]:
                self._make_way(path, present[path], known[path], replaced=path in staged)
            for path, temporary in staged.items():
                self._make_folders(path)
                self._written[path] = [*stamp_of(temporary.stat()), to_write[path]]
                self._swap.put(temporary, self.folder / path)
                self.changes.written.append(path)
        # A kept file stays ours in the version that is there, which after a kill may be the journal's.
        still = {path: str(present[path]) if present[path] in known else known[-1] for path, known in kept.items()}
        return dict(sorted((still | wanted).items()))

    def finish(self, record: Mapping[str, Any] | None) -> None:
        """Write `build.json`, or with None leave the folder for good."""
        path = self.folder / BUILD_RECORD
        if not self.record and os.path.lexists(path):
            self._set_aside(BUILD_RECORD)
        if record is None:
            path.unlink(missing_ok=True)
        elif self._is_news(record := {"format": FORMAT, **record}):
            self._write(BUILD_RECORD, as_json(record))
        self._swap.commit()
        if "conflict" in self.record:
            log.warning("%s had a merge conflict. It is written afresh, and files of both sides count as built.", path)
        if self._staging.is_dir() and not self._staging.is_symlink():
            self._clear_staging()
        if record is None:
            with contextlib.suppress(OSError):
                self.folder.rmdir()
        self._remember_stamps()

    def _remember_stamps(self) -> None:
        """Of the new files too, so that the next build need not read them. Renaming altered only their change time."""
        for path, (*staged, _, digest) in self._written.items():
            with contextlib.suppress(OSError):
                stat = os.lstat(f"{self.folder}/{path}")
                if stamp_of(stat)[:-1] == staged and is_settled(stat):
                    self._stamps[path] = [*stamp_of(stat), digest]
        if self._stamps != self._remembered:
            remember(self._stamps_key, self._stamps)

    def _is_news(self, record: Mapping[str, Any]) -> bool:
        """A committed record is not rewritten merely to say that this time nothing ran."""
        return record != self.record and not (tell_of_one_world(self.record, record) and is_in_git(self.folder))

    def _ours(self) -> dict[str, list[str]]:
        """Each version of each file that a build is known to have written."""
        journal: dict[str, list[str]] = unseal(read_if_present(self._staging / "journal")) or {}
        ours = {path: digests for path, digests in journal.items() if is_safe(path)}
        for path, digest in self.record.get("conflict") or self.record.get("files", {}).items():
            ours.setdefault(path, []).append(digest)
        return ours

    def _but_inputs(self, paths: list[str]) -> list[str]:
        read = {path: reader for path in paths if (reader := self.inputs.reader_of(self.folder / path))}
        for reader, path in {reader: path for path, reader in reversed(read.items())}.items():
            log.warning(
                "%s reads %s, which is no longer built. What it reads stays, as yours.", reader, self.folder / path
            )
        return [path for path in paths if path not in read]

    def _digest(self, path: str, remembered: Mapping[str, list[Any]]) -> str | None:
        """A file is read unless its inode's change time, which no edit can keep, shows that it is as last read."""
        self._require_inside(path)
        try:
            stat = os.lstat(f"{self.folder}/{path}")
        except FileNotFoundError, NotADirectoryError:
            return None
        stamp = stamp_of(stat)
        if remembered.get(path, [])[:-1] == stamp:
            self._stamps[path] = remembered[path]
            return remembered[path][-1]
        settled = is_settled(stat)
        digest = digest_on_disk(self.folder / path)
        if settled:
            self._stamps[path] = [*stamp, digest]
        return digest

    def _require_inside(self, path: str) -> None:
        parent = path.rpartition("/")[0]
        if parent not in self._inside:
            self._require_inside(parent)
            if (self.folder / parent).is_symlink() and not (self.folder / parent).resolve().is_relative_to(self._real):
                raise BuildError(
                    f"out: {self.folder / parent} is a link to another place, and a build stays inside out."
                )
            self._inside.add(parent)

    def _write(self, path: str, data: bytes) -> None:
        self._require_inside(f"{STAGING}/journal")
        self._swap.make_folder(self._staging)
        self._swap.put(self._swap.stage(data), self.folder / path)

    def _clear_staging(self) -> None:
        """Only what a build puts there: the folder may have been the user's first."""
        (self._staging / "journal").unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # Windows keeps an old version while it is open
            for path in list(self._staging.glob(f"*{TEMPORARY_SUFFIX}")):
                path.unlink()
            self._staging.rmdir()

    def _stage(self, bundles: Sequence[Bundle], paths: Container[str]) -> dict[str, Path]:
        """Everything is fetched before anything is replaced, so that the folder is mixed only for a moment."""
        source = {path: number for number, bundle in enumerate(bundles) for path in bundle.digests if path in paths}

        def stage(number: int) -> dict[str, Path]:
            files, own = bundles[number].fetch(), bundles[number].digests
            return {path: self._swap.stage(files[path]) for path in own if source.get(path) == number}

        parts = self._fetch_each(stage, sorted(set(source.values())))
        return {path: temporary for part in parts for path, temporary in part.items()}

    def _make_way(self, path: str, digest: str | None, ours: list[str], replaced: bool) -> None:
        place = self.folder / path
        if os.path.lexists(place):
            if digest not in ours and not differs_in_line_endings_alone(place, ours):
                self._set_aside(path)
            elif replaced:
                return
            else:
                self._swap.remove(place)
                self.changes.removed.append(path)
        if not replaced:
            self._prune(path)

    def _make_folders(self, path: str) -> None:
        parent = path.rpartition("/")[0]
        if parent and not (self.folder / parent).is_dir():
            self._make_folders(parent)
            if os.path.lexists(self.folder / parent):
                self._set_aside(parent)
            self._swap.make_folder(self.folder / parent)

    def _set_aside(self, path: str) -> None:
        """Move a user's version under `.edited/`, beside any earlier ones."""
        self.inputs.refuse_to_write(self.folder / path)
        self._require_inside(f"{EDITED}/{path}")
        place = next(each for each in numbered(self.folder / EDITED / path) if not os.path.lexists(each))
        self._swap.make_folder(place.parent)
        self._swap.move(self.folder / path, place)
        self.changes.kept[path] = place.relative_to(self.folder).as_posix()

    def _prune(self, path: str) -> None:
        with contextlib.suppress(OSError):  # stops at the first folder that still holds something
            for parent in Path(path).parents[:-1]:
                if (self.folder / parent).exists():
                    self._swap.remove_folder(self.folder / parent)
