import numpy as np
import pytest
import xarray as xr
import zarr
from PIL import Image

from tests.stages.terrain.read.samples import (
    HILL,
    heights,
    mosaic,
    notes,
    refusal,
    save_npy,
    save_raster,
    save_text,
    table,
)

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def holed(mark, where=np.s_[10:13, 20:24]):
    values = HILL.copy()
    values[where] = mark
    return values


@pytest.mark.parametrize(
    "mark", [np.nan, np.inf, -np.inf, -9999, -32767, -32768, -999, 32767, -3.4028235e38, 1.70141e38]
)
def test_an_undeclared_mark_is_filled_like_the_ground_round_it(tmp_path, mark):
    found = heights(save_npy(tmp_path, holed(mark)), cell=10)
    assert np.abs(found - HILL).max() < 2
    assert np.array_equal(found[20:], HILL[20:])


def test_a_void_may_be_declared_by_the_file_or_by_the_config(tmp_path):
    assert np.abs(heights(save_raster(tmp_path / "a.tif", holed(7), nodata=7)) - HILL).max() < 2
    assert np.abs(heights(save_npy(tmp_path, holed(-0.1)), cell=10, nodata=-0.1) - HILL).max() < 2
    assert "-9999 are taken as voids" in notes(save_raster(tmp_path / "b.tif", holed(-9999), nodata=7))


def test_a_mark_does_not_spoil_a_file_of_0_to_1(tmp_path):
    values = np.where(np.isnan(holed(np.nan)), -9999, HILL / 256)
    assert np.abs(heights(save_npy(tmp_path, values), cell=10, range=(0, 256)) - HILL).max() < 2


def test_a_real_depth_of_999_m_is_kept(tmp_path):
    sea_bed = HILL - HILL[5, 5] - 999
    assert np.array_equal(heights(save_npy(tmp_path, sea_bed), cell=10), sea_bed)


def test_a_transparent_part_of_a_picture_is_a_void(tmp_path):
    alpha = np.where(np.isnan(holed(np.nan, np.s_[:, :5])), 0, 255)
    Image.fromarray(np.dstack([HILL * (alpha > 0), alpha]).astype(np.uint8)).save(tmp_path / "a.png")
    assert np.array_equal(np.isnan(heights(tmp_path / "a.png", cell=1, range=(0, 255))), alpha == 0)


@pytest.mark.parametrize("where", [np.s_[10:25, 20:35], np.s_[:, -1], np.s_[:4, :4]])
def test_a_large_void_or_a_collar_is_out_of_bounds(tmp_path, where):
    found = heights(save_npy(tmp_path, holed(-9999, where)), cell=10)
    assert np.array_equal(found, holed(np.nan, where), equal_nan=True)


@pytest.mark.parametrize("seed", range(5))
def test_no_filled_sample_is_a_pit_or_a_spike(tmp_path, seed):
    chance = np.random.default_rng(seed)
    ground, void = HILL + chance.normal(0, 5, HILL.shape), chance.random(HILL.shape) < 0.2
    found = heights(save_npy(tmp_path, np.where(void, np.nan, ground)), cell=10, fill=1000)
    wide = np.pad(found, 1, constant_values=np.nan)
    neighbours = np.stack([wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]])
    assert ((np.nanmin(neighbours, 0) - 1e-3 <= found) & (found <= np.nanmax(neighbours, 0) + 1e-3))[void].all()


def test_resampling_leaves_no_slope_into_a_void(tmp_path):
    found = heights(save_npy(tmp_path, holed(-9999, np.s_[10:25, 20:35])), cell=(10, 13))
    assert np.isnan(found).any()
    assert np.nanmin(found) >= HILL.min()


def test_a_file_of_nothing_but_voids_is_refused(tmp_path):
    assert "no ground" in refusal(save_npy(tmp_path, np.full((9, 9), -9999.0)), cell=1)


BLOCK = np.s_[10:25, 20:35]
ESRI = "ncols 56\nnrows 40\nxllcorner 0\nyllcorner 0\ncellsize 10\n"
GRASS = "north: 400\nsouth: 0\neast: 560\nwest: 0\nrows: 40\ncols: 56\n"


@pytest.mark.parametrize("where", [BLOCK, np.s_[:12, :], np.s_[:, :3]])
@pytest.mark.parametrize(
    ("header", "mark"),
    [
        (GRASS, "*"),
        (GRASS + "null: -1\n", "-1"),
        (GRASS + "null: none\n", "none"),
        (ESRI + "NODATA_value null\n", "null"),
        (ESRI + "NODATA_value NA\n", "NA"),
        (ESRI + "NODATA_value -1,5\n", "-1,5"),
        (ESRI, "*"),
    ],
)
def test_a_text_grids_voids_are_voids_however_they_are_spelled(tmp_path, header, mark, where):
    ground = holed(np.nan, where) - HILL[30, 40]
    path = save_text(tmp_path / "a.asc", header + table(ground, " ").replace("nan", mark))
    ground[ground == (float(mark.replace(",", ".")) if mark[0] == "-" else np.nan)] = np.nan
    assert np.array_equal(heights(path, fill=0), ground, equal_nan=True)
    assert np.array_equal(heights(path, fill=0, crop=(100, 50, 300, 200)), ground[5:21, 10:31], equal_nan=True)


@pytest.mark.parametrize("where", [BLOCK, np.s_[:, :5], np.s_[7, 7]])
@pytest.mark.parametrize("kind", [np.float32, np.int16, np.uint16])
def test_a_walled_floor_at_0_in_a_survey_is_refused_until_it_is_explained(tmp_path, where, kind):
    path = save_raster(tmp_path / "a.tif", holed(0, where).astype(kind))
    assert "terrain.nodata=0" in refusal(path)
    assert np.array_equal(np.isnan(heights(path, nodata=0, fill=0)), holed(0, where) == 0)
    assert heights(path, nodata="none").min() == heights(path, sea_level=0).min() == 0


def test_a_deep_pit_at_0_is_refused_in_any_format_and_beside_a_true_sea(tmp_path):
    coast = np.maximum(HILL * 9 - 1300, 0)
    coast[15:17, 15:17] = 0
    assert "terrain.nodata=0" in refusal(save_npy(tmp_path, coast), cell=30, sea_level=0)


def test_a_shore_and_a_hand_drawn_mesa_are_no_pits(tmp_path):
    for ground in (np.maximum(HILL * 9 - 1300, 0), np.where(HILL > 180, 500, 0).astype(np.float32)):
        assert np.array_equal(heights(save_raster(tmp_path / "a.tif", ground)), ground)


@pytest.mark.parametrize("fill", [0, -1, np.nan])
def test_a_lost_chunk_is_no_pit(tmp_path, fill):
    zarr.create_array(tmp_path / "a.zarr", data=HILL, chunks=(14, 14), fill_value=fill)
    (tmp_path / "a.zarr/c/1/1").unlink()
    keys = {} if np.isnan(fill) else {"nodata": fill}
    assert np.array_equal(
        heights(tmp_path / "a.zarr", cell=10, **keys), holed(np.nan, np.s_[14:28, 14:28]), equal_nan=True
    )
    if keys:
        assert f"terrain.nodata={fill}" in refusal(tmp_path / "a.zarr", cell=10)


@pytest.mark.parametrize("version", [2, 3])
def test_a_packed_variable_is_unpacked_and_keeps_its_voids(tmp_path, version):
    dataset = xr.Dataset({"h": (("row", "col"), holed(np.nan, BLOCK))})
    packing = {"dtype": "int16", "scale_factor": 0.25, "add_offset": 50, "_FillValue": -7}
    dataset.to_zarr(tmp_path / "a.zarr", encoding={"h": packing}, zarr_format=version, consolidated=False)
    assert np.array_equal(heights(tmp_path / "a.zarr", cell=10), holed(np.nan, BLOCK), equal_nan=True)


def test_a_gap_in_a_mosaic_is_no_pit(tmp_path):
    save_raster(tmp_path / "tile.tif", HILL[:, :28])
    assert "terrain.nodata=0" in refusal(mosaic(tmp_path / "a.vrt", ["tile.tif"]))
