"""Of a large map, a deck's planners and checks hold only what is near. Here every map counts as large."""

import numpy as np
import pytest

from pipeline import Tiled, arguments
from pipeline.stages.checks.clearance import gaps_under
from pipeline.stages.geometry import ground
from pipeline.stages.places.seeds.ends import way_start
from pipeline.stages.roads.deck.start import default_start
from pipeline.stages.roads.search import guide
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.request import Pose
from tests.stages.roads.way.making import deck_over, hills, least_clearance, resampled, search_config, terrain_of


def planned(terrain):
    line = find_way(terrain, Pose((930, 960)), Pose((1120, 1090)), search_config())
    points = np.insert(line.points, 1, deck_over(terrain, line), axis=1)
    ahead = np.diff(points, axis=0) / 2
    gaps = gaps_under(terrain, points[:-1] + ahead, np.cross(ahead, [0, 1, 0]), ahead)
    return points, gaps[..., 0], default_start(terrain, None, arguments(way_start)["ends"].yard)


@pytest.mark.slow
def test_a_way_across_tiles_is_the_same_and_no_array_is_read_whole(monkeypatch):
    masks = {"river": lambda x, z: abs(x - 1050) < 5, "keep_out": lambda x, z: np.hypot(x - 1000, z - 1010) < 20}
    whole = terrain_of(hills(3, 8), size=1600, sea_level=-100.0, **masks)
    expected = planned(whole)
    arrays = {
        name: Tiled.lazy(whole.shape, values.dtype, lambda *window, values=values: values[window])
        for name, values in vars(whole).items()
        if isinstance(values, np.ndarray)
    }
    monkeypatch.setattr(ground, "MOST_READ_WHOLE", 0)
    for found, wanted in zip(planned(whole.replaced(**arrays)), expected, strict=True):
        assert found == pytest.approx(wanted, abs=1e-5)
    assert not any(each.is_read for each in arrays.values())


def test_a_search_over_too_many_samples_probes_fewer_and_keeps_to_the_masks(monkeypatch):
    terrain = terrain_of(hills(3, 8), cell=1.0, keep_out=lambda x, z: np.hypot(x - 260, z - 250) < 30)
    monkeypatch.setattr(ground, "MOST_READ_WHOLE", 0)
    monkeypatch.setattr(guide, "MOST_HELD", 150**2)
    line = find_way(terrain, Pose((200, 200)), Pose((320, 300)), search_config())
    assert 30 < np.hypot(*(resampled(line)[0] - (260, 250)).T).min() < 60
    assert least_clearance(terrain, line, deck_over(terrain, line, max_height=12)) > 0
