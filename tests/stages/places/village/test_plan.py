import itertools
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from pipeline import BuildError, InputError
from pipeline.stages.checks.roads import radii
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import water_at
from pipeline.stages.ground.sea import with_sea_bed
from pipeline.stages.model.heightfield import Heightfield
from tests.stages.places.village.villages import GROUNDS, X, Z, keys, lay, lines, records, village

every_setting = pytest.mark.parametrize("setting", GROUNDS)


def shapes(laid):
    return np.array([shapely.Polygon(each.footprint) for each in laid.buildings])


@pytest.mark.slow
@every_setting
def test_a_village_finds_its_setting_and_has_as_many_buildings_as_asked(setting):
    laid = village(setting)
    assert laid.parts[0].metadata["setting"] == setting
    assert len({each.id for each in laid.buildings}) == 24
    assert {"hall", "tower", "inn", "house"} <= {each.form for each in laid.buildings}
    assert len({round(area, 3) for area in shapely.area(shapes(laid))}) >= 22
    assert len(laid.parts[0].meshes) <= 8


@every_setting
def test_streets_keep_the_limits_of_every_class_that_they_may_take(setting):
    laid, terrain, classes = village(setting), GROUNDS[setting], keys()["classes"]
    for street in laid.streets:
        arriving = {name for gate in laid.footing.gates if street.id in gate.streets for name in gate.classes}
        line, (x, y, z) = Polyline(street.points), street.points.T
        for kind in (classes[name] for name in arriving - {"path"} | {"lane"}):
            assert abs(line.grades).max() <= kind.max_grade
            assert radii(line.plan).min() >= kind.radius
            for ground in (base_at(terrain, x, z), ground_at(terrain, x, z)):
                assert (ground - y).max() <= kind.max_cut and (y - ground).max() <= kind.max_fill


@every_setting
def test_streets_meet_level_and_squarely_and_all_lead_to_the_square(setting):
    laid = village(setting)
    nodes, arms = {"v": laid.footing.at} | {each.id: each.at for each in laid.junctions}, {}
    for street in laid.streets:
        for node, points in ((street.start, street.points), (street.end, street.points[::-1])):
            assert points[0].tolist() == list(nodes[node])
            arms.setdefault(node, []).append(points[:4] - points[0])
    for leaving in (each for each in arms.values() if len(each) > 1):
        assert all(abs(arm[:3, 1]).max() < 0.01 for arm in leaving)
        for a, b in itertools.combinations((complex(*arm[-1, ::2]) for arm in leaving), 2):
            assert abs(np.angle(a / b, deg=True)) > 50
    network = shapely.union_all([shapely.LineString(street.points[:, ::2]).buffer(0.1) for street in laid.streets])
    assert network.geom_type == "Polygon" and len(arms["v"]) >= 2


@every_setting
def test_gates_lead_out_in_several_directions_and_two_take_a_road(setting):
    laid = village(setting)
    outline, gates = shapely.Polygon(laid.footing.outline), laid.footing.gates
    streets = {street.id: street for street in laid.streets}
    assert 2 <= len(gates) <= 4 and sum("road" in gate.classes for gate in gates) >= 2
    assert outline.contains(shapely.union_all(shapes(laid)))
    for gate in gates:
        ahead = gate.lead[0, ::2] + np.outer(np.arange(1, 20), gate.outward)
        assert outline.exterior.distance(shapely.Point(gate.lead[0, ::2])) < 0.5
        assert not shapely.contains_xy(outline, *ahead.T).any() and not water_at(GROUNDS[setting], *ahead.T).any()
        assert np.ptp(gate.lead[:, 1]) == 0
        assert abs(gate.lead[0, 1] - ground_at(GROUNDS[setting], *gate.lead[0, ::2])) < 1.5
        assert (streets[gate.streets[0]].end, streets[gate.streets[-1]].start) == (gate.node, "v")


@pytest.mark.slow
def test_houses_share_walls_at_the_middle_and_stand_apart_at_the_edge():
    laid = lay(GROUNDS["plain"], 60)
    footprints = shapes(laid)[np.argsort(shapely.distance(shapes(laid), shapely.Point(laid.footing.at[::2])))]
    joined = shapely.dwithin(footprints[:, None], footprints, 0.05).sum(axis=1) > 1
    assert joined[:20].mean() > 0.7 and joined[-20:].mean() < 0.4
    assert len(laid.streets) > len(laid.junctions), "no loop"


def test_a_hill_village_is_terraced_along_its_contours():
    laid = village("hill")
    runs = np.concatenate([abs(np.diff(street.points[:, ::2], axis=0)) for street in laid.streets]).sum(axis=0)
    assert runs[1] > 2 * runs[0]
    assert len({pad.level for pad in laid.earthworks.pads if pad.id == "v_terrace"}) > 8


def test_a_harbour_has_a_jetty_over_water_and_no_house_in_it():
    laid, terrain = village("harbour"), GROUNDS["harbour"]
    (jetty,) = laid.parts[0].paths
    assert water_at(terrain, *jetty.points[-1, ::2]) and 0.7 <= jetty.points[-1, 1] <= 2
    assert not water_at(terrain, *np.concatenate([each.footprint for each in laid.buildings]).T).any()


@pytest.mark.slow
def test_no_house_stands_where_a_flat_sea_is_given_its_bed():
    rows, cols = np.mgrid[:11, :11]
    terrain = Heightfield(1.0 * (rows + cols <= 10), 60, sea_level=0)
    bedded = terrain.replaced(height=with_sea_bed(terrain.height, 60, 0, 10))
    corners = np.concatenate([each.footprint for each in lay(terrain, 40).buildings])
    assert base_at(bedded, *corners.T).min() > 0


@pytest.mark.slow
def test_a_village_keeps_off_keep_out_areas_voids_and_cliffs():
    barred = shapely.box(318, 250, 345, 350)
    height = np.where((abs(X - 270) < 12) & (abs(Z - 270) < 12), np.nan, 20 + 30.0 * (Z > 335))
    laid = lay(Heightfield(height, 5), keep_out=barred)
    roads = [shapely.LineString(street.points[:, ::2]).buffer(street.width / 2) for street in laid.streets]
    for bad in (barred, shapely.box(258, 258, 282, 282), shapely.box(0, 335, 600, 340)):
        assert not shapely.intersects(bad, [*shapes(laid), *roads]).any()


def test_a_village_keeps_off_a_ditch_and_a_strip_that_are_thinner_than_its_survey():
    strip, ditch = shapely.box(280.3, 0, 280.9, 600), shapely.LineString([(315, 0), (315, 600)])
    laid = lay(Heightfield(np.where(abs(X - 315) < 1, -0.1, 1.0), 5, sea_level=0), 12, keep_out=strip)
    assert not shapely.intersects(strip.union(ditch), shapes(laid)).any()


def test_the_fewest_and_the_most_buildings():
    assert len(lay(GROUNDS["plain"], 3).buildings) == 3
    with pytest.raises(InputError, match=r"places\.v\.buildings: a village has from 3 to 300, got 301"):
        lay(GROUNDS["plain"], 301)


@pytest.mark.slow
def test_a_town_of_300():
    assert len(lay(GROUNDS["plain"], 300, room=280.0).buildings) == 300


@pytest.mark.slow
def test_a_refusal_offers_a_number_that_does_fit():
    with pytest.raises(BuildError, match=r"places\.v\.buildings: 80 were asked for, and \d+ fit") as refusal:
        lay(GROUNDS["plain"], 80, room=42.0)
    offered = int(re.search(r"buildings=(\d+)", str(refusal.value))[1])
    assert len(lay(GROUNDS["plain"], offered, room=42.0).buildings) == offered > 3
    assert len(lay(GROUNDS["plain"], 80, room=42.0, or_fewer=True).buildings) == offered


def test_a_village_whose_point_is_on_a_narrow_spit_stands_at_its_root():
    laid = lay(Heightfield(np.where((Z < 240) | (abs(X - 300) < 8) & (Z < 320), 2.0, -2.0), 5, sea_level=0), 10)
    assert len(laid.buildings) == 10 and 50 < 300 - laid.footing.at[2] < 120


def test_a_site_on_a_cliff_is_refused():
    with pytest.raises(BuildError, match=r"none fit .* Move places\.v\.at"):
        lay(Heightfield(1.2 * X, 5))


@pytest.mark.slow
def test_signs_colours_and_far_ground_move_nothing_and_a_seed_moves_much():
    plain, terrain = village("plain"), GROUNDS["plain"]
    far_changed = Heightfield(terrain.height + 40 * (X > 560), 5)
    signed = lay(far_changed, signs=["The Moot", "Anchor"], palette={"roofs": ["#0000ff"]})
    assert [(each.form, each.sign) for each in signed.buildings if each.sign] == [
        ("hall", "The Moot"),
        ("inn", "Anchor"),
    ]
    bare = [replace(each, sign="", sign_at=None, sign_size=None) for each in signed.buildings]
    assert records(bare) == records(plain.buildings) and lines(signed) == lines(plain)
    (tiles,) = (mesh for mesh in signed.parts[0].meshes if mesh.material == "tiles")
    assert tiles.colours[:, :2].max() == 0
    assert lines(lay(terrain, seed=2)).keys().isdisjoint(list(lines(plain))[1:])


def test_main_streets_leave_room_for_a_class_of_the_users_own():
    avenue = "road_classes.avenue={width:9,max_grade:0.06,radius:25,max_cut:5,max_fill:5,carries:cars}"
    usual, wide = (
        lay(GROUNDS["plain"], 6, overrides=(avenue, f"village.main=[{name}]")) for name in ("road", "avenue")
    )
    assert not any("avenue" in gate.classes for gate in usual.footing.gates)
    assert {"avenue", "road", "lane"} <= set(wide.footing.gates[0].classes)
    streets = [
        shapely.LineString(each.points[:, ::2]) for each in wide.streets if each.id in wide.footing.gates[0].streets
    ]
    assert shapely.distance(shapely.union_all(streets), shapes(wide)).min() > 4.5 + 1


def test_forms_come_in_the_numbers_asked_for():
    built = Counter(each.form for each in lay(GROUNDS["plain"], 14, forms={"tower": 3, "hall": 0, "barn": 4}).buildings)
    assert (built["tower"], built["hall"], built["barn"], built.total()) == (3, 0, 4, 14)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"forms": {"towr": 1}}, r"places\.v\.forms\.towr: .* Did you mean tower"),
        ({"forms": {"hall": 30}}, r"places\.v\.forms asks for 30 buildings"),
        ({"forms": {"house": 5}}, r"places\.v\.forms counts 5 buildings"),
        ({"signs": ["a"] * 25}, r"places\.v\.signs asks for 25 buildings"),
        ({"palette": {"walls": ["reddish"]}}, r"places\.v\.palette\.walls: .* got reddish"),
    ],
)
def test_bad_keys_are_refused_by_name(options, says):
    with pytest.raises(InputError, match=says):
        lay(GROUNDS["plain"], **options)
