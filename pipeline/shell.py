"""Commands as a user would type them."""

import re
import shlex
import sys
from collections.abc import Iterable


def quoted(word: str) -> str:
    """For a POSIX shell, or on Windows for PowerShell and, wherever one form serves both, cmd.exe."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w+][\w+=:./\\-]*|--?[a-z][a-z-]*", word, re.ASCII):
        return word
    if not re.search(r"[$`\"“”„%!]|\\\Z", word):
        return f'"{word}"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def command_line(arguments: Iterable[str]) -> str:
    return " ".join(["python -m pipeline", *map(quoted, arguments)])
