"""Keeps the tuning on disk as it changes, so that `serve` resumes from it however it was stopped."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from pipeline import BuildError, InputError, write_whole
from pipeline.stages.export.live.tuning import Step, Tuning

FORMAT = 1


class Journal:
    """A file for each way in which `serve` was started. They lie beside `out`, which users delete and commit."""

    def __init__(self, out: Path, started: Tuning) -> None:
        out = Path(os.path.abspath(out))  # noqa: PTH100 (a link's name is the one that the user knows)
        self.folder = out.parent / f".{out.name}.tuning"
        self._started, self._written = started, b""
        self.path = self._new_path()
        self.resumed: Tuning | None = None
        self.others: list[Tuning] = []  # unsaved, and begun from other arguments or in another window
        for path, data, began, tuning in self._read():
            is_ours = started.origin == tuning.origin or (started.origin == began.origin and _is_there(tuning))
            if is_ours and not self.resumed:
                self.path, self._written, self._started, self.resumed = path, data, began, tuning
            elif tuning.patch:
                self.others.append(tuning)

    def keep(self, tuning: Tuning) -> None:
        record = {"format": FORMAT, "started": asdict(self._started), "tuning": asdict(tuning)}
        data = json.dumps(record).encode()
        try:
            if self.path.exists() and self.path.read_bytes() != self._written:  # it is another window's now
                self.path = self._new_path()
            if not self.folder.exists():
                write_whole(self.folder / ".gitignore", b"*\n")
            write_whole(self.path, data)
        except OSError as error:
            raise BuildError(f"The change cannot be kept in {self.folder}: {error.strerror}.") from None
        self._written = data

    def _new_path(self) -> Path:
        return self.folder / f"{os.urandom(6).hex()}.json"

    def _read(self) -> Iterator[tuple[Path, bytes, Tuning, Tuning]]:
        """The newest first."""
        for path in sorted(self.folder.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns):
            try:
                record = json.loads(data := path.read_bytes())
                if record["format"] != FORMAT:
                    raise ValueError("it is another version's")
                yield path, data, _tuning(**record["started"]), _tuning(**record["tuning"])
            except (KeyError, OSError, TypeError, ValueError) as error:
                raise InputError(
                    f"{path} holds earlier tuning, and cannot be read ({error}). Mend or delete it, and start again."
                ) from None


def _is_there(tuning: Tuning) -> bool:
    """The file that it was saved as may have been deleted since."""
    return Path(tuning.folder or "").is_dir() and tuning.files.own_file is not None


def _tuning(folder: str | None, name: str, given: list[str], patch: dict, done: list, undone: list) -> Tuning:
    def steps(records: list[dict]) -> tuple[Step, ...]:
        return tuple(
            Step(each["label"], each["back"], each["forth"], each["pins"] and tuple(each["pins"])) for each in records
        )

    return Tuning(folder, name, tuple(given), dict(patch), steps(done), steps(undone))
