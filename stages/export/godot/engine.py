"""Running Godot, whose exit status says nothing: a broken scene exits 0, and a script error hangs."""

import json
import os
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

from pipeline import BuildError

RESULT = "RESULT "
ERRORS = ("ERROR", "SCRIPT ERROR", "USER ERROR", "WARNING: Navigation")  # The last means that regions do not join.


def run_godot(godot: str, project: Path, *arguments: str, seconds: float) -> list[str]:
    """Run headless and return the lines printed. Stops at the first error that Godot reports."""
    lines: list[str] = []
    with (
        tempfile.TemporaryDirectory() as home,  # Godot keeps logs and settings in the user's folders.
        subprocess.Popen(
            [godot, "--headless", "--path", str(project), *arguments],
            env=os.environ | dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA"], home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stdout
        limit = threading.Timer(seconds, process.kill)
        limit.start()
        try:
            for line in process.stdout:
                lines.append(line.rstrip("\n"))
                if line.startswith(ERRORS):
                    raise BuildError(f"Godot reported an error:\n{line}{process.stdout.readline()}".rstrip())
            if limit.finished.is_set() or process.wait() != 0:
                tail = "\n".join(lines[-10:])
                raise BuildError(f"Godot crashed, or did not finish within {seconds:g} s. It last printed:\n{tail}")
        finally:
            limit.cancel()
            process.kill()
    return lines


def run_script(godot: str, project: Path, script: Path, *arguments: str, seconds: float) -> Any:
    """Run a SceneTree script at full speed, and return the JSON that it prints after `RESULT `."""
    lines = run_godot(godot, project, "--fixed-fps", "60", "-s", str(script), "--", *arguments, seconds=seconds)
    for line in lines:
        if line.startswith(RESULT):
            return json.loads(line.removeprefix(RESULT), strict=False)
    raise BuildError("Godot ended without a result. It printed:\n" + "\n".join(lines[-10:]))
