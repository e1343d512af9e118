import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = "pipeline", "stages", "conf"


@pytest.mark.slow
def test_the_wheel_builds_a_world_from_a_folder_with_its_own_stages_and_conf(tmp_path):
    source, site, game = tmp_path / "source", tmp_path / "site", tmp_path / "game"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shipped = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(site)
    assert held == {path if path.startswith("pipeline/") else f"pipeline/{path}" for path in shipped}

    for path, text in {
        "stages/__init__.py": "raise SystemExit('the wrong stages')",
        "conf/config.yaml": "a: 1",
    }.items():
        (game / path).parent.mkdir(parents=True)
        (game / path).write_text(text)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, *arguments], cwd=game, env=environment, check=True, stdout=subprocess.PIPE
        )

    where = python(
        "-c", "import pipeline.conf, pipeline.stages; print(pipeline.conf.__file__, pipeline.stages.__file__)"
    )
    assert where.stdout.decode().count(str(site)) == 2
    python("-m", "pipeline", "town=A", "grade=0.25")
    assert len(json.loads((game / "outputs/world/markers.json").read_text())["buildings"]) == 9
