import json
import shlex
import sys

import numpy as np
import pytest

from pipeline import source_patterns
from pipeline.cli.main import main
from pipeline.config.compose import ConfigFiles
from pipeline.stages.export.live.builds import Order
from pipeline.stages.export.live.picking import ground_hit
from pipeline.stages.export.live.saves import Saves
from pipeline.stages.model.heightfield import Heightfield
from tests.stages.export.view.hill import save_hill

PLUGIN = """
import xarray as xr
from pipeline import stage
from live_helper import COUNT

@stage(joins="extra_markers")
def counted():
    return xr.Dataset(attrs={"markers": [], "figures": {"count": COUNT}})
"""


@pytest.mark.slow
def test_a_newer_change_replaces_those_still_waiting_and_out_matches_the_command_line(live, bake):
    session, display = live()
    display.world()
    display.free.clear()
    session.change("Grade", {"grade": 0.2})
    display.next("shown")
    for change in ({"grade": 0.21}, {"town.name": "Bob's"}, {"grade": 0.22}):
        session.change("More", change)
    display.free.set()
    world = display.world()
    assert display.shown == [0.25, 0.2, 0.22]
    again = bake("targets=[markers]", "grade=0.22", "town.name=Bob's")
    assert (world.out / "markers.json").read_bytes() == (again.out / "markers.json").read_bytes()
    assert {stage["status"] for stage in again.stages} == {"cached"}


@pytest.mark.slow
def test_out_gets_the_last_good_world_though_a_refusal_overtook_it_and_the_change_is_taken_back(live):
    session, display = live("town.name=Good")
    display.free.clear()
    display.next("shown")
    session.change("Town", {"town.name": "Bad", "town.at": [-50, 0]})
    display.free.set()
    assert "town.at" in display.next("refused")
    assert json.loads((display.next("written").out / "markers.json").read_bytes())["town"]["name"] == "Good"
    assert (session.document.config["town"]["at"], session.to_undo) == (None, None)


@pytest.mark.slow
def test_a_heightfield_that_was_missing_at_first_is_built_each_time_it_is_saved(live, tmp_path):
    path = tmp_path / "hill [1].npy"
    overrides = save_hill(path)
    path.unlink()
    _, display = live(*overrides)
    assert "there is no file" in display.next("failed")
    for height in (40, 30):
        save_hill(path, height)
        assert display.world().figures["drop_m"] == pytest.approx(height, abs=2)


@pytest.mark.slow
def test_a_config_that_was_broken_at_first_is_built_once_mended(live, tmp_path):
    config = tmp_path / "mine.yaml"
    config.write_text("defaults: [config, _self_\n")
    _, display = live(files=ConfigFiles(str(tmp_path), "mine"))
    display.next("failed")
    config.write_text("defaults: [config, _self_]\ngrade: 0.22\n")
    assert display.world().config["grade"] == 0.22


def test_the_shown_command_holds_no_secret_and_no_absolute_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "world").mkdir()
    (tmp_path / "world/mine.yaml").write_text("defaults: [config, _self_]\n")
    given = ["town.name=a $b", "targets=[]", f"out={tmp_path}/assets", "cache=memory://me:hunter2@team"]
    order = Order(given, ConfigFiles(str(tmp_path / "world"), "mine"))
    words = ["--config-dir", "world", "--config-name", "mine", "town.name=a $b", "targets=[]", "out=assets"]
    assert shlex.split(order.command(order.build(), "")) == ["python", "-m", "pipeline", *words]


@pytest.mark.slow
def test_a_plugin_is_rebuilt_when_it_or_a_module_that_it_lacked_is_saved(live, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "live_plugin.py").write_text("def broken(:\n")
    _, display = live("plugins=[live_plugin]")
    assert "not valid Python" in display.next("failed")
    (tmp_path / "live_plugin.py").write_text(PLUGIN)
    assert "live_helper" in display.next("failed")
    for count in (1, 2):
        (tmp_path / "live_helper.py").write_text(f"COUNT = {count}\n")
        assert display.world().figures["count"] == count


def test_a_new_sidecar_counts_once_it_has_stopped_changing_and_a_stranger_does_not(tmp_path):
    saves = Saves()
    saves.watch(source_patterns(save_hill(tmp_path / "hill.npy"), ConfigFiles()))
    (tmp_path / "notes.txt").write_text("")
    assert [saves.settled_on_a_change() for _ in range(2)] == [False, False]
    (tmp_path / "hill.prj").write_text("")
    assert [saves.settled_on_a_change() for _ in range(3)] == [False, True, False]


@pytest.mark.parametrize(
    ("origin", "direction", "hit"),
    [
        ([30, 500, 70], [0, -1, 0], (30, 70)),
        ([-100, 10, 50], [1, 0, 0], (45, 50)),  # the ridge's near face, not its far one
        ([200, 10, 50], [-1, 0, 0], (55, 50)),
        ([-10, 20, 0], [1, -1, 1], (10, 20)),
        ([30, 50, 70], [0, 1, 0], None),
        ([-30, 50, 70], [0, -1, 0], None),
        ([95, 50, 95], [0, -1, 0], None),  # a void
    ],
)
def test_a_click_lands_where_its_ray_first_meets_the_ground(origin, direction, hit):
    height = np.zeros((11, 11), np.float32)
    height[:, 5], height[9:, 9:] = 20, np.nan
    terrain = Heightfield(height, 10.0)
    assert ground_hit(terrain, origin, direction) == (hit and pytest.approx(hit, abs=0.01))


@pytest.mark.parametrize("arguments", [["--port", "70000"], ["grade"]])
def test_a_bad_command_line_is_refused_before_anything_is_served(arguments):
    assert main(["serve", *arguments]) == 2
