"""Single files that a command writes outside any build, such as `inspect`'s picture."""

import os
from pathlib import Path

from pipeline.home import recall, remember
from pipeline.output.folder import digest_on_disk
from pipeline.paths import numbered
from pipeline.records import sha256, write_whole


def write_loose(path: Path, data: bytes) -> Path:
    """Write to `path`, or under the next free number if what is there is not this function's own. Returns where."""

    def is_free(place: Path) -> bool:
        return not os.path.lexists(place) or digest_on_disk(place) in (sha256(data), recall(_note(place)))

    place = next(filter(is_free, numbered(path)))
    write_whole(place, data)
    remember(_note(place), sha256(data))
    return place


def _note(place: Path) -> tuple[str, str]:
    return "loose file", str(place.resolve())
