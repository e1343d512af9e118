import numpy as np
import pytest
import xarray as xr
from PIL import Image
from rasterio.transform import Affine

from pipeline.stages.geometry.ground import ground_at
from tests.stages.terrain.read.samples import HILL, heights, load, notes, refusal, save_npy, save_raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

ROW, COL = np.mgrid[:40, :56].astype(np.float32)
PLANE = 100 + 2 * ROW + 3 * COL


def extent(terrain):
    return tuple(terrain.extent)


@pytest.mark.parametrize(("down", "across"), [(-1, 1), (1, -1), (-1, -1)])
def test_a_raster_stored_backwards_is_turned_the_right_way_before_it_is_cropped(tmp_path, down, across):
    path = save_raster(
        tmp_path / "a.tif", HILL[::down, ::across], transform=Affine(10 * across, 0, 500_000, 0, -10 * down, 5_000_000)
    )
    assert np.array_equal(heights(path), HILL)
    assert np.array_equal(heights(path, crop=(100, 50, 300, 200)), HILL[5:21, 10:31])
    assert "turned" in notes(path)


def test_a_rotated_raster_is_resampled_north_up(tmp_path):
    quarter = save_raster(tmp_path / "a.tif", HILL.T, transform=Affine(0, 10, 500_000, -10, 0, 5_000_000))
    assert np.allclose(heights(quarter), HILL)
    turned = heights(save_raster(tmp_path / "b.tif", PLANE, transform=Affine(8, -6, 500_000, -6, -8, 5_000_000)))
    assert np.isnan(turned[0, 0])
    assert PLANE.min() <= np.nanmin(turned) < np.nanmax(turned) <= PLANE.max()


@pytest.mark.parametrize("crs", ["EPSG:4326", None])
def test_cells_in_degrees_become_square_metres(tmp_path, crs):
    path = save_raster(tmp_path / "a.tif", PLANE, crs=crs, transform=Affine(0.001, 0, 10, 0, -0.001, 60.02))
    terrain = load(path)
    assert terrain.cell == pytest.approx(55.8, abs=0.01)  # a degree at 60 north is 55,800 by 111,412 m
    assert ground_at(terrain, 55.8 * 20, 111.412 * 30) == pytest.approx(PLANE[30, 20], abs=0.01)


def test_web_mercator_is_shrunk_to_the_ground(tmp_path):
    at_60_north = Affine(10, 0, 0, 0, -10, 8_399_738)
    path = save_raster(tmp_path / "a.tif", HILL, crs="EPSG:3857", transform=at_60_north)
    assert load(path).cell == pytest.approx(5, rel=0.005)


def test_feet_become_metres(tmp_path):
    feet = {"crs": "EPSG:2227", "transform": Affine(10, 0, 6_000_000, 0, -10, 2_100_000)}
    unsaid = save_raster(tmp_path / "a.tif", HILL, **feet)
    assert load(unsaid).cell == pytest.approx(3.048006)
    assert np.allclose(heights(unsaid), HILL * 0.3048006)
    assert "terrain.height_unit" in notes(unsaid)
    assert np.array_equal(heights(unsaid, height_unit="m"), HILL)
    assert np.array_equal(heights(save_raster(tmp_path / "b.tif", HILL, settings={"units": ["metre"]}, **feet)), HILL)
    assert np.allclose(heights(save_raster(tmp_path / "c.tif", HILL, settings={"units": ["ft"]})), HILL * 0.3048)
    assert np.allclose(heights(save_raster(tmp_path / "d.tif", HILL, crs="EPSG:26910+6360")), HILL * 0.3048006)


def test_a_dataset_in_latitude_and_longitude_is_north_up_in_metres(tmp_path):
    axes = [("lon", np.arange(56) * 0.01), ("lat", np.arange(40) * 0.01 - 0.2)]
    xr.DataArray(PLANE[::-1].T, axes).to_dataset(name="dem").to_zarr(tmp_path / "a.zarr", consolidated=False)
    assert ground_at(load(tmp_path / "a.zarr"), 11_132, 22_115) == pytest.approx(PLANE[20, 10], abs=0.01)


@pytest.mark.parametrize("cell", [(10, 25), (7, 3)])
def test_oblong_cells_are_resampled_without_moving_the_ground(tmp_path, cell):
    terrain = load(save_npy(tmp_path, PLANE), cell=cell)
    assert terrain.cell == min(cell)
    assert extent(terrain) == pytest.approx((55 * cell[0], 39 * cell[1]), abs=min(cell))
    x, z = np.meshgrid(terrain.coordinates()["x"], terrain.coordinates()["z"])
    assert np.allclose(terrain.height, 100 + 2 * z / cell[1] + 3 * x / cell[0])


def test_resampling_does_not_ring_at_a_cliff(tmp_path):
    found = heights(save_npy(tmp_path, np.where(ROW > 20, 500.0, 100.0)), cell=(3, 10))
    assert (np.diff(found, axis=0) >= 0).all()


@pytest.mark.parametrize("crop", [(900, 0, 1000, 100), (300, 0, 100, 100), (-90, -90, -10, -10)])
def test_a_crop_that_misses_the_map_says_how_large_the_map_is(tmp_path, crop):
    assert "550 x 390 m" in refusal(save_npy(tmp_path, HILL), cell=10, crop=crop)


def test_tall_or_wide_alone_keeps_the_slopes_and_together_they_set_both(tmp_path):
    path, relief = save_npy(tmp_path, PLANE), np.ptp(PLANE)
    for keys, tall, wide in [
        ({"tall": relief * 2}, relief * 2, 1100),
        ({"wide": 275}, relief / 2, 275),
        ({"tall": 300, "wide": 2000}, 300, 2000),
    ]:
        terrain = load(path, cell=10, **keys)
        assert (np.ptp(terrain.height), extent(terrain)[0]) == pytest.approx((tall, wide))


def test_tall_is_measured_from_the_sea_and_keeps_the_shore(tmp_path):
    found = heights(save_npy(tmp_path, PLANE), cell=10, sea_level=150.5, tall=40)
    assert found.max() == pytest.approx(190.5)
    assert np.array_equal(found > 150.5, PLANE > 150.5)


def test_tall_and_wide_give_a_picture_its_scale(tmp_path):
    Image.fromarray((HILL * 100).astype(np.uint16)).save(tmp_path / "a.png")
    terrain = load(tmp_path / "a.png", tall=300, wide=1100)
    assert (terrain.height.min(), terrain.height.max(), terrain.cell) == pytest.approx((0, 300, 20), abs=1e-4)


@pytest.mark.parametrize("zoom", [1, 3])
def test_masks_cover_the_whole_file_and_are_cropped_with_it(tmp_path, zoom):
    marked = (COL >= 20) & (COL < 24) & (ROW < 12)
    Image.fromarray(marked.repeat(zoom, 0).repeat(zoom, 1)).save(tmp_path / "river.png")
    Image.fromarray(np.where(marked, 10, 240).astype(np.uint8)).convert("RGB").save(tmp_path / "out.png")
    masks = {"river_mask": tmp_path / "river.png", "keep_out_mask": tmp_path / "out.png"}
    terrain = load(save_npy(tmp_path, HILL), cell=10, crop=(100, 50, 300, 200), **masks)
    assert np.array_equal(terrain.river, marked[5:21, 10:31])
    assert np.array_equal(terrain.keep_out, ~marked[5:21, 10:31])


def test_a_mask_follows_resampled_cells(tmp_path):
    Image.fromarray(ROW >= 20).save(tmp_path / "river.png")
    terrain = load(save_npy(tmp_path, HILL), cell=(10, 30), river_mask=tmp_path / "river.png")
    assert np.array_equal(terrain.river[:, 0], terrain.coordinates()["z"] >= 19.5 * 30)


def test_a_placed_mask_is_laid_where_it_belongs(tmp_path):
    patch = save_raster(
        tmp_path / "b.tif", np.ones((4, 6), np.uint8), transform=Affine(10, 0, 500_300, 0, -10, 4_999_920)
    )
    terrain = load(save_raster(tmp_path / "a.tif", HILL), keep_out_mask=patch)
    assert np.array_equal(terrain.keep_out, (COL >= 30) & (COL < 36) & (ROW >= 8) & (ROW < 12))


def test_a_mask_of_other_proportions_is_refused(tmp_path):
    Image.new("L", (40, 56)).save(tmp_path / "river.png")
    assert "terrain.river_mask" in refusal(save_npy(tmp_path, HILL), cell=10, river_mask=tmp_path / "river.png")
