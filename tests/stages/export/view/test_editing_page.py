"""A designer's jobs, in a real browser."""

import json
from pathlib import Path

import numpy as np
import pytest

from pipeline import build, configure
from pipeline.stages.export.live.things import Thing
from tests.stages.export.view.driving import choose, click, drag, picture, press, served, written

pytest.importorskip("viser", reason="the view extra is not installed")
pytestmark = [pytest.mark.slow, pytest.mark.browser]


def markers():
    return json.loads(Path("out/markers.json").read_bytes())


def take(page, tool, advice):
    press(page, tool)
    page.locator("#advice", has_text=advice).wait_for()


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "build.json")
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_a_level_is_laid_out_stopped_resumed_saved_and_rebuilt_equal(page, level_file, shared_cache):
    given = "out=out", f"cache={shared_cache}"
    with served(page, *given, files=level_file) as viewer:
        press(page, "Land")
        picture(page)
        drag(page, viewer, (200, 110), (240, 90))
        written(page, "places.top.at")
        assert markers()["places"][2]["at"][::2] == pytest.approx([240, 90], abs=5)
        take(page, "Add place", "Click where")
        click(page, viewer, (200, 340))
        written(page, "spot_1")
        take(page, "Draw road", "first place")
        choose(page, "New road", "track")
        click(page, viewer, (200, 340))
        page.locator("#advice", has_text="from spot_1").wait_for()
        click(page, viewer, (330, 240))
        written(page, "class:track")
        choose(page, "Class", "path")
        written(page, "class:path")
        take(page, "Add via point", "must pass")
        click(page, viewer, (300, 340))
        written(page, "via")
        before = page.inner_text("#command code")
        drag(page, viewer, viewer.editor.grips[Thing("via", "spot_1_to_east")], (320, 360))
        page.locator("#command", has_not_text=before).wait_for()
        take(page, "Keep out", "each corner")
        for corner in ((20, 20), (110, 20), (60, 110)):
            click(page, viewer, corner)
            page.wait_for_timeout(100)
        press(page, "Close the area")
        written(page, "polygon")
        press(page, "Reset")
        page.locator("#command", has_not_text="spot_1").wait_for()
        page.keyboard.press("Control+z")
        written(page, "polygon")
        tuned = files_in("out")
    assert (
        min(np.linalg.norm(np.array(road["points"])[:, ::2] - (320, 360), axis=1).min() for road in markers()["roads"])
        < 8
    )

    with served(page, *given, files=level_file):
        assert "Resumed after 7 changes" in page.inner_text("#told")
        assert files_in("out") == tuned
        press(page, "Save")
        page.locator("#command", has_not_text="spot_1").wait_for()
        written(page, "level")
    build("out=plain", "cache=fresh", config_dir=".", config_name="level")
    assert files_in("plain") == files_in("out") == tuned
    assert all(words in Path("level.yaml").read_text() for words in ("# Three", "# by the ford", "# The council"))


def test_buildings_pins_and_what_the_page_says_of_its_files(page, level_file, shared_cache):
    given = "out=out", f"cache={shared_cache}", "targets=[markers]"
    with served(page, *given, "places.v={kind:village,at:[200,330],buildings:4,seed:1}", files=level_file) as viewer:
        press(page, "v")
        picture(page)
        building = markers()["buildings"][1]
        name, roof = building["id"], np.add(building["at"], [0, building["size"][1], 0])
        click(page, viewer, roof)
        page.locator("#selected", has_text=name).wait_for()
        grip = viewer.editor.grips[Thing("building", name)]
        back = -3 * np.array([np.sin(building["yaw"]), 0, np.cos(building["yaw"])])
        picture(page)
        drag(page, viewer, grip, grip + back)
        written(page, f"buildings.{name}")
        assert markers()["buildings"][1]["at"][::2] == pytest.approx((building["at"] + back)[::2], abs=1)
        page.get_by_label("Turn").fill(str(round(np.degrees(building["yaw"])) + 5))
        written(page, "yaw")
        assert np.cos(markers()["buildings"][1]["yaw"] - building["yaw"] - np.radians(5)) > np.cos(0.02)
        Path("out/markers.json").write_text("mine")
        press(page, "Delete")
        written(page, "removed")
        assert name not in [each["id"] for each in markers()["buildings"]]
        assert ".edited/markers.json" in page.inner_text("#kept")

        click(page, viewer, viewer.editor.grips[Thing("place", "v")])
        press(page, "Reroll")
        written(page, "seed=2")
        press(page, "Pin")
        page.get_by_role("button", name="Unpin").wait_for()
        written(page, "seed=2")
        assert "v" in json.loads(Path("level.pins.json").read_bytes())["places"]
        press(page, "Undo")
        page.get_by_role("button", name="Pin", exact=True).wait_for()
        written(page, "seed=2")
        assert configure(config_dir=".", config_name="level")["pins"] is None

        build(*given, config_dir=".", config_name="level")
        page.locator("#state", has_text="replaced").wait_for()
        press(page, "Write this world's files again")
        written(page, "seed=2")
        assert markers()["buildings"]
        Path("level.yaml").write_text("places: [")
        page.locator("#error").wait_for()
        page.locator("button:disabled", has_text="Undo").wait_for()
