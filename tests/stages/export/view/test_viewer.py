import json
import re
import shlex
import signal
import subprocess
import sys
import urllib.request
from unittest.mock import Mock

import numpy as np
import pytest
import xarray as xr

from pipeline.stages.export.live.session import DRAWN
from pipeline.stages.model.level import Level
from tests.stages.export.hillside import hillside
from tests.stages.export.view.driving import choose, click, picture, pixel, press, served, written

pytest.importorskip("viser", reason="the view extra is not installed")

from pipeline.stages.export.live.private_server import PrivateServer
from pipeline.stages.export.live.replay import poses_at
from pipeline.stages.export.live.view import View

NAME = "<script>alert(1)</script>東京"


@pytest.fixture
def viewer(page, tmp_path, shared_cache):
    """The page on a small seeds' world that has been written to `tmp_path`."""
    small = ["targets=[markers]", "traffic.seconds=20", "traffic.overtime=0"]
    with served(page, f"out={tmp_path}", f"cache={shared_cache}", f"town.name={NAME}", *small) as viewer:
        yield viewer


@pytest.fixture
def live(page, viewer):
    return page


@pytest.mark.slow
@pytest.mark.browser
def test_the_slider_moves_the_deck_and_the_command_line_gives_that_world(live, bake, tmp_path):
    live.get_by_text("Layers", exact=True).click()
    shown = picture(live)
    live.get_by_role("checkbox", name="Show line").uncheck()
    before = picture(live, unlike=shown)
    slider = live.get_by_role("slider").first
    for _ in range(7):
        slider.press("ArrowLeft")
    written(live, "grade=0.215")
    picture(live, unlike=before)
    assert "markers_file" in live.inner_text("#stages")
    assert "terrain" not in live.inner_text("#stages")

    live.context.grant_permissions(["clipboard-read", "clipboard-write"])
    live.get_by_role("button", name="Copy").click()
    live.get_by_role("button", name="Copied").wait_for()
    words = shlex.split(live.evaluate("navigator.clipboard.readText()"))
    assert f"town.name={NAME}" in words
    again = bake(*(word for word in words[3:] if not word.startswith("out=")))
    assert (again.out / "markers.json").read_bytes() == (tmp_path / "markers.json").read_bytes()
    assert live.locator("[class*=icon-share]").count() == 0


@pytest.mark.slow
@pytest.mark.browser
def test_a_click_needs_a_tool_and_a_refusal_shows_why_beside_the_status_and_keeps_the_world(live, viewer, tmp_path):
    good = (tmp_path / "markers.json").read_bytes()
    live.set_viewport_size({"width": 1200, "height": 800})
    press(live, "World")
    picture(live)
    canvas, markers = live.locator("canvas").first.bounding_box(), json.loads(good)
    for point in (*(each["at"] for each in markers["buildings"]), markers["way"]["points"][0]):
        x, y = pixel(live, viewer, point)
        assert live.evaluate("([x, y]) => document.elementFromPoint(x, y)?.tagName", [x, y]) == "CANVAS", canvas

    whole = picture(live)
    press(live, "Start")
    picture(live, unlike=whole)
    steep = markers["way"]["points"][0][::2]
    click(live, viewer, steep)
    press(live, "Put city")
    live.locator("#advice", has_text="city.at").wait_for()
    assert live.get_by_role("button", name="Undo").is_disabled()
    click(live, viewer, steep)
    clicked = json.loads(re.search(r"city\.at=(\[.*?\])", live.inner_text("#error"))[1])
    assert clicked == pytest.approx(steep, abs=3)
    assert live.inner_text("#state").startswith("Refused")
    assert live.locator("#error").bounding_box()["y"] < 150
    assert (tmp_path / "markers.json").read_bytes() == good

    choose(live, "Town", "C")
    live.locator("#error").wait_for(state="detached")
    written(live, "town=C")
    assert live.locator("#error").count() == 0
    assert (tmp_path / "markers.json").read_bytes() != good


@pytest.mark.slow
@pytest.mark.browser
def test_a_typed_grade_the_seed_and_the_router_each_give_another_way_in_one_step(live, tmp_path):
    ways = [(tmp_path / "markers.json").read_bytes()]
    grade = live.get_by_role("textbox").first
    grade.select_text()
    grade.press_sequentially("0.215", delay=150)
    written(live, "grade=0.215")
    press(live, "Undo")
    live.locator("#command", has_not_text="grade").wait_for()
    assert live.get_by_role("button", name="Undo").is_disabled()
    live.get_by_label("Seed").fill("1")
    written(live, "seed=1")
    ways.append((tmp_path / "markers.json").read_bytes())
    choose(live, "Router", "search")
    written(live, "route=search")
    assert len({*ways, (tmp_path / "markers.json").read_bytes()}) == 3


@pytest.mark.slow
@pytest.mark.browser
def test_the_traffic_appears_and_follows_the_time(live):
    whole = picture(live)
    live.get_by_role("button", name="City", exact=True).click()
    empty = picture(live, unlike=whole)
    live.get_by_text("Traffic", exact=True).click()
    live.get_by_role("slider").nth(1).press("Home")
    live.get_by_role("checkbox", name="Show traffic").check()
    live.get_by_text("Simulating the traffic").wait_for()
    live.get_by_text("Simulating the traffic").wait_for(state="hidden")
    at_first = picture(live, unlike=empty)
    live.get_by_role("slider").nth(2).press("End")
    picture(live, unlike=at_first)


@pytest.mark.slow
@pytest.mark.browser
def test_a_level_is_shown_with_its_plug_ins_parts_and_none_of_the_seeds_controls(page, tmp_path_factory, shared_cache):
    level = ["places={camp: {kind: spot, at: [120, 420], title: Base Camp}}", "targets=[markers]"]
    level += ["plugins=[examples.stone_circle]", "stone_circle.at=[130,450]", "stone_circle.flowers=50"]
    folders = f"out={tmp_path_factory.mktemp('live')}", f"cache={shared_cache}"
    with served(page, *folders, *hillside(tmp_path_factory)[:3], *level):
        assert "1 place, 0 m of road" in page.inner_text("#state")
        assert page.get_by_label("Seed").is_visible()
        for control in ("Grade", "Town", "Router", "Put town", "Traffic", "City"):
            assert not page.get_by_text(control, exact=True).is_visible()
        shown = picture(page)
        page.get_by_text("Layers", exact=True).click()
        page.get_by_role("checkbox", name="Show ruins").uncheck()
        picture(page, unlike=shown)


@pytest.mark.slow
def test_only_the_parts_that_changed_are_sent_again_and_those_that_left_are_removed(bake, tmp_path_factory):
    def world(*overrides):
        level = ["places={camp: {kind: spot, at: [120, 420]}}", *hillside(tmp_path_factory)[:3]]
        return bake(*level, DRAWN, *overrides, write=False)

    example = "plugins=[examples.stone_circle]", "stone_circle.at=[300,400]"
    server = PrivateServer(0)
    try:
        view, add = View(server), Mock(wraps=server.scene.add_glb)
        server.scene.add_glb, server.scene.add_batched_glb = add, Mock(wraps=server.scene.add_batched_glb)
        view.show(world(*example))
        first = add.call_count
        view.show(world(*example, "stone_circle.flowers=7"))
        assert add.call_count == first >= 3
        assert [len(call.kwargs["batched_positions"]) for call in server.scene.add_batched_glb.mock_calls] == [
            9,
            2000,
            7,
        ]
        name = server.scene.add_batched_glb.call_args.args[0]
        assert server.scene.get_handle_by_name(name)
        view.show(world())
        assert server.scene.get_handle_by_name(name) is None
    finally:
        server.stop()


@pytest.mark.slow
def test_a_moved_spot_sends_its_own_line_early_and_only_the_ground_that_it_digs(bake, tmp_path):
    np.save(tmp_path / "slope.npy", np.indices((201, 151), "f4")[1] * 0.1 + 5)
    level = ["terrain=file", f"terrain.path={tmp_path / 'slope.npy'}", "terrain.cell=4", DRAWN]
    level += ["places={a:{at:[60,60]},b:{at:[180,60]},c:{at:[60,700]}}", "roads={r:{from:a,to:b},s:{from:a,to:c}}"]
    server = PrivateServer(0)
    try:
        view, scene = View(server), server.scene
        scene.add_glb, scene.add_line_segments = Mock(wraps=scene.add_glb), Mock(wraps=scene.add_line_segments)

        def sent(add, layer):
            count = sum(f"/{layer}/" in call.args[0] for call in add.mock_calls)
            add.reset_mock()
            return count

        view.show(bake(*level, write=False))
        chunks, lines = sent(scene.add_glb, "terrain"), sent(scene.add_line_segments, "line")
        moved = bake(*level, "places.b.at=[200,70]", write=False)
        view.sketch(moved.read("level", Level))
        assert 0 < sent(scene.add_line_segments, "line") < lines
        view.show(moved)
        assert sent(scene.add_line_segments, "line") == 0
        assert 0 < sent(scene.add_glb, "terrain") <= chunks / 2
    finally:
        server.stop()


def test_a_mover_between_samples_turns_the_short_way_and_one_that_left_has_no_place():
    at = [[[0, 0], [5, 5]], [[4, 8], [np.nan, np.nan]]]
    traffic = xr.Dataset(
        {"at": (("time", "mover", "xz"), at), "yaw": (("time", "mover"), [[3.0, 0], [-3.0, 0]])}, {"time": [0, 0.5]}
    )
    places, yaws = poses_at(traffic, 0.25)
    assert (places[0].tolist(), yaws[0]) == ([2, 4], pytest.approx(np.pi))
    assert np.isnan(places[1]).all()
    assert poses_at(traffic, 9)[0][0].tolist() == [4, 8]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent as a signal")
def test_serve_listens_on_this_machine_and_stops_on_an_interrupt_with_no_traceback(tmp_path):
    arguments = ["serve", "--port", "0", "grade=-1", f"out={tmp_path / 'out'}", f"cache={tmp_path / 'cache'}"]
    with subprocess.Popen(
        [sys.executable, "-m", "pipeline", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = next(line for line in process.stdout if line.startswith("Open ")).split()[1]
            assert address.startswith("http://127.0.0.1:")
            assert process.stderr.readline().startswith("error: grade")
            assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).status == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
