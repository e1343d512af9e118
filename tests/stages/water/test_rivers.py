import numpy as np
import pytest
import shapely

from pipeline import BuildError, InputError, arguments
from pipeline.stages.checks.roads import radii
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import dry_at, water_at, water_distance, water_level_at, wet_samples
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.island.noise import fractal
from pipeline.stages.water.masks import with_masks
from pipeline.stages.water.stage import wetness
from tests.stages.water.lands import dug, forked, land, valley, with_rivers


def assert_sound(watered):
    """Each river is smooth, falls, lies in a bed, and is held by its banks."""
    ground = dug(watered)
    for river in watered.rivers:
        line, (x, y, z) = Polyline(river.points), river.points.T
        assert np.diff(y).max() <= 0
        assert np.nanmax(ground_at(ground, x, z) - y) < -0.1
        assert (radii(line.plan) > river.widths[1:-1] / 2).all()
        assert shapely.is_simple(shapely.LineString(line.plan))
        assert water_at(ground, x, z).all()
        for side in (-1, 1):
            edge = line.plan + side * (river.widths / 2 + 0.8)[:, None] * line.tangents[:, ::-1] * [-1, 1]
            hanging = (ground_at(ground, *edge.T) < y - 0.1) & (water_distance(ground, *edge.T, 3) > 0)
            assert not (hanging & ~water_at(ground, *edge.T)).any()
    return ground


def test_with_no_rivers_asked_for_the_terrain_is_handed_on_unread():
    terrain = land(valley)
    assert np.shares_memory(with_rivers(terrain).height, terrain.height)
    assert with_rivers(terrain).rivers == ()


@pytest.mark.parametrize(("sea", "mouth", "end"), [(0.0, "sea", 550), (None, "edge", 600)])
def test_a_river_follows_its_valley_and_widens(sea, mouth, end):
    terrain = land(valley, sea_level=sea)
    watered = with_rivers(terrain, "rivers.count=1")
    (river,) = watered.rivers
    assert river.mouth == mouth
    assert river.points[-1, 0] == pytest.approx(end, abs=7)
    assert np.abs(river.points[20:, 2] - 300).max() < 12
    assert np.diff(river.widths).min() >= 0
    assert river.widths[-1] > 1.8 * river.widths[0]
    assert np.array_equal(watered.height, terrain.height)
    ground = assert_sound(watered)
    assert np.abs(np.argwhere(ground.moved[:, 100:])[:, 0] - 300).max() < 22
    assert sea is None or river.points[-1, 1] == sea


def test_a_tributary_ends_in_its_trunk_at_its_level():
    watered = with_rivers(land(forked, sea_level=0.0), "rivers.count=2")
    trunk, tributary = watered.rivers
    line = Polyline(trunk.points)
    assert tributary.mouth == trunk.id
    assert line.at(line.station_of(tributary.points[-1, ::2])) == pytest.approx(tributary.points[-1], abs=0.02)
    assert_sound(watered)
    alone = with_rivers(land(forked, sea_level=0.0), "rivers.count=1").rivers[0]
    assert np.array_equal(alone.points, trunk.points)


@pytest.mark.parametrize("seed", range(4))
def test_rivers_are_sound_on_rough_ground(seed):
    height = 25 * fractal(np.random.default_rng(seed), 65, 4, 0.55) + np.linspace(25, 0, 65)
    terrain = Heightfield(height.round() if seed % 2 else height, 7.0, sea_level=0.0 if seed < 2 else None)
    watered = with_rivers(terrain, "rivers.count=4")
    assert len(watered.rivers) == 4
    assert "land" not in {river.mouth for river in watered.rivers}
    assert_sound(watered)


def test_more_rivers_than_there_are_streams_is_refused():
    with pytest.raises(BuildError, match=r"rivers.count=200, but the terrain has only \d+ streams"):
        with_rivers(land(valley, cell=30.0), "rivers.count=200")


def test_a_course_passes_its_points_and_runs_on_to_the_sea():
    points = [[60, 200], [200, 260], [300, 310]]
    watered = with_rivers(land(valley, sea_level=0.0), f"rivers.courses={{leat:{{points:{points},width:[3,7]}}}}")
    (river,) = watered.rivers
    assert (river.id, river.mouth) == ("leat", "sea")
    assert shapely.distance(shapely.LineString(river.points[:, ::2]), shapely.points(points)).max() < 3
    assert river.widths[[0, -1]] == pytest.approx([3, 7], abs=0.3)
    assert_sound(watered)


@pytest.mark.parametrize(
    ("points", "error", "says"),
    [
        ("[[500,300],[20,300]]", BuildError, "runs uphill"),
        ("[[590,300],[20,300]]", InputError, "rises in the sea"),
        ("[[20,300],[700,300]]", InputError, r"\[700,300\] is in a void or off the map"),
        ("[[20,300],[20,300]]", InputError, "two or more different"),
        ("[[20,300],[200,300],[150,340],[120,270],[560,290]]", BuildError, "crosses itself"),
    ],
)
def test_an_impossible_course_is_refused_by_name(points, error, says):
    with pytest.raises(error, match=f"rivers.courses.leat.*{says}"):
        with_rivers(land(valley, sea_level=0.0), f"rivers.courses={{leat:{{points:{points}}}}}")


def dammed(depth):
    return lambda x, z: valley(x, z) - depth * np.exp(-((x - 300) ** 2 + (z - 300) ** 2) / 50**2)


def test_a_large_hollow_is_kept_as_a_lake_that_the_river_runs_through():
    assert not with_rivers(land(dammed(8)), "rivers.count=1").lakes
    assert with_rivers(land(dammed(8)), "rivers.lake_area=1e5").notes
    watered = with_rivers(land(dammed(8)), "rivers.count=1", "rivers.lake_area=2000")
    (lake,), (river,) = watered.lakes, watered.rivers
    sill = dammed(8)(np.arange(300, 500), 300).max()
    assert sill - 0.7 < lake.level < sill
    assert water_level_at(watered, 300, 300) == lake.level
    assert water_at(watered, 300, 325)
    assert not dry_at(watered, 300, 325)
    assert set(river.points[np.abs(river.points[:, 0] - 300) < 30, 1]) == {lake.level}
    shore = shapely.get_coordinates(shapely.LinearRing(lake.outline).segmentize(1))
    assert ground_at(watered, *shore.T).min() > lake.level
    assert with_masks(watered).keep_out[50, 50]
    assert_sound(watered)


def test_a_river_leaves_a_lake_behind_a_sill_too_high_to_cut():
    assert len(with_rivers(land(dammed(25)), "rivers.count=1").lakes) == 1


@pytest.mark.parametrize("cell", [2.0, 10.0])
def test_a_mask_becomes_rivers_that_run_downhill(cell):
    def marked(x, z):
        return (np.abs(z - 300) <= 6) & (x > 50) | (np.abs(x - 400) <= 4) & (z > 100) & (z < 300)

    watered = with_rivers(land(forked, cell, river=marked))
    (longer, shorter), (x, z) = watered.rivers, np.array([[100, 400, 580], [300, 150, 300]])
    assert (longer.mouth, shorter.mouth) == ("edge", longer.id)
    assert np.isfinite(water_level_at(watered, x, z)).all()
    assert np.median(longer.widths) == pytest.approx(14, abs=2)
    assert (ground_at(dug(watered), x, z) < water_level_at(watered, x, z) - 0.3).all()
    assert np.array_equal(with_masks(watered).river, watered.river)
    assert (ground_at(with_masks(watered), x, z) < water_level_at(watered, x, z) - 0.3).all()


def test_a_river_narrower_than_a_cell_is_water_to_every_planner():
    watered = with_rivers(land(valley, cell=30.0), "rivers.courses={leat:{points:[[30,314],[600,314]],width:4}}")
    z = np.array([314, 315.9, 317.5, 322])
    assert water_at(watered, 300, z).tolist() == [True, True, True, False]
    assert water_at(watered.around((290, 300), (310, 330)), 300, z).tolist() == [True, True, True, False]
    assert water_at(ground := dug(watered), 300, z).tolist() == [True, True, False, False]
    assert water_distance(ground, 300, np.array([314, 326, 400]), 30) == pytest.approx([0, 10, 30], abs=1)
    assert with_masks(watered).river[10:12, 1:].all()


def test_the_wet_samples_are_those_that_stand_in_water():
    watered = with_rivers(land(dammed(8), sea_level=-1.0), "rivers.count=1", "rivers.lake_area=2000")
    for terrain in (watered, dug(watered).around((103, 205), (530, 420))):
        along = terrain.coordinates()
        wet = water_at(terrain, along["x"], along["z"][:, None])
        assert wet.any()
        assert np.array_equal(wet_samples(terrain), wet)


def test_all_water_is_drawn_facing_up_at_its_level():
    watered = with_rivers(land(dammed(8), sea_level=-1.0), "rivers.count=1", "rivers.lake_area=2000")
    sea, lake, river = water_meshes(watered).values()
    for mesh in (sea, lake, river):
        a, b, c = mesh.positions[mesh.triangles].swapaxes(0, 1)
        assert (np.cross(b - a, c - a)[:, 1] > 0).all()
        assert mesh.material == "water"
    assert set(lake.positions[:, 1]) == {watered.lakes[0].level}
    assert np.array_equal(river.positions[::2, 1], watered.rivers[0].points[:, 1])


def test_a_valley_floor_is_wetter_than_its_sides():
    found = wetness(land(valley), **arguments(wetness))
    floor, foot, top = ground_at(found, 500, np.array([300, 240, 20]))
    assert 1 >= floor > foot > top >= 0


@pytest.mark.parametrize(
    "height", [lambda x, z: 0 * x + 5, lambda x, z: np.where(x > 450 + z / 9, np.nan, valley(x, z))]
)
def test_rivers_leave_level_ground_and_end_at_a_void(height):
    watered = with_rivers(land(height), "rivers.count=1")
    assert watered.rivers[0].mouth == "edge"
    assert np.isfinite(watered.rivers[0].points).all()
    assert_sound(watered)


def test_a_mask_with_only_specks_has_no_rivers():
    for marked in (lambda x, z: x < 0, lambda x, z: (x % 60 == 0) & (z % 60 == 0)):
        assert with_rivers(land(valley, river=marked)).rivers == ()


def test_a_river_bends_round_the_spurs_of_a_winding_gorge():
    terrain = land(lambda x, z: 0.05 * (600 - x) + np.abs(z - 300 - np.abs(x % 240 - 120)), cell=20.0)
    watered = with_rivers(terrain, "rivers.count=1")
    x, y, z = watered.rivers[0].points.T
    assert (base_at(terrain, x, z) - y).max() < 9
    assert_sound(watered)
