"""Each rule of a level fails on a small network that breaks it, and on no other."""

import numpy as np
import pytest

from pipeline import arguments
from pipeline.stages.checks.level import road_findings
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Area, Part, Path, Scene

FLAT = Heightfield(np.full((301, 301), 10.0), 1.0)
Z, X = np.mgrid[:301, :301]


def road(name, start, end, *corners, spans=(), kind="road"):
    """Straight between corners of (x, z), at height 10, or of (x, y, z)."""
    corners = [np.array(each if len(each) == 3 else (each[0], 10, each[1]), float) for each in corners]
    pieces = [np.linspace(a, b, int(np.linalg.norm(b - a) / 2) + 1)[1:] for a, b in zip(corners, corners[1:])]  # noqa: B905, RUF007
    points = np.vstack([corners[0], *pieces])
    spans = [{"kind": span, "first": 0, "last": len(points) - 1} for span in spans]
    return Path(name, points, 6.0, {"class": kind, "from": start, "to": end, "place": None, "spans": spans})


def found(*roads, terrain=FLAT, ground=FLAT, overrides=(), parts=(), places="ab", nodes=None):
    ends = {each.metadata[end]: each.points[i] for each in roads for end, i in (("from", 0), ("to", -1))} | (
        nodes or {}
    )
    areas = tuple(
        Area(name, at, (1, 1, 1), 0, {"kind": "spot", "at": at}) for name, at in ends.items() if name in places
    )
    junctions = [{"id": name, "at": at} for name, at in ends.items() if name not in places]
    scene = Scene((Part("All", "roads", paths=roads, areas=areas, sections={"junctions": junctions}), *parts))
    return road_findings(terrain, ground, scene, **arguments(road_findings, *overrides))


def broken(*roads, **options):
    return {each.rule.name: each.worst for each in found(*roads, **options).findings if each.broken}


MAIN = road("main", "a", "b", (20, 100), (280, 100))


def test_a_sound_junction_breaks_nothing():
    arms = [
        road(name, "j", name, (150, 100), end) for name, end in (("a", (20, 100)), ("b", (280, 100)), ("c", (200, 200)))
    ]
    assert broken(*arms, places="abc") == {}


def test_grade():
    slope = Heightfield(0.11 * X, 1.0)
    steep = road("main", "a", "b", (20, 2.2, 100), (280, 30.8, 100))
    assert broken(steep, terrain=slope, ground=slope) == {"grade": pytest.approx(0.11)}


@pytest.mark.parametrize(("radius", "expected"), [(12.1, {}), (11.5, {"radius": pytest.approx(11.5)})])
def test_radius(radius, expected):
    turn = np.linspace(0, 2, 15)
    arc = np.stack([100 + radius * np.cos(turn), 10 + 0 * turn, 100 + radius * np.sin(turn)], axis=1)
    assert broken(Path("main", arc, 6.0, MAIN.metadata)) == expected


@pytest.mark.slow
def test_cut_and_fill_are_measured_on_the_terrain_and_a_bridge_is_no_fill():
    assert broken(MAIN, terrain=Heightfield(FLAT.height + 9, 1.0)) == {"cut": 9}
    low = Heightfield(FLAT.height - 7, 1.0)
    assert broken(MAIN, terrain=low) == {"fill": 7}
    bridge = road("main", "a", "b", (20, 100), (280, 100), spans=["bridge"])
    assert broken(bridge, terrain=low, ground=low) == {}
    assert found(bridge, terrain=low, ground=low).figures["bridged_percent"] == 100


def test_ground_through_the_edge_of_the_road():
    bump = Heightfield(FLAT.height + 0.1 * ((X == 150) & (Z == 103)), 1.0)
    assert broken(MAIN, ground=bump) == {"ground through": pytest.approx(0.1, abs=1e-4)}


def test_a_road_off_the_ground():
    hollow = Heightfield(FLAT.height - 0.4 * (abs(X - 150) < 13), 1.0)
    assert broken(MAIN, ground=hollow) == {"on the ground": pytest.approx(10, abs=0.5)}


def test_water_voids_and_keep_out():
    flooded = Heightfield(FLAT.height, 1.0, sea_level=10.5)
    assert broken(MAIN, terrain=flooded, ground=flooded) == {"under water": 0.5}
    assert broken(MAIN, ground=Heightfield(np.where(X == 150, np.nan, FLAT.height), 1.0)).keys() == {"over ground"}
    assert broken(MAIN, overrides=["route.keep_out=[{center:[150,110],radius:8}]"]).keys() == {"keep out"}
    assert broken(MAIN, terrain=Heightfield(FLAT.height, 1.0, keep_out=X == 150)).keys() == {"keep out"}


def test_an_acute_fork():
    assert broken(MAIN, road("fork", "a", "c", (20, 100), (220, 200)))["fork"] == pytest.approx(26.57, abs=0.01)


def test_roads_cross_only_on_a_bridge():
    assert broken(MAIN, road("over", "c", "d", (150, 20), (150, 200))).keys() == {"crossing"}
    assert broken(MAIN, road("over", "c", "d", (150, 15, 20), (150, 15, 200), spans=["bridge"])) == {}


def test_roads_side_by_side():
    assert broken(MAIN, road("twin", "c", "d", (100, 108), (200, 108))).keys() == {"side by side"}
    assert broken(MAIN, road("twin", "c", "d", (100, 110), (200, 110))) == {}


def test_a_place_left_apart_and_an_end_off_its_node():
    assert broken(MAIN, places="abc", nodes={"c": np.array([50.0, 10, 200])}) == {"connected": 2}
    assert broken(MAIN, nodes={"b": np.array([280, 10.2, 100])}) == {"joined": pytest.approx(0.2)}


def test_a_road_through_another_place():
    other = Part("Sites/c", "places", outline=np.array([[140, 90], [160, 90], [160, 110], [140, 110]]))
    assert broken(MAIN, parts=[other]) == {"other places": pytest.approx(19, abs=1)}


def test_a_steep_junction():
    slope = Heightfield(10 + 0.09 * (X - 150), 1.0)
    ends = {"a": (50, 1, 100), "b": (250, 19, 100), "c": (150, 10, 200)}
    arms = [road(name, "j", name, (150, 100), end) for name, end in ends.items()]
    assert broken(*arms, terrain=slope, ground=slope)["level junction"] == pytest.approx(0.09)
