from dataclasses import replace

import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.grid.kinds import LAND, ROCK, VOID, WATER
from pipeline.stages.grid.shape import areas, centroids
from pipeline.stages.model.water import Lake
from tests.stages.grid.grids import grid_of, terrain_of


def middles(grid):
    return centroids(grid["points"].values, grid["quads"].values).T


def test_noise_gives_patches_of_water_land_and_rock():
    grid = grid_of(rings=30)
    kind, neighbours = grid["kind"].values, grid["neighbours"].values
    assert np.bincount(kind) / len(kind) == pytest.approx([0.29, 0.57, 0.14], abs=0.07)
    assert (kind[neighbours] == kind[:, None])[neighbours >= 0].mean() > 0.8
    assert (grid["height"].values == np.array([0, 1, 5])[kind]).all()


def test_raising_the_water_only_floods_land():
    before, after = grid_of()["kind"].values, grid_of("grid.noise.water=0.1")["kind"].values
    changed = before != after
    assert set(zip(before[changed], after[changed], strict=True)) == {(LAND, WATER)}


def test_thresholds_in_the_wrong_order_are_refused():
    with pytest.raises(InputError, match=r"grid\.noise\.water"):
        grid_of("grid.noise.water=0.9")


def test_cell_and_at_set_the_size_and_the_place():
    grid = grid_of("grid.cell=10", "grid.at=[500,-300]")
    assert areas(grid["points"].values, grid["quads"].values).mean() == pytest.approx(100, rel=0.05)
    assert middles(grid).mean(axis=1) == pytest.approx([500, -300], abs=5)


def test_inhabitants_start_on_land_away_from_its_edge():
    grid = grid_of()
    spawns, kind = grid["spawns"].values, grid["kind"].values
    assert len(set(spawns)) == 5
    assert (kind[spawns] == LAND).all()
    assert (kind[grid["neighbours"].values[spawns]] == LAND).all()


def test_a_grid_without_land_says_that_it_has_no_inhabitants():
    grid = grid_of("grid.noise.water=9", "grid.noise.rock=9")
    assert grid.sizes["spawn"] == 0
    assert "0 of its 5" in grid.attrs["notes"][0]


def test_faces_take_the_terrains_heights_with_sea_below_and_rock_where_steep():
    def shore(x, z):
        return np.where(x < 130, (x - 80) * 0.1, 5 + (x - 130))

    grid = grid_of(terrain=terrain_of(shore, sea_level=0.0))
    (x, z), kind = middles(grid), grid["kind"].values
    assert grid["height"].values == pytest.approx(np.maximum(shore(x, z), 0), abs=1e-4)
    assert set(kind[x < 80]) == {WATER}
    assert set(kind[(x > 80) & (x < 128)]) == {LAND}
    assert set(kind[x > 132]) == {ROCK}


def test_lakes_and_rivers_are_water():
    terrain = terrain_of(lambda x, z: 0 * x, lakes=(Lake((100, 80), 15, 2.0),))
    terrain = replace(terrain, river=(terrain.height == 0) & (terrain.coordinates()["z"][:, None] > 140))
    grid = grid_of(terrain=terrain)
    x, z = middles(grid)
    lake = np.hypot(x - 100, z - 80) <= 15
    assert ((grid["kind"] == WATER) == (lake | (z > 141))).all()
    assert (grid["height"] == np.where(lake, 2, 0)).all()


def test_terraces_round_tops_up():
    grid = grid_of("grid.terrain.terrace=2", terrain=terrain_of(lambda x, z: z * 0.1))
    assert grid["height"].values == pytest.approx(np.ceil(middles(grid)[1] * 0.05) * 2)


def test_faces_off_the_terrain_are_void():
    grid = grid_of("grid.at=[0,100]", terrain=terrain_of(lambda x, z: x))
    off = middles(grid)[0] < 0
    assert (grid["kind"] == np.where(off, VOID, ROCK)).all()
    assert (np.isnan(grid["height"]) == off).all()


def test_a_grid_that_misses_the_terrain_is_refused():
    with pytest.raises(InputError, match=r"grid\.at"):
        grid_of("grid.at=[900,900]", terrain=terrain_of(lambda x, z: x))
