import numpy as np
import pytest

from pipeline import BuildError, InputError
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.config import Slopes
from pipeline.stages.ground.sea import with_sea_bed
from pipeline.stages.ground.tiles import blank_ground, finish, tile_of
from pipeline.stages.model.earthwork import Bed, Pad
from pipeline.stages.model.heightfield import Heightfield
from tests.stages.ground.sketches import CLASSES, KEYS, Dug, config, hill, road, square, surface, zigzag

FLAT = hill(lambda x, z: 10)


def across(dug, x, zs):
    return ground_at(dug.ground, x, np.array(zs, float))


def inside(outline, count=40):
    (x0, z0), (x1, z1) = outline.min(axis=0), outline.max(axis=0)
    return np.meshgrid(np.linspace(x0, x1, count), np.linspace(z0, z1, count))


def test_where_nothing_is_dug_the_ground_is_the_terrain_and_no_tile_is_made():
    terrain = hill(lambda x, z: np.sin(x / 9) * z / 10)
    dug = Dug(terrain)
    assert not dug.items
    assert dug.ground.cell == 4
    np.testing.assert_array_equal(dug.ground.height, terrain.height)
    assert not dug.ground.moved.any()


def test_away_from_the_works_the_ground_is_the_smooth_base_and_moved_is_the_difference():
    terrain = hill(lambda x, z: 10 + 3 * np.sin(x / 9) * np.cos(z / 11))
    ground = Dug(terrain, [road("a", [[20, 12, 30], [90, 12, 30]])]).ground
    base = base_at(terrain, *np.meshgrid(*ground.coordinates().values()))
    assert (ground.cell, ground.shape) == (1, (201, 201))
    np.testing.assert_allclose(ground.height - ground.moved, base, atol=1e-5)
    assert ground.moved[20:40].any()
    assert not ground.moved[60:].any()


@pytest.mark.parametrize(("y", "slope"), [(15, -0.67), (5, 1.0)])
def test_a_level_road_on_level_ground_has_the_set_slopes_and_their_volume(y, slope):
    dug = Dug(FLAT, [road("a", [[20, y, 100], [180, y, 100]])])
    bed, near, far, beyond = across(dug, 100, [100, 106, 108, 120])
    assert bed == pytest.approx(y - KEYS["sink"])
    assert (far - near) / 2 == pytest.approx(slope, abs=1e-3)
    assert beyond == 10
    tall, top = abs(bed - 10), 6 + 2 * KEYS["shoulder"] + KEYS["rounding"]
    assert abs(dug.ground.moved[:, 100].sum()) == pytest.approx(tall * (top + tall / abs(slope)), rel=0.01)
    moved = dug.ground.moved.sum(dtype=float)
    assert dug.ground.figures == {"earth_cut_m3": round(max(-moved, 0)), "earth_fill_m3": round(max(moved, 0))}


def test_a_cut_too_gentle_to_meet_the_hill_is_steepened_and_leaves_no_step():
    dug = Dug(hill(lambda x, z: 1.2 * z), [road("a", [[20, 120, 100], [180, 120, 100]])])
    assert not dug.ground.moved[130:].any()
    assert np.diff(dug.ground.height[104:140, 100]).max() < 1.7


@pytest.mark.parametrize("cell", [0.5, 1, 2])
@pytest.mark.parametrize("seed", range(6))
def test_no_ground_comes_through_a_road_and_only_walled_stretches_stand_over_it(seed, cell):
    rng = np.random.default_rng(seed)
    kind, turn, leg = list(CLASSES)[seed % 4], rng.uniform(0, 2 * np.pi), rng.uniform(10, 40)
    way = zigzag(kind, (90, 90), 100, leg=leg, turn=turn)
    # The hill rises with the road, and is bumpy besides.
    plane = np.linalg.lstsq(np.insert(way.points[:, ::2], 2, 1, axis=1), way.points[:, 1])[0]
    terrain = hill(lambda x, z: plane[0] * x + plane[1] * z + plane[2] + np.sin(x / 5 + seed) * np.cos(z / 7), 180)
    dug = Dug(terrain, [way], keys={"cell": cell})
    over = dug.over(surface(way))
    assert over.min() > -0.02

    line, (path,) = Polyline(way.points), dug.scene().roads
    stations, floating = line.even_stations(0.2), over.max(axis=1) > 0.3
    for span in path.metadata["spans"]:
        floating &= (stations < line.stations[span["first"]]) | (stations > line.stations[span["last"]])
    assert floating.mean() < 0.005


@pytest.mark.parametrize("cell", [0.7, 1, 3])
def test_tiles_of_any_size_give_the_same_ground(cell):
    z, x = np.mgrid[0:201:4, 0:201:4]
    height = np.maximum(0.3 * (z - 30) + np.sin(x / 9), 0)
    terrain = Heightfield(height, 4.0, sea_level=0.0, river=np.abs(x - 150) < 6)
    roads = [zigzag("track", (50, 70), 12), road("b", [[110, 14, 60], [190, 14, 60]], bridges=[(28, 52)])]
    pads = Pad("a", square(100, 120, 25), 30), Pad("b", square(40, 65, 4), 10, walled=True)
    dug = Dug(terrain, roads, pads, keys={"cell": cell})
    blank, side = blank_ground(terrain, cell, dug.ground.shape), int(47 / cell)
    parts = [slice(first, min(first + side, blank.shape[0])) for first in range(0, blank.shape[0], side)]
    tiles = [tile_of(terrain, blank, (rows, cols), dug.works, 10) for rows in parts for cols in parts]
    patched = blank.patched(finish(tile, config(Slopes), 10) for tile in tiles)
    for name in ("height", "moved", "paved", "river"):
        np.testing.assert_array_equal(getattr(patched, name), getattr(dug.ground, name))


def test_only_the_tiles_that_works_reach_are_made():
    dug = Dug(hill(lambda x, z: 0, 1100, 1.0), pads=(Pad("a", square(600, 500, 10), 2),))
    assert [item.key for item in dug.items] == [(0, 1), (1, 1)]


def test_nothing_is_filled_in_a_river_or_under_a_bridge():
    _, x = np.mgrid[0:201:4, 0:201:4]
    terrain = FLAT.replaced(river=np.abs(x - 40) < 3)
    roads = [
        road("beside", [[47, 15, 20], [47, 15, 80]]),
        road("over", [[80, 15, 150], [180, 15, 150]], bridges=[(40, 60)]),
    ]
    ground = Dug(terrain, roads).ground
    assert ground.river[50, 40]
    assert not ground.moved[ground.river].any()
    assert not ground.moved[147:154, 121:140].any()
    assert ground.moved[150, [110, 150]] == pytest.approx(5, abs=0.1)


def test_a_hump_is_cut_from_under_a_bridge():
    way = road("a", [[20, 12, 100], [180, 12, 100]], bridges=[(40, 120)])
    assert Dug(hill(lambda x, z: 14 - np.abs(x - 100) / 4), [way]).over(surface(way)).min() > 0


@pytest.mark.parametrize("kind", [{}, {"walled": True}, {"cut_only": True}, {"walled": True, "cut_only": True}])
@pytest.mark.parametrize("level", [7.0, 13.0])
def test_a_pad_beside_a_street_and_the_street_both_keep_their_levels(kind, level):
    outline, street = square(90.3, 103.2, 9), road("a", [[20, 10, 100], [180, 10, 100]], "lane", place="town")
    dug = Dug(FLAT, [street], (Pad("house", outline, level, **kind),))
    floor = ground_at(dug.ground, *inside(outline))
    assert floor.max() <= level + 1e-5
    assert floor[20, 20] == pytest.approx(min(level, 10) if "cut_only" in kind else level, abs=0.06)
    over = dug.over(surface(street))
    assert over.min() > 0
    assert over[:, over.shape[1] // 2].max() < 0.1


def test_a_walled_pad_has_no_slopes_and_is_never_buried_even_by_a_bed():
    outline = square(90, 90, 20)
    alone = Dug(FLAT, pads=(Pad("a", outline, 13, walled=True),)).ground
    assert np.count_nonzero(alone.moved) == 21 * 21
    crossed = Dug(FLAT, [road("a", [[20, 15, 100], [180, 15, 100]])], (Pad("a", outline, 13, walled=True),)).ground
    assert ground_at(crossed, *inside(outline)).max() <= 13


def test_a_bed_crosses_a_plain_pad_and_a_small_pad_stands_on_a_large_one():
    pads = Pad("dais", square(70, 70, 6), 12), Pad("yard", square(60, 60, 60), 11)
    dug = Dug(FLAT, pads=pads, beds=(Bed("dyke", np.array([[50, 13, 100], [130, 13, 100]]), 4),))
    assert across(dug, 73, [64, 73, 90, 100]) == pytest.approx([11, 12, 11, 13])


def test_a_bed_that_only_cuts_wins_over_a_pads_fill_and_adds_nothing():
    trench = Bed("a", np.array([[20, 11, 100], [180, 11, 100]]), 4, cut_only=True)
    dug = Dug(FLAT, pads=(Pad("b", square(90, 103, 20), 15),), beds=(trench,))
    assert across(dug, 100, [98, 100, 102]).max() <= 11
    assert across(dug, 40, [100]) == 10


def test_a_void_stays_a_void_beside_a_road():
    height = FLAT.height.copy()
    height[27:30, 20:30] = np.nan
    ground = Dug(Heightfield(height, 4.0), [road("a", [[20, 14, 100], [180, 14, 100]])]).ground
    assert np.isnan(ground.height[112, 100])
    assert np.isfinite(ground.height[:104]).all()
    assert np.isfinite(ground.moved).all()


def test_a_sea_at_exactly_sea_level_gets_a_bed_that_shelves_and_the_land_is_left_be():
    terrain = hill(lambda x, z: np.maximum(x - 100, 0) / 4, sea_level=0.0)
    ground = Dug(terrain).ground
    np.testing.assert_array_equal(ground.height[:, 26:], terrain.height[:, 26:])
    assert ground.height[9, [25, 24, 23, 0]] == pytest.approx([-0.6, -1.4, -2.2, -10])
    assert not ground.moved.any()
    assert not Dug(hill(lambda x, z: (x + 2 * z - 100) / 4, sea_level=0.0)).items


def test_the_sea_is_shallow_at_every_corner_of_a_cell_that_has_land():
    assert with_sea_bed(np.pad([[1.0]], 3), 60, 0, 10)[2, 1:4] == pytest.approx([-10, -0.6, -0.6])


def test_a_map_too_large_for_the_cell_is_refused_with_a_cell_that_fits():
    wide, pads = hill(lambda x, z: 0, 20_000, 1000.0), (Pad("a", square(9, 9, 9), 1),)
    with pytest.raises(InputError, match=r"ground\.cell=1 .* terrain\.crop.* ground\.cell to 2\.4 "):
        Dug(wide, pads=pads)
    with pytest.raises(InputError, match=r"ground\.cell=100 is larger"):
        Dug(hill(lambda x, z: 0, 40), keys={"cell": 100})


@pytest.mark.parametrize(
    "works",
    [
        {"pads": (Pad("bad", square(0, 0, 9)[[0, 2, 1, 3]], 1),)},
        {"pads": (Pad("bad", square(0, 0, 9)[:2], 1),)},
        {"pads": (Pad("bad", square(0, 0, 9), np.nan),)},
        {"beds": (Bed("bad", np.zeros((2, 3)), 1),)},
        {"beds": (Bed("bad", np.eye(3), 0),)},
    ],
)
def test_unsound_earthworks_are_refused_by_stage_and_id(works):
    with pytest.raises(BuildError, match=r"Stage sketch joins earthworks.*'bad'"):
        Dug(FLAT, **works)
