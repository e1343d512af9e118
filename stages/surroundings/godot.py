"""Finding the Godot program."""

import os
import shutil
import subprocess
from pathlib import Path

from pipeline import InputError, expand_user

ADVICE = (
    " Download Godot 4 from https://godotengine.org/download, then put it on PATH as `godot`,"
    " or give its path in walk.godot or in the GODOT environment variable."
)


def find_godot(setting: str | None = None) -> str:
    """The program that `setting` or the GODOT variable names, or else the one on PATH."""
    named = setting or os.environ.get("GODOT")
    for name in [named] if named else ["godot", "godot4"]:
        if found := shutil.which(str(expand_user(name))):
            return str(Path(found).absolute())
    raise InputError((f"Godot cannot be run as {named}." if named else "Godot is not on PATH.") + ADVICE)


def godot_version(godot: str) -> str:
    """As in 4.6.3.stable.official.7d41c59c4."""
    try:
        printed = subprocess.run(
            [godot, "--headless", "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
        ).stdout.split()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"Godot cannot be run as {godot}: {error}.{ADVICE}") from None
    if not printed or not printed[-1].startswith("4."):
        raise InputError(f"{godot} is not Godot 4.{ADVICE}")
    return printed[-1]
