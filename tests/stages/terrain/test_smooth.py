import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.gaussian import Blur, blur
from pipeline.stages.terrain.smooth import smooth, smooth_block, smooth_blocks


def smoothed(terrain, sigma):
    return smooth(terrain, {each.key: smooth_block(item=each.value) for each in smooth_blocks(terrain, sigma=sigma)})


def crags(rows, cols):
    """Hard ground to blur: 300 m of noise in every cell, high up, with a 1,000 m cliff."""
    height = np.random.default_rng(rows).uniform(3000, 3300, (rows, cols)).astype(np.float32)
    height[rows // 3 :, cols // 2 :] -= 1000
    return height


def exact(values, sigma):
    return gaussian_filter(values.astype(np.float64), sigma, mode="nearest", truncate=7)


@pytest.mark.parametrize("sigma", [0.1, 0.33, 1, 3.3, 3.4, 10, 40, 300])
@pytest.mark.parametrize("shape", [(2, 2), (3, 150), (301, 211)])
def test_the_blur_is_within_a_centimetre_of_the_exact_gaussian(shape, sigma):
    height = crags(*shape)
    assert np.abs(blur(height, sigma) - exact(height, sigma)).max() < 0.01


@pytest.mark.parametrize("sigma", [0.5, 2, 10])
def test_voids_stay_void_and_count_for_nothing(sigma):
    height = crags(300, 120)
    height[50:140, 30:70] = height[-1, -1] = np.nan
    solid = ~np.isnan(height)
    blurred = blur(height, sigma)
    assert (np.isnan(blurred) == ~solid).all()
    expected = exact(np.nan_to_num(height), sigma)[solid] / exact(solid, sigma)[solid]
    assert np.abs(blurred[solid] - expected).max() < 0.01


@pytest.mark.parametrize("sigma", [0.3, 1.7, 4, 10])
def test_a_single_void_is_noticed_wherever_it_lies(sigma):
    for row, col in [*np.random.default_rng(0).integers(0, 97, (20, 2)), (96, 96), (0, 96)]:
        height = np.full((97, 97), 5, np.float32)
        height[row, col] = np.nan
        np.testing.assert_allclose(blur(height, sigma), height, atol=1e-4)


@pytest.mark.parametrize("cell", [0.5, 1.0, 4.0])
def test_the_width_is_in_metres_whatever_the_cell(cell):
    metres = np.arange(0, 200 + cell, cell)
    wall = np.tile(metres == 100, (3, 1)).astype(np.float32)
    terrain = Heightfield(wall, cell)
    spread = smoothed(terrain, 10.0).height[1]
    assert np.sqrt(spread @ (metres - 100) ** 2) == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("sigma", [0.1, 0.5, 3.3, 3.4, 7, 40])
def test_any_window_is_blurred_exactly_as_the_whole_is(sigma):
    height, rng = crags(300, 260), np.random.default_rng(1)
    height[20:30, 200:230] = np.nan
    whole = blur(height, sigma)
    for _ in range(12):
        window = tuple(slice(*sorted(rng.choice(side + 1, 2, replace=False))) for side in height.shape)
        part = Blur(height.shape, sigma, *window)
        np.testing.assert_array_equal(part(height[part.reads]), whole[window])


def test_a_map_smoothed_in_blocks_equals_one_smoothed_whole():
    terrain = Heightfield(crags(40, 4200), 2.0, origin=(-100.0, 30.0))
    assert len(smooth_blocks(terrain, sigma=20.0)) == 3
    np.testing.assert_array_equal(smoothed(terrain, 20.0).height, blur(terrain.height, 10.0))
