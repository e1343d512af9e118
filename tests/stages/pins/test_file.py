"""format_1.pins.json was written by the first release that had pins. It must open for ever: never write it again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.pins.file import read_pins, write_pins
from tests.stages.pins.coast import Level

FIXTURE = Path(__file__).with_name("format_1.pins.json")
TEXT = FIXTURE.read_text(encoding="utf-8")
CONFIG = (
    "places={port:{kind:village,at:[150,490],buildings:6},east:{at:[330,430]},top:{at:[260,330]},"
    "row:{kind:street,at:[120,310],buildings:2},town:{kind:city,at:[400,300],size:24}}",
    "roads={main:{from:port,to:east,class:road},climb:{from:top,to:main,class:track}}",
)


@pytest.mark.slow
def test_format_1_builds_the_world_that_it_holds(tmp_path, shared_cache):
    level, kept = Level(tmp_path, shared_cache, *CONFIG), json.loads(TEXT)
    shutil.copy(FIXTURE, level.pins)
    built = level.build("seed=11")
    for name, road in kept["roads"].items():
        assert built.road(name) == [[point[:3] for point in way["points"]] for way in road["ways"]]
    village = kept["places"]["port"]["plan"]["village"]
    for each in village["buildings"]:
        building = built.buildings()[each["id"]]
        assert building["form"] == each["form"] and np.allclose(building["footprint"], each["footprint"], atol=1e-3)
        assert np.allclose(building["door"], np.insert(each["door"], 1, each["floor"]), atol=1e-3)

    # What the file leaves to be derived must not drift either, since users' scenes hang on these ids.
    expected = json.loads(FIXTURE.with_name("format_1.expected.json").read_text())
    ends = {road["id"]: [*road["points"][0], *road["points"][-1]] for road in built.markers["roads"]}
    found = ends | {name: each["at"] for name, each in built.buildings().items()}
    assert found.keys() == expected.keys()
    assert [name for name in found if not np.allclose(found[name], expected[name], atol=0.002)] == []


def test_what_is_read_is_written_back_byte_for_byte_through_a_link(tmp_path):
    (tmp_path / "real.json").write_text("old")
    (tmp_path / "link.json").symlink_to("real.json")
    write_pins(tmp_path / "link.json", read_pins(FIXTURE))
    assert (tmp_path / "real.json").read_text(encoding="utf-8") == TEXT
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.json", "real.json"]


def test_a_file_that_an_editor_or_git_has_saved_in_its_own_way_opens(tmp_path):
    (tmp_path / "saved.json").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_pins(tmp_path / "saved.json") == read_pins(FIXTURE)


def without(*path):
    document = part = json.loads(TEXT)
    for step in path[:-1]:
        part = part[step]
    del part[path[-1]]
    return json.dumps(document)


FAULTS = {
    "it has format 2, and this worldbake reads format 1": TEXT.replace('"format": 1', '"format": 2'),
    "line 3 has a merge conflict": TEXT.replace('  "places"', '<<<<<<< HEAD\n  "places"', 1),
    "is not a pins file, which is JSON": TEXT[:5000],
    "is not a pins file, which begins": "[1, 2]",
    "top is there twice": TEXT.replace('"east": {', '"top": {', 1),
    "places.east.plan.clearing.radius: expected a number": TEXT.replace('"radius": 12.0', '"radius": NaN', 1),
    "places.east.at is needed": without("places", "east", "at"),
    "roads.climb needs places.top, which is not pinned": without("places", "top"),
    "roads.climb has a route that leaves": without("roads", "climb", "ways", 0, "points", 3),
    "places.port is a village, whose plan": without("places", "port", "plan", "village"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_damaged_file_is_refused_by_name(tmp_path, message):
    (tmp_path / "bay.json").write_text(FAULTS[message])
    with pytest.raises(InputError, match=f"^pins: bay.json: .*{message}"):
        read_pins(tmp_path / "bay.json")
