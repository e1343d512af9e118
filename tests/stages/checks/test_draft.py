"""A draft is written with its faults marked, and a build says what it moved."""

import json
import math
import re

import numpy as np
import pytest
from PIL import Image

from pipeline.cli.main import main
from pipeline.stages.export.moved import what_moved
from tests.worlds import small_level

HUMP = """
import numpy as np
from pipeline import stage
from pipeline.stages.model.finding import Findings, Rule


@stage(joins="findings")
def studio_rule(*, worst: float = 2.0) -> Findings:
    rule = Rule("sight line", "the view is cut short by {}", "Lower studio_rule.worst.")
    return Findings(tuple(rule.at_most(1.0, np.array([worst]), np.array([[150.0, 14.0, 200.0]]))))
"""


@pytest.fixture
def run(tmp_path, shared_cache, monkeypatch, capsys):
    (tmp_path / "studio_rules.py").write_text(HUMP)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, command="build"):
        status = main([command, *small_level(tmp_path), f"cache={shared_cache}", "out=out", *arguments])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.slow
def test_a_draft_is_written_with_its_faults_marked_and_is_never_accepted(run, tmp_path):
    broken, out = ("plugins=[studio_rules]", "targets=[godot,map,report]"), tmp_path / "out"
    assert run(*broken)[0] == 1
    assert [path.name for path in out.iterdir()] == ["build.json"]

    status, said = run(*broken, "draft=true")
    assert status == 1 and 'Rule "sight line"' in said
    assert 'name="fault_1" type="Marker3D"' in (out / "godot/world/world.tscn").read_text()
    assert "the view is cut short by 2 m" in (out / "report.html").read_text(encoding="utf-8")
    assert (np.asarray(Image.open(out / "map.png")) == (214, 16, 140)).all(axis=2).sum() > 100
    assert run(*broken, "draft=true")[0] == run(*broken, "draft=true", command="check")[0] == 1
    assert run(*broken, command="check")[0] == 1

    assert run(*broken, "draft=true", "studio_rule.worst=0")[0] == 0
    assert run(*broken, "studio_rule.worst=0", command="check")[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("target", ["ground", "unreal", "unity", "terrain3d"])
def test_a_level_that_breaks_a_rule_writes_no_heights(run, tmp_path, target):
    status, said = run("plugins=[studio_rules]", f"targets=[{target}]")
    assert status == 1 and 'Rule "sight line"' in said
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["build.json"]


@pytest.mark.slow
def test_a_build_says_what_moved_since_the_last_one(run):
    assert "Since" not in run("targets=[markers]")[1] + run("targets=[markers]")[1]
    said = run("targets=[markers]", "places.top.at=[230,110]")[1]
    assert re.search(r"places.top moved 30\.\d m\n  roads.climb moved by up to \d", said)
    assert "roads.main" not in said and "places.west" not in said


def test_each_kind_of_change_is_measured():
    def markers(roads, buildings):
        return json.dumps({"places": [], "roads": roads, "buildings": buildings}).encode()

    house = {"id": "inn", "at": [0, 0, 0], "yaw": 0, "form": "house", "sign": ""}
    whole = {"id": "main", "serves": ["main"], "points": [[0, 0, 0], [4, 0, 0], [8, 0, 0]]}
    halves = [whole | {"points": whole["points"][:2]}, whole | {"id": "main_4_0", "points": whole["points"][1:]}]
    before = markers([whole], [house, house | {"id": "shed"}])
    assert what_moved(before, markers(halves, [house, house | {"id": "shed"}])) == ["no place, road or building moved"]
    bent = whole | {"points": [[0, 0, 0], [4, 0, 3], [8, 0, 0]]}
    assert what_moved(
        before, markers([bent], [house | {"at": [3, 0, 4], "yaw": math.pi / 2}, house | {"id": "barn"}])
    ) == [
        "roads.main moved by up to 3.0 m, and is 2.0 m longer",
        "buildings.inn moved 5.0 m and turned 90 degrees",
        "buildings.barn is new",
        "buildings.shed is gone",
    ]
