"""Keeps passwords and this machine's folders out of what is shown, committed or passed on."""

import contextlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

HIDDEN = "***"

# A password may hold / and @, so all before the last @ counts. The second form is one that a message has cut short.
_LOGIN = re.compile(r"(?<=\w://)(?:\S+(?=@)|[^\s/@:]+:[^\s/@]*(?=…))")
_QUERY = re.compile(r"(\w://[^\s?]*\?)[^\s'\"]*[^\s'\".,:;)]")
_START = r"(?<![^\s'\"(\[{=,])"
_FOLDERS = re.compile(rf"{_START}(?:/|[A-Za-z]:[\\/]+|\\\\)(?:[^\s'\"\\/]+[\\/]+)+")


def without_secrets(text: str) -> str:
    """The text, less the login and the query of each URL in it."""
    return _QUERY.sub(rf"\1{HIDDEN}", _LOGIN.sub(HIDDEN, text)) if "://" in text else text


def without_secrets_of(url: str, text: str) -> str:
    """The text, less any piece of this URL's password or query: libraries quote such pieces in their errors."""
    login = url.partition("://")[2].rpartition("@")[0]
    secrets = [login, login.partition(":")[2], *re.findall(r"[?&][^=&]*=([^&]+)", url)]
    pieces = {piece for secret in secrets for piece in re.split(r"[/@:?#\s]", secret) if len(piece) > 2}
    for piece in sorted({*secrets, *pieces, *map(unquote, secrets)} - {""}, key=len, reverse=True):
        text = text.replace(piece, HIDDEN)
    return without_secrets(text)


def shareable(text: str) -> str:
    """A message as an output may hold it: paths start from the working or home folder, or keep only their name."""
    if "/" not in text and "\\" not in text:
        return text
    for folder, short in ((Path.cwd(), ""), (_user_folder(), "~/")):
        if folder != folder.parent:
            text = re.sub(rf"{_START}{re.escape(str(folder))}[\\/]", short, text)
    return _FOLDERS.sub("…/", without_secrets(text))


def relative_path(path: str) -> str:
    """The same file, from the working folder, or from ~ where the way there would spell out the user's name."""
    if not Path(path).is_absolute():
        return path
    user, here = _user_folder(), Path.cwd()
    if Path(path).is_relative_to(user) and not here.is_relative_to(user) and user != user.parent:
        return f"~/{Path(path).relative_to(user).as_posix()}"
    with contextlib.suppress(ValueError):  # Windows has no relative path to another drive
        place = Path(path).parent.resolve() / Path(path).name
        return Path(os.path.relpath(path if Path(path).is_relative_to(here) else place, here)).as_posix()
    return Path(path).name


def _user_folder() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is none)
