"""Whole builds on a small hill."""

import copy
import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline import BuildError, InputError, arguments
from pipeline.stages.checks.decks import deck_findings
from pipeline.stages.checks.stage import check_rules
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.road import DECK, Road, Span
from pipeline.stages.model.scene import Area, Part, Scene
from tests.worlds import heightfield


@pytest.fixture(scope="module")
def hill(tmp_path_factory):
    z, x = np.mgrid[:120, :100] * 4.0
    path = tmp_path_factory.mktemp("deck") / "hill.csv"
    np.savetxt(path, 5 + 30 * np.exp(-((x - 200) ** 2 + (z - 80) ** 2) / 60**2) + 0.01 * x, "%.3f", ",")
    ends = ["start=[200,84]", "town.at=[200,260]"]
    return ["terrain=file", f"terrain.path={path}", "terrain.cell=4", *ends, "targets=[markers,boxes]"]


@pytest.fixture
def recheck(bake, hill):
    """What the checks read, as copies to damage, and a function that checks it again."""
    world = bake(*hill)
    ground = heightfield(world, "ground")
    own = SimpleNamespace(
        height=ground.height.copy(), level=world.read("level", Level), scene=copy.deepcopy(world.read("scene", Scene))
    )

    def check(*overrides):
        keys = arguments(deck_findings, *hill, *overrides)
        return check_rules(
            {"decks": deck_findings(Heightfield(own.height, ground.cell), own.level, own.scene, **keys)},
            Pins(),
            draft=False,
        )

    return own, check


def read(world, name):
    return json.loads((world.out / name).read_text(encoding="utf-8"))


@pytest.mark.slow
def test_markers_json_has_its_documented_form(bake, hill):
    world = bake(*hill, "town.name=東京")
    markers = read(world, "markers.json")
    assert (markers["format"], markers["town"]) == (1, {"name": "東京", "at": [200, 260]})
    way = markers["way"]
    assert way.keys() == {"width", "points", "landings", "street"}
    assert way["points"][0][::2] == [200, 84]
    assert way["points"][way["street"]][::2] == [200, 260]
    assert len(markers["buildings"]) == 9
    assert markers["buildings"][0].keys() >= {"id", "form", "sign", "yaw", "at", "size", "door"}
    assert markers["places"][0].keys() >= {"name", "center", "size", "yaw"}


def test_boxes_json_holds_every_box(bake, hill):
    world = bake(*hill)
    document, boxes = read(world, "boxes.json"), world["emit_boxes"]
    assert document["format"] == 1
    assert len(document["boxes"]) == world.figures["boxes"]
    for name in ("center", "size", "rotation"):
        assert np.abs([box[name] for box in document["boxes"]] - boxes[name].values).max() < 1e-5
    for name in ("tag", "part", "material"):
        assert [box[name] for box in document["boxes"]] == boxes[name].values.tolist()


def test_every_build_reports_its_margins(bake, hill):
    rules = bake(*hill)["check_rules"].attrs["rules"]
    assert {(rule["on"], rule["rule"]) for rule in rules} >= {("way", "height"), ("aprons", "lip"), ("town", "floor")}
    assert min(rule["margin"] for rule in rules) >= 0


def test_a_raised_sill_is_caught(recheck):
    own, check = recheck
    boxes, building = own.scene.layer("town")[0].boxes, own.scene.sections["buildings"][3]
    floors = np.flatnonzero((boxes["owner"].values == building["id"]) & (boxes["tag"].values == "floor"))
    boxes["center"].values[floors[boxes["size"].values[floors, 0].argmax()], 1] += 0.1
    with pytest.raises(BuildError, match=r'"lip" \(aprons.*town.at'):
        check()


def test_a_steep_apron_is_caught(recheck):
    with pytest.raises(BuildError, match=r'"ramp" \(aprons'):
        recheck[1]("rules.max_ramp=0.001")


def test_a_floor_in_the_ground_is_caught(recheck):
    own, check = recheck
    x, y, z = own.scene.sections["buildings"][0]["at"]
    own.height[round(z / 4), round(x / 4)] = y - 0.1
    with pytest.raises(BuildError, match=r'"floor" .* 0.1 m over the ground'):
        check()


def test_ground_through_an_apron_is_caught(recheck):
    own, check = recheck
    building = own.scene.sections["buildings"][0]
    x, y, z = np.add(building["door"], building["apron"]) / 2
    own.height[round(z / 4), round(x / 4)] = y + 1.0
    with pytest.raises(BuildError, match=r'"apron" .* through an apron'):
        check()


def test_a_building_in_the_mouth_is_caught_unless_the_town_is_there(recheck):
    own, check = recheck
    mouth = Area("ridge_mouth", own.scene.sections["buildings"][0]["at"], (2, 20, 2), 0.3, {"unbuilt": True})
    own.scene = Scene((*own.scene.parts, Part("Mouth", "marks", areas=(mouth,))))
    with pytest.raises(BuildError, match='"mouth"'):
        check()
    mouth.metadata["unbuilt"] = False
    assert "mouth" not in {rule["rule"] for rule in check().rules}


def test_a_spur_is_held_to_the_same_rules(recheck):
    own, check = recheck
    points = own.level.roads[-1].points[4] + np.outer([0, 30], [1, 0, 0])
    spur = Road("spur", DECK, 4.0, "fork", "city", points, (Span("bridge", 0, 1),))
    own.level = replace(own.level, roads=(*own.level.roads, spur))
    with pytest.raises(BuildError, match=r'"gap" \(spur'):
        check()


def test_a_deck_too_narrow_for_the_character_is_refused(bake, hill):
    with pytest.raises(InputError, match=r"deck.width=4 .*character"):
        bake(*hill, "town.buildings=[]", "character.radius=1.8")


def test_a_world_that_breaks_a_rule_is_not_written(bake, hill, tmp_path, monkeypatch):
    (tmp_path / "roadblock.py").write_text(
        "from pipeline import stage\n"
        "from pipeline.stages.deck.boxes import make_boxes\n"
        "@stage(joins='extra_boxes')\n"
        "def roadblock(relax_heights):\n"
        "    return make_boxes(relax_heights['points'][5], [1, 2, 1], tag='wall', material='concrete')\n"
    )
    monkeypatch.chdir(tmp_path)
    out = bake(*hill).out
    good = (out / "boxes.json").read_bytes()
    with pytest.raises(BuildError, match='"wall across"'):
        bake(*hill, f"out={out}", "plugins=[roadblock]")
    assert (out / "boxes.json").read_bytes() == good


def test_the_lamps_plugin_adds_boxes_and_markers_at_its_spacing(bake, hill, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[3])
    plain, lit = bake(*hill), bake(*hill, "plugins=[examples.lamps]", "lamps.spacing=8")
    lamps = np.array([m["at"] for m in read(lit, "markers.json")["markers"] if m["name"].startswith("lamp_")])
    assert len(read(lit, "boxes.json")["boxes"]) == plain.figures["boxes"] + 2 * len(lamps)
    assert np.median(np.linalg.norm(np.diff(lamps[:, ::2], axis=0), axis=1)) == pytest.approx(np.hypot(8, 3.7), abs=0.1)
    assert (lamps[:, 1] > ground_at(heightfield(lit), lamps[:, 0], lamps[:, 2]) + 2).all()
