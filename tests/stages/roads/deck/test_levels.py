"""Decks in a user's level, among streets, cities and roads in the ground."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from pipeline import BuildError, InputError, arguments
from pipeline.stages.checks.decks import deck_findings
from pipeline.stages.city import jsonl
from pipeline.stages.deck.runs import runs_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.road import DECK, Road, Span
from pipeline.stages.model.scene import Scene

PLACES = (
    "places={top:{at:[300,90]},mill:{kind:street,at:[300,400],buildings:3},metro:{kind:city,at:[90,400],size:20},"
    "west:{at:[60,230]},east:{at:[520,230]},knoll:{at:[450,120]}}"
)
ROADS = (
    "roads={way:{from:top,to:mill,class:deck},spur:{from:metro,to:way,class:deck},"
    "main:{from:west,to:east,class:road},ramp:{from:knoll,to:main,class:deck}}"
)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    z, x = np.mgrid[0:561:8, 0:601:8]
    path = tmp_path_factory.mktemp("decks") / "hill.npy"
    np.save(path, (10 + 0.01 * x + 30 * np.exp(-((x - 300) ** 2 + (z - 80) ** 2) / 70**2)).astype("f4"))
    return "terrain=file", f"terrain.path={path}", "terrain.cell=8", PLACES, ROADS, "targets=[markers,city]"


@pytest.fixture(scope="module")
def world(bake, keys):
    return bake(*keys)


def serving(world, name):
    return [road for road in world.read("level", Level).roads if name in road.serves]


@pytest.mark.slow
def test_a_deck_joins_places_a_road_and_another_deck(world):
    def nodes(name):
        return {node for road in serving(world, name) for node in (road.start, road.end)}

    assert {"top", "mill"} <= nodes("way")
    assert len(nodes("spur") & nodes("way")) == len(nodes("ramp") & nodes("main")) == 1
    assert {road.road_class for name in ("way", "spur", "ramp") for road in serving(world, name)} == {DECK}
    assert {part.id for part in world.read("scene", Scene).layer("deck")} == {
        f"Decks/{name}" for name in ("way", "spur", "ramp", "mill_street")
    }


@pytest.mark.slow
def test_it_passes_over_a_road_and_stands_no_pier_on_it(world):
    way = Polyline(next(run for run in runs_of(serving(world, "way"))).points)
    lines = [Polyline(road.points) for road in serving(world, "main")]
    crossings = [(line, shapely.LineString(way.plan) & shapely.LineString(line.plan)) for line in lines]
    ((main, at),) = ((line, point.coords[0]) for line, point in crossings if point)
    assert way.at(way.station_of(at))[1] - main.at(main.station_of(at))[1] > 4
    boxes = next(part.boxes for part in world.read("scene", Scene).parts if part.id == "Decks/way")
    piers = shapely.MultiPoint(boxes["center"].values[boxes["material"].values == "pier", ::2])
    assert 3.5 < shapely.LineString(main.plan).distance(piers) < 20


@pytest.mark.slow
def test_every_deck_and_street_is_held_to_the_rules(world, keys):
    checked = {(rule["on"], rule["rule"]) for rule in world["check_rules"].attrs["rules"]}
    assert checked >= {(name, "clearance") for name in ("way", "spur", "ramp", "mill_street")}
    assert checked >= {("aprons of mill", "lip"), ("town of mill", "floor"), ("ramp", "threshold")}
    ground, level, scene = (world.read(*each) for each in (("ground", Heightfield), ("level", Level), ("scene", Scene)))
    for rise, rule in ((0.5, "clearance"), (-0.3, "threshold")):
        moved = Heightfield(ground.height + rise, ground.cell)
        found = deck_findings(moved, level, scene, **arguments(deck_findings, *keys)).findings
        assert any(each.broken and each.rule.name == rule and "roads.ramp.via" in each.sentence() for each in found)


@pytest.mark.slow
def test_a_citys_plan_is_written_with_its_place_in_the_world(world):
    (entry,) = json.loads((world.out / "markers.json").read_text(encoding="utf-8"))["cities"]
    cells, tile = jsonl.read(world.out / "cities/metro.jsonl")
    assert (entry["place"], entry["size"], entry["tile"]) == ("metro", list(cells.shape), tile)
    assert entry["origin"][::2] == [60, 370]


@pytest.mark.slow
def test_a_deck_passes_its_via_points_and_the_grade_reruns_no_road_in_the_ground(bake, keys, world):
    changed = bake(*keys, "roads.ramp.via=[[520,140]]", "grade=0.2")
    (ramp,) = serving(changed, "ramp")
    assert shapely.LineString(ramp.points[:, ::2]).distance(shapely.Point(520, 140)) < 1.5
    assert np.abs(Polyline(ramp.points).grades).max() <= 0.272
    assert "link[main]" not in {stage["name"] for stage in changed.stages if stage["status"] == "ran"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("override", "kind", "message"),
    [
        ("roads.spur.class=track", InputError, r"roads\.way is a deck, which only a deck can join"),
        ("roads.way.seed=3", InputError, r"roads\.way\.seed"),
        ("route.max_height=2", BuildError, r"roads\.way: no deck joins its ends"),
    ],
)
def test_a_deck_that_cannot_be_laid_is_refused_by_its_key(bake, keys, override, kind, message):
    with pytest.raises(kind, match=message):
        bake(*keys, override, "route.effort=0.1")


def test_a_deck_that_is_cut_at_a_junction_is_still_one_run():
    points = np.c_[np.arange(12.0), np.zeros((12, 2))]
    whole = Road("way", DECK, 4, "a", "b", points, (Span("bridge", 1, 10),), landings=((5, 8),), no_climb=9)
    first, second = replace(whole.part(0, 4), end="fork"), replace(whole.part(4, 11), id="rest", start="fork")
    (run,) = runs_of([second, first])
    assert (run.name, run.landings.tolist(), run.no_climb) == ("way", [[4, 7]], 8)
    assert np.vstack([run.before, run.points, run.after]).tolist() == points.tolist()
    assert (len(run.before), len(run.after)) == (1, 1)
    assert (whole.reversed().spans, whole.reversed().landings) == ((Span("bridge", 1, 10),), ((3, 6),))
