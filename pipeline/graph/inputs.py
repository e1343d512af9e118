"""Input files, which count by their content."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.errors import InputError, did_you_mean
from pipeline.records import digest_of, file_sha256, is_settled, stamp_of


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Through links too, as a reader would go, but for one that leads back to a folder above it."""
    real = folder.resolve()
    for each in folder.iterdir() if real not in above else ():
        if each.is_dir():
            yield from files_under(each, (*above, real))
        elif each.is_file():
            yield each


def _file_digest(path: Path, run: str) -> str:
    """A run reads a file once, unless its stamp shows that it has been written since."""
    stat, seen = path.stat(), _digests_in(run)
    name = str(path.absolute()), *stamp_of(stat)
    if name not in seen:
        if not is_settled(stat):
            return file_sha256(path)
        seen[name] = file_sha256(path)
    return seen[name]


@functools.lru_cache(maxsize=8)
def _digests_in(run: str) -> dict[tuple[Any, ...], str]:
    return {}


def content_digest(path: Path, run: str) -> str | None:
    """The digest of a file, or of all that a folder holds. None if there is neither."""
    if path.is_dir():
        files = sorted(files_under(path))
        return digest_of([(each.relative_to(path).as_posix(), _file_digest(each, run)) for each in files])
    return _file_digest(path, run) if path.is_file() else None


def routes_to(path: str, working_folder: Path, start: Path) -> list[str]:
    """Where to look, from `start`, to see whether a file that a stage read is still the same.

    An absolute path outside `start` may or may not move with a copy of the project, so it counts in both ways.
    """
    place = working_folder / path
    if place.is_relative_to(start):
        return [place.relative_to(start).as_posix()]
    routes = [place.as_posix()] if Path(path).is_absolute() else []
    with contextlib.suppress(ValueError):  # Windows has no relative path to another drive
        route = os.path.relpath(place, start)
        if (start / route).resolve() != place.resolve():  # ".." leads elsewhere from behind a link
            route = os.path.relpath(place.resolve(), start.resolve())
        routes.append(Path(route).as_posix())
    return routes or [place.as_posix()]


def sidecars_of(path: Path, endings: Sequence[str]) -> list[Path]:
    """Both a.prj and a.tif.aux.xml are sidecars of a.tif, in capitals or not."""
    names = {f"{stem}{ending}".lower() for stem in (path.stem, path.name) for ending in endings}
    return sorted(each for each in path.parent.iterdir() if each.name.lower() in names) if names else []


def fingerprint(key: str, path: Path, sidecars: Sequence[str], run: str) -> str:
    """What stands for an input in a cache key. Its name counts, which can give its format or place; its folder not."""
    try:
        content = content_digest(path, run)
        if content is None:
            siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"{key}: there is no file {path}.{did_you_mean(path.name, siblings)}")
        beside = [(each.name, content_digest(each, run)) for each in sidecars_of(path, sidecars)]
    except OSError as error:
        raise InputError(f"{key}: {error.filename} cannot be read: {error.strerror}.") from None
    return f"{path.name} (content {digest_of(content, beside)})"
