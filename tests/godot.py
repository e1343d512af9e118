"""Running Godot and the Khronos validator from tests. Where one is absent a test skips, except in CI."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from pipeline import InputError
from pipeline.stages.export.godot.engine import run_script
from pipeline.stages.surroundings.godot import find_godot

VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(0)), {maxIssues: 0})
    .then(report => console.log(JSON.stringify(report.issues.messages.filter(issue => issue.severity < 2))))
"""


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def godot():
    try:
        return find_godot()
    except InputError as error:
        return missing(str(error))


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def ask_godot(project: Path, body: str, files=None):
    """What the GDScript function `body` (indented with spaces; it may `await`) returns, by way of JSON.

    It runs in a SceneTree in `project`, which is given `files`, and an empty project.godot if it has none.
    """
    program = godot()
    script = (
        "extends SceneTree\n"
        "func _initialize():\n"
        "    await process_frame\n"
        '    print("RESULT ", JSON.stringify(await answer(), "", false, true))\n'
        "    quit()\n"
        f"func answer():\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )
    write_files(project, {**(files or {}), "ask.gd": script.encode()})
    (project / "project.godot").touch()
    return run_script(program, project, project / "ask.gd", seconds=300)


def gltf_problems(glb: bytes):
    """The Khronos validator's errors and warnings. Node finds it in ./node_modules or on NODE_PATH."""
    node = shutil.which("node")
    if not node or subprocess.run([node, "-e", "require.resolve('gltf-validator')"], capture_output=True).returncode:
        missing("the Khronos validator is absent: run `npm install --no-save gltf-validator`")
    return json.loads(subprocess.run([node, "-e", VALIDATE], input=glb, capture_output=True, check=True).stdout)
