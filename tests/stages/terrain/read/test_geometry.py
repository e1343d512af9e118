import struct

import numpy as np
import pyproj
import pytest
import xarray as xr
from PIL import Image
from rasterio.transform import Affine

from pipeline.stages.geometry.ground import ground_at
from tests.stages.terrain.read.samples import (
    HILL,
    heights,
    load,
    notes,
    refusal,
    save_dataset,
    save_npy,
    save_raster,
    save_text,
    table,
)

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


def test_a_terragen_file_is_not_mirrored(tmp_path):
    header = b"TERRAGENTERRAIN SIZE" + struct.pack("<hxx4shxx4shxx", 39, b"XPTS", 56, b"YPTS", 40)
    header += struct.pack("<4sfff4shh", b"SCAL", 8, 8, 8, b"ALTW", 128, 0)
    (tmp_path / "a.ter").write_bytes(header + (HILL[::-1] * 64).astype("<i2").tobytes() + b"EOF ")
    assert np.array_equal(heights(tmp_path / "a.ter"), HILL)


EAST, NORTH = 1000 + 10.0 * np.arange(56), 9000 + 10.0 * np.arange(40)


@pytest.mark.parametrize(
    "arrays",
    [
        {"topo": HILL[::-1], "x": EAST, "y": NORTH},
        {"topo": HILL[:, ::-1], "easting": EAST[::-1], "northing": NORTH[::-1]},
        {"topo": HILL[::-1].T, "x": EAST, "y": NORTH},
        {"topo": HILL, "x": EAST, "z": NORTH},
        {"Z": HILL[::-1], **dict(zip("XY", np.meshgrid(EAST, NORTH), strict=True))},
        {"topo": HILL[::-1].T, **dict(zip("xy", np.meshgrid(EAST, NORTH, indexing="ij"), strict=True))},
        {"topo": HILL[::-1], "y": NORTH, "cell": 10},
    ],
)
def test_an_archives_coordinates_are_obeyed(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    terrain = load(tmp_path / "a.npz")
    assert np.array_equal(terrain.height, HILL)
    assert terrain.cell == 10


@pytest.mark.parametrize(("keys", "axes"), [(["flip_x"], 1), (["flip_z"], 0), (["flip_x", "flip_z"], (0, 1))])
def test_a_map_is_flipped_with_its_masks_before_it_is_cropped(tmp_path, keys, axes):
    Image.fromarray(HILL > 200).save(tmp_path / "river.png")
    flips = dict.fromkeys(keys, True)
    terrain = load(
        save_npy(tmp_path, HILL), cell=10, crop=(100, 50, 300, 200), river_mask=tmp_path / "river.png", **flips
    )
    assert np.array_equal(terrain.height, np.flip(HILL, axes)[5:21, 10:31])
    assert np.array_equal(terrain.river, terrain.height > 200)


@pytest.mark.parametrize("form", ["tif", "zarr", "cf", "npz", "key"])
@pytest.mark.parametrize(
    ("crs", "step", "corner", "cell"),
    [
        ("EPSG:3857", 10, (0, 8_399_738), 5),
        ("EPSG:2227", 10, (6e6, 2.1e6), 3.048),
        ("IAU_2015:49900", 0.001, (10, 0.02), 59.27),  # a degree of Mars's equator
        ("IAU_2015:30100", 0.001, (10, 0.02), 30.32),  # and of the Moon's
        ("+proj=eqc +R=1737400", 10, (0, 1_819_401), 5),  # at 60 north on the Moon
    ],
)
def test_a_files_own_system_and_planet_count_in_every_format(tmp_path, form, crs, step, corner, cell):
    x, y = corner[0] + step * np.arange(56), corner[1] - step * np.arange(40)
    transform = Affine(step, 0, corner[0], 0, -step, corner[1])
    if form == "npz":
        np.savez(path := tmp_path / "a.npz", h=HILL, x=x, y=y, crs=crs)
    elif form in ("tif", "key"):
        path = save_raster(tmp_path / "a.tif", HILL, crs=crs if form == "tif" else None, transform=transform)
    else:
        mapping = pyproj.CRS(crs).to_cf() if form == "cf" else {"spatial_ref": pyproj.CRS(crs).to_wkt()}
        path = save_dataset(tmp_path / "a.zarr", step=step, corner=corner, mapping=mapping)
    assert load(path, crs=crs if form == "key" else None).cell == pytest.approx(cell, rel=0.005)


def test_the_unit_of_coordinates_is_obeyed_or_refused(tmp_path):
    for name in ("a.zarr", "a.nc"):
        assert load(save_dataset(tmp_path / name, step=0.01, axis={"units": "km"})).cell == pytest.approx(10)
    assert "terrain.cell" in refusal(save_dataset(tmp_path / "b.zarr", axis={"units": "cubits"}))
    assert load(tmp_path / "b.zarr", cell=4).cell == 4


def test_cells_that_could_be_degrees_or_metres_are_not_guessed(tmp_path):
    path = save_raster(tmp_path / "a.asc", HILL / 100, "AAIGrid", None, Affine(0.05, 0, 7, 0, -0.05, 1))
    assert "terrain.crs=EPSG:4326" in refusal(path)
    assert load(path, crs="EPSG:4326").cell == pytest.approx(5529, abs=1)
    assert load(path, cell=0.05).cell == 0.05
    assert "is not understood" in refusal(path, crs="nonsense")
    assert "no coordinates" in refusal(save_npy(tmp_path, HILL), cell=1, crs="EPSG:4326")


def test_a_grass_grid_in_degrees_and_minutes_is_placed_and_multiplied(tmp_path):
    header = "north: 0:20N\nsouth: 0:20S\neast: 9:04:00W\nwest: 10W\nrows: 40\ncols: 56\nmultiplier: 2\n"
    terrain = load(save_text(tmp_path / "a.asc", header + table(HILL, " ")))
    assert terrain.cell == pytest.approx(1843, abs=1)
    assert np.array_equal(terrain.height[[0, -1], 0], 2 * HILL[[0, -1], 0])


@pytest.mark.parametrize(
    "keys",
    [
        {"cell": 0.01},
        {"cell": 0.01, "height_unit": "m"},
        {"tall": 300, "wide": 0.5},
        {"cell": 1e4, "height_unit": "km"},
        {"cell": 1e7},
    ],
)
def test_ground_that_no_landscape_has_is_refused_whichever_keys_were_given(tmp_path, keys):
    assert "which no" in refusal(save_npy(tmp_path, HILL), **keys)


def test_an_array_named_inside_its_group_keeps_its_coordinates(tmp_path):
    dataset = xr.DataArray(HILL[::-1], [("y", NORTH), ("x", EAST)]).to_dataset(name="h")
    dataset.to_zarr(tmp_path / "a.zarr", consolidated=False)
    assert np.array_equal(heights(tmp_path / "a.zarr/h"), HILL)


@pytest.mark.parametrize("engine", ["scipy", "h5netcdf"])
@pytest.mark.parametrize(
    ("values", "axes"),
    [
        (HILL, [("y", NORTH[::-1]), ("x", EAST)]),
        (HILL[::-1], [("northing", NORTH), ("easting", EAST)]),
        (HILL[::-1].T, [("x", EAST), ("y", NORTH)]),
        (HILL, [("z", NORTH), ("x", EAST)]),
        (HILL[None], [("time", [0]), ("y", NORTH[::-1]), ("x", EAST)]),
    ],
)
def test_a_netcdf_files_coordinates_are_obeyed_even_without_attributes(tmp_path, engine, values, axes):
    xr.DataArray(values, axes, name="h").to_netcdf(tmp_path / "a.nc", engine=engine)
    assert np.array_equal(heights(tmp_path / "a.nc", crop=(100, 50, 300, 200)), HILL[5:21, 10:31])
