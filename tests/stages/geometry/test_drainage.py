import numpy as np
import pytest
from scipy import ndimage

from pipeline.stages.geometry.drainage import drain


def filled(height, outlet):
    """The level to which each sample floods, by relaxation."""
    level = np.where(outlet, height, np.inf)
    while True:
        lower = np.where(outlet, height, np.maximum(height, ndimage.minimum_filter(level, 3, mode="nearest")))
        if np.array_equal(lower, level):
            return level
        level = lower


def test_a_pit_overflows_by_its_lowest_pass():
    height = np.array([[9, 9, 9, 9, 9], [9, 4, 6, 7, 9], [9, 2, 1, 5, 0], [9, 4, 6, 7, 9], [9, 9, 9, 9, 9]])
    flow = drain(height)
    assert flow.receiver[[12, 13, 14]].tolist() == [13, 14, 14]
    assert flow.count[14] == 10
    assert flow.spill[flow.basin[12]] == 5


@pytest.mark.parametrize("seed", range(24))
def test_all_water_leaves_by_the_lowest_way(seed):
    rng = np.random.default_rng(seed)
    height = ndimage.gaussian_filter(rng.normal(0, 9, rng.integers(2, 40, 2)), seed % 3).astype(np.float32)
    height = height.round() if seed % 2 else height  # terraces, as in a file of whole metres
    sea = -2.0 if seed % 4 < 2 else -np.inf
    height[rng.random(height.shape) < 0.02 * (seed % 5 == 0)] = np.nan
    outlet = np.ones(height.shape, bool)
    outlet[1:-1, 1:-1] = ~(height > sea)[1:-1, 1:-1]
    height_or_void, own = np.nan_to_num(height, nan=-np.inf), np.arange(height.size)

    flow = drain(height, sea)
    assert np.array_equal(flow.receiver == own, outlet.ravel())
    assert (
        np.abs(np.subtract(np.unravel_index(flow.receiver, height.shape), np.unravel_index(own, height.shape))).max()
        <= 1
    )
    assert sorted(flow.order) == own.tolist()
    turn = np.argsort(flow.order)
    assert (turn <= turn[flow.receiver]).all()
    gathered = np.bincount(flow.receiver[~outlet.ravel()], flow.count[~outlet.ravel()], height.size)
    assert np.array_equal(flow.count, gathered + 1)

    highest = height_or_void.ravel().copy()
    for at in flow.order[::-1]:
        highest[at] = max(highest[at], highest[flow.receiver[at]])
    level = filled(height_or_void, outlet).ravel()
    assert np.array_equal(highest, level)
    assert np.array_equal(np.maximum(flow.spill[flow.basin], height_or_void.ravel()), level)
