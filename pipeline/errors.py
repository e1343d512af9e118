"""Failures that a user is expected to meet: they print a message and no traceback."""

import difflib
from collections.abc import Iterable, Mapping

from pipeline.privacy import without_secrets


class BuildError(Exception):
    """What was asked for cannot be built. `files`, such as a picture of the trouble, are put in `out/.failed/`."""

    exit_status = 1

    def __init__(self, message: str, files: Mapping[str, bytes] | None = None) -> None:
        super().__init__(without_secrets(str(message)))
        self.files = dict(files or {})


class InputError(BuildError):
    """A bad command line, config or input file."""

    exit_status = 2


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name. Empty if none is near."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
