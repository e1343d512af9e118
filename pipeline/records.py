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


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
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
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (staging or path.parent) / f"{os.urandom(8).hex()}{TEMPORARY_SUFFIX}"
    try:
        temporary.write_bytes(data)
        patiently(temporary.replace, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
