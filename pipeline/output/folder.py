"""Brings an output folder to the wanted state, without losing anything that a user put there.

`build.json` lists the files that the build wrote. Before any changes, the files about to be written are listed in
`.staging/` too, so that after a kill at any moment each file is still known as the build's or the user's.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.errors import BuildError
from pipeline.home import home, recall, remember
from pipeline.paths import BUILD_RECORD, EDITED, STAGING, is_safe
from pipeline.records import (
    TEMPORARY_SUFFIX,
    digest_of,
    file_sha256,
    read_if_present,
    seal,
    sha256,
    unseal,
    write_whole,
)

RECORD_FORMAT = 1
NOT_A_FILE = "not a plain file"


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
            if wanted.setdefault(path, digest) != digest:
                raise BuildError(f"Two stages both write {path}.")
    parents = {path.rpartition("/")[0] for path in wanted}
    folders = {parent.rsplit("/", depth)[0] for parent in parents for depth in range(parent.count("/") + 1)}
    if both := folders & wanted.keys():
        raise BuildError(f"Stages write {min(both)} as a file and as a folder.")
    return dict(sorted(wanted.items()))


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `build.json`, or nothing if it has none of ours."""
    try:
        record = json.loads(read_if_present(folder / BUILD_RECORD) or b"")
        if record["format"] == RECORD_FORMAT and all(isinstance(stage["name"], str) for stage in record["stages"]):
            return record | {"files": {path: digest for path, digest in record["files"].items() if is_safe(path)}}
    except AttributeError, KeyError, TypeError, ValueError:
        pass
    return {}


def _as_json(record: Mapping[str, Any]) -> bytes:
    """A line for each stage and file, which makes good diffs. `indent=` would choose json's slow encoder."""

    def field(value: Any) -> str:
        if value and isinstance(value, list):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "]"
        if value and isinstance(value, dict):
            return "{\n  " + json.dumps(value, separators=(",\n  ", ": "))[1:]
        return json.dumps(value)

    return ("{\n" + ",\n".join(f' "{name}": {field(value)}' for name, value in record.items()) + "\n}\n").encode()


def digest_on_disk(path: Path) -> str | None:
    if path.is_symlink() or path.is_dir():
        return NOT_A_FILE
    return file_sha256(path) if path.is_file() else None


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.changes = Changes()
        self._real = folder.resolve()
        self._staging = folder / STAGING
        self._stamps_key = ("stamps", str(self._real))
        self._stamps: dict[str, list[Any]] = {}
        self._inside: set[str] = {""}

    @contextlib.contextmanager
    def locked(self) -> Iterator[dict[str, Any]]:
        """Keep this user's other builds out of the folder. Gives its `build.json`."""
        import locket

        locks = home() / "locks"
        try:
            locks.mkdir(exist_ok=True)
            with locket.lock_file(str(locks / digest_of(str(self._real))[:2])):
                self.record = read_record(self.folder)
                yield self.record
        except OSError as error:
            raise BuildError(f"out: cannot write {error.filename or self.folder}: {error.strerror}.") from None

    def update(self, bundles: Sequence[Bundle], keep: Callable[[str], bool] = lambda path: False) -> dict[str, str]:
        """Write the bundles and remove the build's other files, but for those to `keep`. Returns the new file list."""
        wanted = wanted_digests(bundles)
        ours: dict[str, list[str]] = unseal(read_if_present(self._staging / "journal")) or {}
        ours = {path: digests for path, digests in ours.items() if is_safe(path)}
        for path, digest in self.record.get("files", {}).items():
            ours.setdefault(path, []).append(digest)
        remembered = recall(self._stamps_key) or {}
        kept = {path: digests for path, digests in ours.items() if keep(path) and path not in wanted}
        present = {path: self._digest(path, remembered) for path in sorted(wanted.keys() | ours.keys())}
        to_write = {path for path, digest in wanted.items() if present[path] != digest}
        to_remove = [path for path in ours if path not in wanted and path not in kept]
        if to_write or to_remove:
            self._begin(ours, {path: wanted[path] for path in to_write})
            # Everything is fetched before anything is replaced, so that a failure leaves the last good output whole.
            staged = self._stage(bundles, to_write)
            for path in [*to_remove, *staged]:
                if present[path] is not None and present[path] not in ours.get(path, ()):
                    self._set_aside(path)
                elif path not in staged:
                    self._remove(path)
            for path, temporary in staged.items():
                self._make_folders(path)
                temporary.replace(self.folder / path)
                self.changes.written.append(path)
        if self._stamps != remembered:
            remember(self._stamps_key, self._stamps)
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
        elif (data := _as_json({"format": RECORD_FORMAT, **record})) != read_if_present(path):
            self._make_staging()
            write_whole(path, data, self._staging)
        if self._staging.is_dir() and not self._staging.is_symlink():
            self._clear_staging()
        if record is None:
            with contextlib.suppress(OSError):
                self.folder.rmdir()

    def _digest(self, path: str, remembered: Mapping[str, list[Any]]) -> str | None:
        """A file is read unless its inode's change time, which no edit can keep, shows that it is as last read."""
        self._require_inside(path)
        try:
            stat = os.lstat(f"{self.folder}/{path}")
        except FileNotFoundError, NotADirectoryError:
            return None
        stamp = [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        if remembered.get(path, [])[:-1] == stamp:
            self._stamps[path] = remembered[path]
            return remembered[path][-1]
        settled = _is_settled(stat)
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

    def _make_staging(self) -> None:
        self._require_inside(f"{STAGING}/journal")
        self._staging.mkdir(parents=True, exist_ok=True)

    def _clear_staging(self) -> None:
        """Only what a build puts there: the folder may have been the user's first."""
        for path in self._staging.iterdir():
            if path.name == "journal" or path.suffix == TEMPORARY_SUFFIX:
                path.unlink()
        with contextlib.suppress(OSError):
            self._staging.rmdir()

    def _begin(self, ours: Mapping[str, list[str]], incoming: Mapping[str, str]) -> None:
        self._make_staging()
        journal = {path: list(digests) for path, digests in ours.items()}
        for path, digest in incoming.items():
            journal.setdefault(path, []).insert(0, digest)
        write_whole(self._staging / "journal", seal(journal))

    def _stage(self, bundles: Sequence[Bundle], paths: set[str]) -> dict[str, Path]:
        staged: dict[str, Path] = {}
        try:
            for bundle in bundles:
                if needed := [path for path in bundle.digests if path in paths and path not in staged]:
                    files = bundle.fetch()
                    for path in needed:
                        staged[path] = self._staging / f"{len(staged)}{TEMPORARY_SUFFIX}"
                        staged[path].unlink(missing_ok=True)
                        staged[path].write_bytes(files[path])
        except BaseException:
            for temporary in staged.values():
                temporary.unlink(missing_ok=True)
            raise
        return staged

    def _make_folders(self, path: str) -> None:
        parent = path.rpartition("/")[0]
        if parent and not (self.folder / parent).is_dir():
            self._make_folders(parent)
            if os.path.lexists(self.folder / parent):
                self._set_aside(parent)
            (self.folder / parent).mkdir()

    def _set_aside(self, path: str) -> None:
        """Move a user's version under `.edited/`, beside any earlier ones."""
        self._require_inside(f"{EDITED}/{path}")
        first = place = self.folder / EDITED / path
        count = 1
        while os.path.lexists(place):
            count += 1
            place = first.with_name(f"{first.stem}.{count}{first.suffix}")
        place.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).rename(place)
        self.changes.kept[path] = place.relative_to(self.folder).as_posix()
        self._prune(path)

    def _remove(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            (self.folder / path).unlink()
            self.changes.removed.append(path)
        self._prune(path)

    def _prune(self, path: str) -> None:
        with contextlib.suppress(OSError):  # stops at the first folder that still holds something
            for parent in Path(path).parents[:-1]:
                if (self.folder / parent).exists():
                    (self.folder / parent).rmdir()


def _is_settled(stat: os.stat_result) -> bool:
    """Whether a further edit would show in the change time: the clock has ticked since, and the system keeps one."""
    coarse = stat.st_ctime_ns % 10**7 == 0  # such file systems count in steps of up to two seconds
    return os.name == "posix" and not coarse and time.time_ns() - stat.st_ctime_ns > 10**8
