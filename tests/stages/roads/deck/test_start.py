import numpy as np
import pytest

from pipeline import BuildError, arguments
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.places.seeds.site import site
from pipeline.stages.roads.deck.start import default_start, lay_yard
from tests.stages.roads.way.making import hills, terrain_of


@pytest.fixture(scope="module")
def yard():
    return arguments(site)["ends"].yard


def peak(x, z, at, tall):
    return tall * np.exp(-((x - at[0]) ** 2 + (z - at[1]) ** 2) / 80**2)


def test_the_default_start_is_the_summit(yard):
    terrain = terrain_of(lambda x, z: peak(x, z, (150, 250), 50))
    assert default_start(terrain, None, yard) == pytest.approx((150, 250), abs=6)


def test_the_default_start_keeps_back_from_the_edge_and_from_voids(yard):
    x, z = default_start(terrain_of(lambda x, z: np.where(x > 300, np.nan, 0.2 * x + 0.1 * z)), None, yard)
    assert 200 < x <= 240
    assert 300 < z <= 340


def test_the_default_start_shares_a_landmass_with_the_town(yard):
    terrain = terrain_of(lambda x, z: peak(x, z, (90, 90), 60) + peak(x, z, (300, 300), 30) - 8, sea_level=0.0)
    assert default_start(terrain, (350, 350), yard)[0] > 200
    assert default_start(terrain, None, yard)[0] < 200


def test_a_drowned_terrain_has_no_start(yard):
    with pytest.raises(BuildError, match=r"terrain\.sea_level"):
        default_start(terrain_of(lambda x, z: -1.0, sea_level=0.0), None, yard)


def test_on_the_flat_the_gate_faces_the_town_and_on_a_face_it_looks_along_it(yard):
    assert lay_yard(terrain_of(lambda x, z: 0.0), (200, 200), (200, 0), yard)[0] == pytest.approx([0, -1])
    assert abs(lay_yard(terrain_of(lambda x, z: 1.2 * z), (200, 200), (200, 0), yard)[0][0]) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_the_yard_lies_behind_its_gate_and_over_the_ground(yard, seed):
    terrain = terrain_of(hills(seed))
    (dx, dz), laid = lay_yard(terrain, (201, 187), (0, 0), yard)
    wide, deep = laid.size
    assert laid.center == pytest.approx([201 - dx * deep / 2, 187 - dz * deep / 2])
    along, across = np.linspace(-deep, 0, 80)[:, None], np.linspace(-wide / 2, wide / 2, 80)
    assert ground_at(terrain, 201 + along * dx + across * dz, 187 + along * dz - across * dx).max() < laid.level
