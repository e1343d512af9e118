"""Digests, and small JSON records that are written whole and prove themselves intact when read."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

TEMPORARY_SUFFIX = ".worldbake-tmp"
PAUSES = (0.02, 0.08, 0.2, 0.4, 0.8)  # s between tries at a file that is in use
LONGEST_TICK = 10**7  # ns, of the clock that stamps files


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_of(stat: os.stat_result) -> list[int]:
    """With the inode's change time, which no edit can keep."""
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def is_settled(stat: os.stat_result) -> bool:
    """Whether a further edit would show in the change time: the clock has ticked since, and the system keeps one."""
    coarse = stat.st_ctime_ns % 10**7 == 0  # such file systems count in steps of up to two seconds
    return os.name == "posix" and not coarse and time.time_ns() - stat.st_ctime_ns > 2 * LONGEST_TICK


def digest_of(*parts: Any) -> str:
    """The digest of plain JSON values. The order of a dict's keys counts, since code that reads it can see it."""
    return sha256(json.dumps(parts).encode())


def seal(record: Any) -> bytes:
    body = json.dumps(record).encode()
    return sha256(body).encode() + b"\n" + body


def unseal(data: bytes | None) -> Any:
    """The sealed record, or None if it is absent or damaged."""
    checksum, _, body = (data or b"").partition(b"\n")
    try:
        return json.loads(body) if checksum == sha256(body).encode() else None
    except ValueError:
        return None


def read_if_present(path: Path | str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a no-op reads a thousand, and Path doubles the cost)
            return file.read()
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return None


def patiently(change: Callable[..., object], *arguments: object) -> None:
    """Windows refuses to change a file that any program has open, and a virus scanner soon lets go."""
    for pause in (*PAUSES, None):
        try:
            change(*arguments)
            return
        except PermissionError:
            if pause is None:
                raise
            time.sleep(pause)


def write_whole(path: Path, data: bytes, staging: Path | None = None) -> None:
    """Write through a temporary file, in `staging` or beside `path`, so that no reader ever sees a part."""
    if not (folder := path.parent).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    temporary = (staging or folder) / f"{os.urandom(8).hex()}{TEMPORARY_SUFFIX}"
    try:
        temporary.write_bytes(data)
        patiently(temporary.replace, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
