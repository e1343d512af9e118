"""The tutorial, followed as it is written."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from pipeline.cli.main import main
from tests.godot import godot

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", PAGE.read_text("utf-8"), re.M | re.S))

pytestmark = pytest.mark.slow


def follow(heading):
    """Does what a section says. Gives the world as it stood after each of its builds."""
    worlds = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", SECTIONS[heading], re.M | re.S):
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            path = Path(text.splitlines()[0].removeprefix("# "))
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        else:
            for words in map(shlex.split, text.splitlines()):
                run(words)
                if words[3:4] == ["-cd"]:
                    worlds.append(built())
    return worlds


def run(words):
    if words[0] == "godot":
        played = subprocess.run(
            [godot(), *words[1:], "--headless", "--quit-after", "10"], capture_output=True, text=True, timeout=120
        )
        assert played.returncode == 0 and "ERROR" not in played.stderr, played.stderr
    else:
        assert words[:3] == ["python", "-m", "pipeline"]
        assert main(words[3:]) == 0, words


def built():
    markers = json.loads(Path("outputs/world/markers.json").read_text("utf-8"))
    return {
        "places": {place["name"]: place["at"] for place in markers["places"]},
        "houses": {building["id"]: building["at"] for building in markers["buildings"]},
        "main": {tuple(at) for road in markers["roads"] if "main" in road.get("serves", ()) for at in road["points"]},
        "woods": Path("outputs/world/scatter.csv").read_bytes(),
    }


@pytest.fixture
def first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("A heightfield")
    (world,) = follow("Places and roads")
    return world


def test_each_step_does_what_the_page_says(first):
    assert list(SECTIONS) == ["A heightfield", "Places and roads", "An edit", "A pin and a reroll", "Godot"]
    assert Path("outputs/inspect/bay_hillshade.png").is_file()
    assert set(first["places"]) == {"port", "farm", "lookout"}
    assert len(first["houses"]) == 12
    assert '"harbour"' in "".join(path.read_text("utf-8") for path in Path("outputs/world/godot").rglob("*.tscn"))

    (edited,) = follow("An edit")
    assert edited["places"]["farm"][::2] == [90, 130]
    assert edited["main"] != first["main"]
    assert edited["houses"] == first["houses"]

    liked, rerolled, released = follow("A pin and a reroll")
    assert liked["houses"] != first["houses"]
    assert rerolled["woods"] != liked["woods"]
    assert rerolled["houses"] == released["houses"] == liked["houses"]
    # The trail may join elsewhere, which gives the road one other point.
    assert len(liked["main"] - rerolled["main"]) <= 1 < len(liked["main"])
    assert not json.loads(Path("levels/bay.pins.json").read_text("utf-8"))["roads"]


@pytest.mark.godot
def test_the_level_is_walked_and_played_in_godot(first):
    godot()
    follow("Godot")
