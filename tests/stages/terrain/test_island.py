from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from pipeline import arguments
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.terrain.island.stage import island
from pipeline.store.codec import to_dataset


@cache
def grown(*overrides):
    return island(**arguments(island, *overrides))


@pytest.fixture(scope="module", params=[0, 1, 7, 2**40])
def terrain(request):
    return grown(f"seed={request.param}")


def under(terrain, center, heading, across, along):
    """The ground on a grid of points, (along, across), laid on a heading."""
    (x, z), (dx, dz) = center, heading
    return ground_at(terrain, x + dx * along[:, None] + dz * across, z + dz * along[:, None] - dx * across)


def profiles(terrain, center, radii):
    """The ground on a ray every 5 degrees from north toward east, (ray, radius)."""
    bearing = np.radians(np.arange(0, 360, 5))[:, None]
    return ground_at(terrain, center[0] + radii * np.sin(bearing), center[1] - radii * np.cos(bearing))


def test_a_seed_gives_the_same_island_every_time_and_another_seed_another_coast():
    assert to_dataset(island(**arguments(island, "seed=0"))).identical(to_dataset(grown("seed=0")))
    assert ((grown("seed=0").height > 0) != (grown("seed=1").height > 0)).mean() > 0.02


def test_the_island_is_about_two_kilometres_across_with_sea_all_round(terrain):
    height = terrain.height
    assert height.dtype == np.float32
    assert np.isfinite(height).all()
    assert max(height[[0, -1]].max(), height[:, [0, -1]].max()) < terrain.sea_level
    for axis in (0, 1):
        assert 1600 < (height > 0).any(axis).sum() * terrain.cell < 2000


def test_the_cone_falls_300_m_in_about_400_m_by_steep_faces_and_one_gentle_one(terrain):
    ground = profiles(terrain, terrain.landmarks.summit, np.arange(88, 510))
    assert 280 < np.median(ground[:, 0] - ground[:, 400]) < 320
    steepest = np.degrees(np.arctan((ground[:, :-20] - ground[:, 20:]).max(axis=1) / 20))
    assert (steepest < 45).sum() >= 8
    assert ((steepest > 47) & (steepest < 65)).mean() > 0.55
    assert steepest.max() < 70


def test_the_cone_is_rough_from_one_metre_to_the_next(terrain):
    col, row = np.add(terrain.landmarks.summit, (0, -250)).astype(int)
    assert 0.1 < np.diff(terrain.height[row, col - 50 : col + 50], 2).std() < 0.8


def test_the_lake_lies_in_the_crater_with_its_whole_edge_buried(terrain):
    (lake,) = terrain.lakes
    ground = profiles(terrain, lake.center, np.array([0, lake.radius]))
    assert ground[:, 0].max() < lake.level - 3
    assert ground[:, 1].min() > lake.level
    assert np.hypot(*np.subtract(terrain.landmarks.yard.center, lake.center)) > lake.radius + 7


def test_the_yard_lies_just_over_the_rim_and_the_ground_falls_away_from_its_gate(terrain):
    marks = terrain.landmarks
    yard, heading = marks.yard, marks.start_heading
    across, deep = yard.size
    floor = under(terrain, marks.start, heading, np.linspace(-across / 2, across / 2, 41), np.linspace(-deep, 0, 29))
    assert yard.level == 315.7
    assert 0.1 < yard.level - floor.max() < 0.3
    assert yard.level - floor.min() < 1.2
    assert under(terrain, marks.start, heading, np.arange(-3, 4), np.array([10.0])).max() < yard.level - 4


def test_every_site_has_even_dry_ground_for_a_street_and_its_plots(terrain):
    sites = terrain.landmarks.sites
    assert list(sites) == ["A", "B", "C", "D"]
    for site in sites.values():
        ground = under(terrain, site.at, site.heading, np.arange(-18, 19), np.arange(170))
        assert ground.min() > 1
        assert np.abs(ground[6:] - ground[:-6]).max() / 6 < 0.12
        assert np.abs(ground[:, 6:] - ground[:, :-6]).max() / 6 < 0.12


def test_the_ridge_curls_round_site_a_and_opens_only_toward_the_volcano(terrain):
    marks = terrain.landmarks
    site = marks.sites["A"]
    middle = np.add(site.at, np.multiply(site.heading, 85))
    ground = profiles(terrain, middle, np.arange(260))
    walled = ground.max(axis=1) > ground[0, 0] + 12
    east, south = np.subtract(marks.summit, middle)
    off_volcano = np.abs((np.arange(0, 360, 5) - np.degrees(np.arctan2(east, -south)) + 180) % 360 - 180)
    assert walled[off_volcano > 65].all()
    assert not walled[off_volcano < 15].any()


def test_the_ground_kept_for_the_city_is_level_and_holds_the_default_city(terrain):
    kept = terrain.landmarks.city_ground
    side = np.arange(-kept.size[0] / 2, kept.size[0] / 2 + 1)
    assert min(kept.size) > 168 * 3
    assert np.abs(under(terrain, kept.center, (0, 1), side, side) - kept.level).max() < 0.05


def test_the_creek_runs_unbroken_to_the_sea_between_the_volcano_and_the_mouth(terrain):
    river, height, marks = terrain.river, terrain.height, terrain.landmarks
    parts, _ = ndimage.label(river, np.ones((3, 3)))
    rows, cols = np.nonzero(parts == np.bincount(parts[river]).argmax())
    assert len(rows) > 0.9 * river.sum()
    assert height[rows, cols].min() < 0.3
    col = int(marks.mouth.center[0])
    assert marks.mouth.center[1] < rows[cols == col].mean() < marks.summit[1] - 500


def test_the_seeds_figures_are_config():
    terrain = grown("terrain.cone.rim=250", "terrain.roughness=0")
    assert terrain.landmarks.yard.level == 250
    assert 245 < terrain.height.max() < 260
