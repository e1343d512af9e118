import json

import numpy as np
import pytest

from pipeline.cli.main import main
from tests.stages.pins.coast import GROUND

pytestmark = pytest.mark.slow

LEVEL = """
defaults: [config, {override terrain: file}, _self_]
terrain: {path: coast.npy, cell: 5, sea_level: 0}
targets: [markers]
places:
  east: {at: [540, 410]}
  top: {at: [300, 110]}
  camp: {at: auto}
roads:
  main: {from: top, to: east}
  spur: {from: camp, to: main, class: path}
"""


@pytest.fixture
def run(tmp_path, shared_cache, monkeypatch, capsys):
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels/bay.yaml").write_text(LEVEL)
    np.save(tmp_path / "coast.npy", GROUND.astype("f4"))
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([*words, "-cd", "levels", "-cn", "bay", f"cache={shared_cache}", "out=out"])
        return status, "".join(capsys.readouterr())

    return run


def test_a_plain_build_follows_what_was_pinned_without_a_file_being_named(run, tmp_path):
    assert run("build")[0] == 0
    markers = (tmp_path / "out/markers.json").read_bytes()
    status, said = run("pin")
    assert status == 0 and "places.camp" in said and (tmp_path / "levels/bay.pins.json").is_file()
    assert run("build", "seed=1")[0] == 0 and (tmp_path / "out/markers.json").read_bytes() == markers
    assert "places.camp moved" in run("build", "seed=1", "pins=null")[1]
    assert run("unpin")[0] == 0
    assert "places.camp moved" not in run("build", "seed=1")[1]


def test_pin_makes_the_file_that_it_is_given_and_a_build_needs_it(run, tmp_path):
    status, said = run("build", "pins=kept/bay.json")
    assert status == 2 and "pins: there is no file" in said
    assert run("pin", "places.camp", "pins=kept/bay.json")[0] == 0
    first = (tmp_path / "kept/bay.json").read_text()
    assert run("pin", "places.camp", "pins=kept/bay.json", "seed=3")[0] == 0
    assert (tmp_path / "kept/bay.json").read_text() == first and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["places.cmap"], "The nearest ids are places.camp"),
        (["main"], "The nearest ids are roads.main"),
        (["buildings.top_e1n1"], "as places.top"),
        (["pins=null"], "follows no pins"),
        (["places=null", "~roads.main", "~roads.spur"], "cannot be pinned"),
    ],
)
def test_what_cannot_be_pinned_is_refused_and_nothing_is_written(run, tmp_path, words, message):
    status, said = run("pin", *words)
    assert status == 2 and message in said and not (tmp_path / "levels/bay.pins.json").exists()


def test_a_draft_leaves_out_a_road_that_cannot_be_laid_and_marks_where_it_stopped(run, tmp_path):
    barred = "route.keep_out=[{polygon:[[430,-9],[450,-9],[450,609],[430,609]]}]", "places.camp.at=[200,300]"
    barred += ("roads.track={from:camp,to:top,class:track}", "targets=[markers,godot]")
    status, said = run("build", *barred)
    assert status == 1 and "roads.main cannot be laid" in said and not (tmp_path / "out/markers.json").exists()

    status, said = run("build", *barred, "draft=true")
    assert status == 1 and 'Rule "road laid" (main' in said and "roads.spur cannot be laid without roads.main" in said
    assert [road["id"] for road in json.loads((tmp_path / "out/markers.json").read_text())["roads"]] == ["track"]
    assert "road laid" in (tmp_path / "out/godot/world/world.tscn").read_text()
    assert run("check", *barred, "draft=true")[0] == 1
    assert run("pin", *barred)[0] == 1 and run("pin", "roads.track", *barred)[0] == 0
