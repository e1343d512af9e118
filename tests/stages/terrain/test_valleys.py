import numpy as np
import pytest
from scipy import ndimage

from pipeline import arguments
from pipeline.stages.terrain.valleys import valleys
from tests.worlds import markers_of


def generated(*overrides):
    return valleys(**arguments(valleys, "terrain=valleys", *overrides))


@pytest.mark.parametrize("seed", [0, 7])
def test_it_is_an_island_with_many_summits_and_a_plain(seed):
    terrain = generated(f"seed={seed}", "terrain.peak=150", "terrain.size=3072")
    height, slope = terrain.height, np.hypot(*np.gradient(terrain.height, terrain.cell))
    assert terrain.extent.tolist() == [3072, 3072]
    assert height.max() == pytest.approx(150, abs=2)
    assert max(edge.max() for edge in (height[0], height[-1], height[:, 0], height[:, -1])) < 0
    assert ((height == ndimage.maximum_filter(height, 25)) & (height > 40)).sum() >= 6
    assert (slope[height > 0] < 0.12).mean() > 0.1


@pytest.mark.slow
def test_it_follows_from_its_seed():
    assert np.array_equal(generated("seed=1").height, generated("seed=1").height)
    assert np.abs(generated("seed=1").height - generated("seed=2").height).mean() > 5


@pytest.mark.slow
def test_the_showcase_has_villages_three_classes_of_road_and_bridged_rivers(bake):
    markers = markers_of(bake("targets=[markers]", config_name="showcase"))
    assert len(markers["buildings"]) == 100
    assert len(markers["rivers"]) == 3
    assert {"road", "track", "path"} <= {road["class"] for road in markers["roads"]}
    assert sum(span["kind"] == "bridge" for road in markers["roads"] for span in road["spans"]) >= 2
