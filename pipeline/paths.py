"""Paths as users type them, and which paths a stage may write under `out`."""

import functools
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from pipeline.records import sha256

BUILD_RECORD = "build.json"
EDITED = ".edited"
FAILED = ".failed"
STAGING = ".staging"

_UNSAFE = re.compile(r"[\\:\x00-\x1f]|(^|/)[. ]*(/|$)|(^|/)\.git(/|$)", re.IGNORECASE)
_DEVICE = r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *"
_NOT_ON_WINDOWS = re.compile(rf'[<>"|?*]|[. ](/|$)|(^|/){_DEVICE}([./]|$)', re.IGNORECASE)


def expand_user(path: str) -> Path:
    """Unlike `Path.expanduser`, this takes a name such as `~draft.png` as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@functools.lru_cache(maxsize=4096)  # every job of a sweep has the same paths
def is_safe(path: object) -> bool:
    """Whether it stays inside `out` on every platform, and clear of the engine's own files."""
    if not isinstance(path, str) or _UNSAFE.search(path):
        return False
    return path.partition("/")[0].lower() not in (BUILD_RECORD, EDITED, STAGING)


@functools.lru_cache(maxsize=4096)
def suits_windows(path: str) -> bool:
    """A repository that holds any other name cannot be checked out there."""
    return not _NOT_ON_WINDOWS.search(path)


def file_name(text: str) -> str:
    """A name that every system accepts, and that no other text gives, even on a disk that ignores case."""
    if re.fullmatch(r"[a-z0-9_,-]+(\.[a-z0-9_,-]+)*", text) and suits_windows(text) and len(text) <= 80:
        return text
    return f"{re.sub(r'[^A-Za-z0-9_,-]', '_', text)[:60]}+{sha256(text.encode(errors='replace'))[:8]}"


def folded(path: str) -> str:
    """Paths with the same result are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", path).casefold()


def numbered(path: Path) -> Iterator[Path]:
    """a.png, a.2.png, a.3.png and so on."""
    yield path
    yield from (path.with_name(f"{path.stem}.{count}{path.suffix}") for count in itertools.count(2))
