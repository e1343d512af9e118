"""Running Godot, whose exit status says nothing: a broken scene exits 0, and a script error hangs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from pipeline import BuildError, InputError

# Overrides for a project that runs by itself: a res:// scene is in the user's game, so its stand-in is used.
STANDING_ALONE = ("export.stand_ins=true", "targets=[godot]", "export.project=true")
DRAWING = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy"]
NEED_IMPORT = (".glb", ".gltf", ".import", ".uid")  # What we write loads as it is; what a user adds may not.
RESULT = "RESULT "
ERRORS = ("ERROR", "SCRIPT ERROR", "USER ERROR", "WARNING: Navigation")  # The last means that regions do not join.


def screen_for_drawing() -> list[str]:
    """What must come before a command that opens a window: nothing, or a virtual screen where there is no other."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return []
    if not (xvfb := shutil.which("xvfb-run")):
        raise InputError(
            "Godot needs a screen to draw on, and there is none. For a virtual one, on Debian or Ubuntu: "
            "apt-get install xvfb xauth libgl1 libglx-mesa0 libgl1-mesa-dri"
        )
    return [xvfb, "--auto-servernum"]


def run_godot(godot: str, project: Path, *arguments: str, seconds: float, draws: bool = False) -> list[str]:
    """Return the lines printed. Stops at the first error that Godot reports. It is headless unless it `draws`."""
    lines: list[str] = []
    screen = screen_for_drawing() if draws else []

    def stop() -> None:
        if screen:  # The screen and Godot are both children of the process.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
        process.kill()

    with (
        tempfile.TemporaryDirectory() as home,  # Godot keeps logs and settings in the user's folders.
        subprocess.Popen(
            [*screen, godot, *(DRAWING if draws else ["--headless"]), "--path", str(project), *arguments],
            start_new_session=bool(screen),
            env=os.environ | dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA"], home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stdout
        limit = threading.Timer(seconds, stop)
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
            stop()
    return lines


def import_if_needed(godot: str, project: Path) -> None:
    if any(path.suffix in NEED_IMPORT for path in project.rglob("*")):
        run_godot(godot, project, "--import", seconds=1800)


def run_script(godot: str, project: Path, script: Path, *arguments: str, seconds: float, draws: bool = False) -> Any:
    """Run a SceneTree script at full speed, and return the JSON that it prints after `RESULT `."""
    lines = run_godot(
        godot, project, "--fixed-fps", "60", "-s", str(script), "--", *arguments, seconds=seconds, draws=draws
    )
    for line in lines:
        if line.startswith(RESULT):
            return json.loads(line.removeprefix(RESULT), strict=False)
    raise BuildError("Godot ended without a result. It printed:\n" + "\n".join(lines[-10:]))
