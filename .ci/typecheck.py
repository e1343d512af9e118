"""Run mypy on the source, laid out as the wheel lays it out: with `stages` and `conf` inside `pipeline`."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLACES = {
    "pipeline": "pipeline",
    "stages": "pipeline/stages",
    "conf": "pipeline/conf",
    "examples": "examples",
    "benchmarks": "benchmarks",
    "docs/generate": "docs/generate",
}


def main() -> int:
    layout = ROOT / ".mypy_cache" / "layout"
    shutil.rmtree(layout, ignore_errors=True)
    for folder, place in PLACES.items():
        if (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, layout / place)
    options = [
        "--config-file",
        ROOT / "pyproject.toml",
        "--cache-dir",
        ROOT / ".mypy_cache",
        "--explicit-package-bases",
    ]
    checked = subprocess.run([sys.executable, "-m", "mypy", *options, "."], cwd=layout, capture_output=True, text=True)
    print((checked.stdout + checked.stderr).replace("pipeline/stages/", "stages/"), end="")
    return checked.returncode


if __name__ == "__main__":
    sys.exit(main())
