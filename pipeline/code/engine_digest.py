"""The engine's own part in every cache key."""

import ast
import functools
import sys
from pathlib import Path

from pipeline.code.syntax import parse
from pipeline.home import memo
from pipeline.records import digest_of, sha256

FOLDER = Path(__file__).parent.parent

# All else counts, at any depth. A wheel holds the first two here, and each stage counts its own imports from them.
NOT_ENGINE = ("stages", "conf")
SHAPES_NO_RESULT = ("cli", "output", "graph/reasons.py", "run/forecast.py", "run/job_results.py")


def engine_files(folder: Path = FOLDER) -> list[Path]:
    left_out = {folder / name for name in (*NOT_ENGINE, *SHAPES_NO_RESULT)}
    found = []
    for place, folders, files in folder.walk():
        folders[:] = [name for name in folders if place / name not in left_out and name != "__pycache__"]
        found += [place / name for name in files if name.endswith(".py") and place / name not in left_out]
    return sorted(found, key=Path.as_posix)


@functools.cache
def engine_digest(folder: Path = FOLDER) -> str:
    files = {path: path.read_bytes() for path in engine_files(folder)}
    exact = [(path.relative_to(folder).as_posix(), sha256(data)) for path, data in files.items()]
    return memo(
        ("engine", sys.version, exact),
        lambda: digest_of([_without_messages(parse(path, data)) for path, data in files.items()]),
    )


def _without_messages(tree: ast.Module) -> str:
    """A failure is never stored, so its wording does not count, and nor does a warning's."""
    for node in ast.walk(tree):
        match node:
            case ast.Raise(exc=ast.Call() as call) | (ast.Call(func=ast.Attribute(attr="warning" | "info")) as call):
                call.args = []
    return ast.dump(tree)
