import gzip
import json

import numpy as np
import pytest
import rasterio.shutil
import xarray as xr
import zarr
from PIL import Image

from pipeline import configure
from pipeline.declare import files_read
from pipeline.stages.geometry.ground import ground_at
from pipeline.store.codec import to_dataset
from tests.stages.terrain.read.samples import (
    DEFAULTS,
    HILL,
    heights,
    hill,
    load,
    mosaic,
    notes,
    refusal,
    same,
    save_exr,
    save_npy,
    save_picture,
    save_raster,
    table,
)

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

CODES = (HILL * 256).astype(np.uint16)
CELL = {"cell": 10}
SCALE = {"cell": 10, "range": (0, 65535 / 256)}
UNIT = {"cell": 10, "range": (0, 256)}
OPAQUE = np.full_like(CODES, 65535)
X, Z = np.arange(56) * 10.0, np.arange(40) * 10.0
GRID_HEADER = "ncols 56\nnrows 40\nxllcorner 0\nyllcorner 0\ncellsize 10\n"


def packed(number):
    whole = np.round(number).astype(np.uint32)
    return np.stack([whole >> 16, whole >> 8 & 255, whole & 255]).astype(np.uint8)


def zarr_array(path):
    zarr.create_array(path, data=HILL)


def labelled(path, values=HILL, down=("z", Z), **options):
    xr.DataArray(values, [down, ("x", X)]).to_dataset(name="height").to_zarr(path, consolidated=False, **options)


FORMATS = {
    "float.tif": (lambda path: save_raster(path, HILL), {}),
    "Höhe am Meer.TIF": (lambda path: save_raster(path, HILL, compress="deflate", tiled=True), {}),
    "scaled.tif": (lambda path: save_raster(path, CODES, settings={"scales": [1 / 256]}), {}),
    "plain.tiff": (lambda path: save_picture(path, CODES, "GTiff"), SCALE),
    "rgb.tif": (lambda path: save_picture(path, np.stack([CODES] * 3), "GTiff", photometric="RGB"), SCALE),
    "erdas.img": (lambda path: save_raster(path, HILL, "HFA"), {}),
    "envi.raw": (lambda path: save_raster(path, HILL, "ENVI"), {}),
    "esri.bil": (lambda path: save_raster(path, HILL, "EHdr"), {}),
    "classic.nc": (lambda path: rasterio.shutil.copy(save_raster(path.with_suffix(".tif"), HILL), path, "netCDF"), {}),
    "hdf.nc": (
        lambda path: rasterio.shutil.copy(save_raster(path.with_suffix(".tif"), HILL), path, "netCDF", FORMAT="NC4"),
        {},
    ),
    "grid.asc": (lambda path: path.write_text(GRID_HEADER + table(HILL, " ")), {}),
    "grid.txt": (lambda path: path.write_text(GRID_HEADER.upper() + table(HILL, " ")), {}),
    "notepad.asc": (lambda path: path.write_text(GRID_HEADER + table(HILL, " "), "utf-8-sig", newline="\r\n"), {}),
    "grey.pgm": (lambda path: Image.fromarray(CODES).save(path), SCALE),
    "grey.png": (lambda path: Image.fromarray(CODES).save(path), SCALE),
    "grey and alpha.PNG": (lambda path: save_picture(path, np.stack([CODES, OPAQUE])), SCALE),
    "rgb.png": (lambda path: save_picture(path, np.stack([CODES] * 3)), SCALE),
    "rgba.png": (lambda path: save_picture(path, np.stack([CODES] * 3 + [OPAQUE])), SCALE),
    "terrarium.png": (lambda path: save_picture(path, packed((HILL + 32768) * 256)), CELL | {"encoding": "terrarium"}),
    "y.exr": (lambda path: save_exr(path, Y=HILL / 256), UNIT),
    "half.EXR": (lambda path: save_exr(path, Y=HILL.astype(np.float16)), CELL),
    "rgba é.exr": (lambda path: save_exr(path, R=HILL, G=HILL, B=HILL, A=HILL * 0 + 1), CELL),
    "red.exr": (lambda path: save_exr(path, R=HILL, G=HILL * 0, B=HILL * 0), CELL),
    "little.R16": (lambda path: CODES.tofile(path), SCALE | {"shape": HILL.shape}),
    "big.raw": (lambda path: CODES.astype(">u2").tofile(path), SCALE | {"shape": HILL.shape, "byte_order": "big"}),
    "float.r32": (lambda path: (HILL / 256).tofile(path), UNIT | {"shape": HILL.shape}),
    "array.npy": (lambda path: np.save(path, np.asfortranarray(HILL, np.float64)), CELL),
    "grey.npy": (lambda path: np.save(path, np.dstack([CODES] * 3)), SCALE),
    "archive.npz": (lambda path: np.savez_compressed(path, slope=HILL * 0, height=HILL, cell=10), {}),
    "table.CSV": (lambda path: path.write_text(table(HILL)), CELL),
    "array.zarr": (zarr_array, CELL),
    "dataset.zarr": (labelled, {}),
    "version2.zarr": (lambda path: labelled(path, zarr_format=2), {}),
    "world.zarr": (lambda path: labelled(path, group="terrain"), {}),
    "northward.zarr": (lambda path: labelled(path, HILL[::-1], ("y", Z)), {}),
}
FILES = [name for name in FORMATS if not name.endswith(".zarr")]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_terrain(tmp_path, name):
    save, keys = FORMATS[name]
    save(tmp_path / name)
    terrain = load(tmp_path / name, **keys)
    xr.testing.assert_equal(to_dataset(terrain), xr.Dataset({"height": (("z", "x"), HILL)}, {"x": X, "z": Z}))
    assert terrain.height.dtype == np.float32
    assert terrain.cell == 10
    json.dumps(to_dataset(terrain).attrs, allow_nan=False)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["empty", "truncated", "foreign"])
def test_a_damaged_file_gets_one_line_and_nothing_else_is_printed(tmp_path, capfd, name, damage):
    save, keys = FORMATS[name]
    path = tmp_path / name
    save(path)
    whole = path.read_bytes()
    path.write_bytes(
        {"empty": b"", "truncated": whole[: len(whole) * 3 // 5], "foreign": b"<html>Not found</html>"}[damage]
    )
    assert name in refusal(path, **keys)
    assert capfd.readouterr() == ("", "")


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    assert "no such file" in refusal(tmp_path / "nowhere.tif")
    assert "not a heightfield" in refusal(tmp_path)


def test_an_archive_is_called_one(tmp_path):
    (tmp_path / "grid.asc.gz").write_bytes(gzip.compress((GRID_HEADER + table(HILL, " ")).encode()))
    assert "Unpack" in refusal(tmp_path / "grid.asc.gz")


def test_a_grid_with_a_byte_order_mark_keeps_its_coordinate_system(tmp_path):
    path = save_raster(tmp_path / "feet.asc", HILL, "AAIGrid", "EPSG:2227")
    clean = load(path)
    path.write_text(path.read_text(), "utf-8-sig")
    assert clean.cell < 10
    assert same(load(path), clean)


def test_a_zarr_store_with_a_damaged_chunk_is_refused(tmp_path):
    zarr_array(tmp_path / "a.zarr")
    (tmp_path / "a.zarr/c/0/0").write_bytes(b"rubbish")
    assert "damaged" in refusal(tmp_path / "a.zarr", cell=1)


def test_a_16_bit_png_keeps_every_code(tmp_path):
    codes = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    Image.fromarray(codes).save(tmp_path / "a.png")
    assert np.array_equal(heights(tmp_path / "a.png", cell=10, range=(0, 65535 / 256)) * 256, codes)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "LA"])
def test_an_8_bit_picture_is_reported_as_stepped(tmp_path, mode):
    codes = HILL.astype(np.uint8)
    picture = Image.fromarray(255 - codes if mode == "P" else codes).convert(mode)
    if mode == "P":
        picture.putpalette(bytes(255 - index for index in range(256) for _ in "rgb"))
    picture.save(tmp_path / "a.png")
    assert np.array_equal(heights(tmp_path / "a.png", cell=1, range=(-10, 500)), codes * 2.0 - 10)
    assert "stepped, by 2 m" in notes(tmp_path / "a.png", cell=1, range=(-10, 500))


@pytest.mark.parametrize("low", range(-100, 0, 7))
def test_the_code_for_0_m_is_exactly_0(tmp_path, low):
    assert not heights(save_npy(tmp_path, np.full((2, 2), 51, np.uint8)), cell=1, range=(low, -4 * low)).any()


def test_terrain_rgb_is_unpacked_and_the_wrong_encoding_is_refused(tmp_path):
    path = save_picture(tmp_path / "a.png", packed((HILL + 10_000.0) * 10))
    assert np.abs(heights(path, cell=1, encoding="terrain-rgb") - HILL).max() < 0.051
    assert "terrain.encoding=terrarium gives heights of -32" in refusal(path, cell=1, encoding="terrarium")


@pytest.mark.parametrize("keys", [{}, SCALE])
def test_a_colour_picture_names_the_encoding(tmp_path, keys):
    assert "terrain.encoding" in refusal(save_picture(tmp_path / "a.png", packed(HILL * 999)), **keys)


@pytest.mark.parametrize("name", ["grey.png", "plain.tiff", "y.exr", "float.r32", "little.R16", "grey.npy"])
@pytest.mark.parametrize("given", [(), ("cell",), ("range",)])
def test_a_file_with_no_scale_names_both_keys(tmp_path, name, given):
    save, keys = FORMATS[name]
    save(tmp_path / name)
    message = refusal(tmp_path / name, **{key: keys[key] for key in keys if key in (*given, "shape")})
    assert "terrain.cell" in message
    assert "terrain.range" in message


def test_a_range_is_not_applied_to_heights_that_are_already_metres(tmp_path):
    assert "terrain.tall" in refusal(save_npy(tmp_path, HILL), cell=1, range=(0, 300))


def test_codes_in_a_placed_file_are_not_taken_for_metres(tmp_path):
    path = save_raster(tmp_path / "a.tif", CODES)
    assert "terrain.range" in refusal(path)
    assert np.array_equal(heights(path, range=SCALE["range"]), HILL)


def test_an_ascii_grid_turns_no_word_into_a_pit(tmp_path):
    path, text = tmp_path / "a.asc", table(np.round(HILL), " ")
    path.write_text(GRID_HEADER + text.replace("150", "NaN", 1))
    assert np.abs(heights(path) - HILL).max() < 2
    path.write_text(GRID_HEADER + text.replace("150", "l50", 1))
    assert "other than numbers" in refusal(path)
    path.write_text(GRID_HEADER.replace("56", "55") + text)
    assert "55 x 40 values" in refusal(path)


def test_several_arrays_need_a_layer(tmp_path):
    np.savez(tmp_path / "a.npz", before=HILL, after=HILL + 1)
    assert "terrain.layer" in refusal(tmp_path / "a.npz", cell=1)
    assert "Did you mean after?" in refusal(tmp_path / "a.npz", cell=1, layer="aftre")
    assert np.array_equal(heights(tmp_path / "a.npz", cell=1, layer="after"), HILL + 1)
    bands = save_raster(tmp_path / "a.tif", np.stack([HILL, HILL + 1]))
    assert "terrain.layer" in refusal(bands)
    assert np.array_equal(heights(bands, layer=2), HILL + 1)


@pytest.mark.parametrize(
    "values", [np.arange(9.0), np.ones((1, 9)), np.array([["a", "b"]] * 2), np.array([[{}] * 2] * 2)]
)
def test_an_array_that_is_not_a_grid_of_numbers_is_refused(tmp_path, values):
    assert "ground.npy" in refusal(save_npy(tmp_path, values), cell=1)


@pytest.mark.parametrize("side", [16, 33, 64, 257])
def test_a_square_raw_file_needs_no_shape(tmp_path, side):
    (hill(side, side) * 256).astype("<u2").tofile(tmp_path / "a.raw")
    assert np.array_equal(heights(tmp_path / "a.raw", **SCALE), hill(side, side))


@pytest.mark.parametrize(
    ("stored", "told"),
    [((40, 56), None), ((32, 128), None), ((90, 40), None), ((40, 56), (56, 40)), ((40, 56), (40, 57))],
)
def test_a_raw_file_of_the_wrong_shape_names_the_key(tmp_path, stored, told):
    (hill(*stored) * 256).astype("<u2").tofile(tmp_path / "a.r16")
    assert "terrain.shape" in refusal(tmp_path / "a.r16", shape=told, **SCALE)


@pytest.mark.parametrize(
    ("name", "kind", "told"),
    [("a.r16", ">u2", None), ("a.r16", "<u2", "big"), ("a.r32", ">f4", None), ("a.hgt", "<i2", None)],
)
def test_a_byte_order_that_makes_noise_names_the_key(tmp_path, name, kind, told):
    (hill(64, 64) * (256 if "u" in kind else 1)).astype(kind).tofile(tmp_path / name)
    assert "terrain.byte_order" in refusal(tmp_path / name, byte_order=told, cell=1)


@pytest.mark.parametrize(("down", "across"), [(0, 0), (0, 256), (256, 0), (1, 256), (257, 3), (0.5, 0.3), (100, 100)])
def test_a_plain_ramp_is_not_mistaken_for_a_wrong_layout(tmp_path, down, across):
    ramp = np.add.outer(np.arange(64) * down, np.arange(64) * across).astype("<u2")
    ramp.tofile(tmp_path / "a.r16")
    assert np.array_equal(heights(tmp_path / "a.r16", cell=10, range=(0, 65535 / 256)) * 256, ramp)


@pytest.mark.parametrize("waves", [(2, 2), (4, 1), (1, 6), (8, 8)])
def test_ground_that_repeats_is_not_mistaken_for_a_wrong_layout(tmp_path, waves):
    down, across = (np.sin(np.arange(128) / 128 * 2 * np.pi * count) for count in waves)
    codes = (30_000 + 20_000 * np.outer(down, across)).astype("<u2")
    codes.tofile(tmp_path / "a.r16")
    assert np.array_equal(heights(tmp_path / "a.r16", cell=10, range=(0, 65535 / 256)) * 256, codes)


def test_an_srtm_tile_is_placed_by_its_name(tmp_path):
    hill(1201, 1201).astype(">i2").tofile(tmp_path / "n60e010.HGT")
    terrain = load(tmp_path / "n60e010.HGT")
    assert tuple(terrain.extent) == pytest.approx((54_955, 111_420), rel=1e-3)
    assert "terrain.cell" in refusal((tmp_path / "n60e010.HGT").rename(tmp_path / "renamed.hgt"))


def test_an_srtm_tiles_zeros_are_the_sea_and_other_files_zeros_are_pointed_out(tmp_path):
    coast = np.maximum(hill(1201, 1201) - 130, 0).astype(np.int16)
    coast.astype(">i2").tofile(tmp_path / "N00E010.hgt")
    assert load(tmp_path / "N00E010.hgt").sea_level == 0
    assert load(tmp_path / "N00E010.hgt", sea_level=-5).sea_level == -5
    other = load(save_raster(tmp_path / "a.tif", coast))
    assert other.sea_level is None
    assert "terrain.sea_level=0" in other.notes[-1]


def test_every_tile_of_a_nested_mosaic_is_declared(tmp_path):
    west, east = save_raster(tmp_path / "w.tif", HILL[:, :28]), save_raster(tmp_path / "e.tif", HILL[:, 28:])
    inner = mosaic(tmp_path / "inner.vrt", ["w.tif", "e.tif"])
    declared = set()
    token = files_read.set(declared.add)
    found = heights(mosaic(tmp_path / "outer.vrt", ["inner.vrt"]))
    files_read.reset(token)
    assert np.array_equal(found, HILL)
    assert {str(west), str(east), str(inner)} <= declared


@pytest.mark.parametrize("tile", ["gone.tif", "/vsimem/tile.tif"])
def test_a_mosaic_may_hold_only_local_files(tmp_path, tile):
    assert f"{tile} is not a local file" in refusal(mosaic(tmp_path / "a.vrt", [tile]))


def test_a_raster_past_the_limit_is_refused_from_its_header_but_can_be_cropped(tmp_path):
    save_raster(tmp_path / "tile.tif", HILL)
    path = mosaic(tmp_path / "huge.vrt", ["tile.tif"])
    path.write_text(path.read_text().replace('"56" rasterYSize="40"', '"900000" rasterYSize="900000"'))
    assert "past the limit of 16,385 x 16,385" in refusal(path)
    assert np.array_equal(heights(path, crop=(0, 0, 550, 390)), HILL)


def test_a_huge_array_is_refused_unread(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, (16_386, 16_386))
    assert "past the limit" in refusal(tmp_path / "a.npy", **SCALE)


@pytest.mark.parametrize("index", range(9))
def test_the_real_heightfields_have_their_known_extent_and_heights(shared, index):
    case = json.loads((shared / "terrain/cases.json").read_text())[index]
    config = configure("terrain=file", "terrain.path=unused", *case["overrides"])["terrain"]
    terrain = load(shared / "terrain" / case["file"], **{key: config[key] for key in DEFAULTS if key != "path"})
    assert list(terrain.extent) == pytest.approx(case["extent"], rel=1e-3)
    found = [float(ground_at(terrain, *case[point])) for point in ("start", "town")]
    assert found == pytest.approx(case["ground"], rel=0.005, abs=0.5)


@pytest.mark.parametrize("driver", ["EHdr", "ENVI"])
def test_another_files_header_is_never_used_to_read_a_file_of_the_same_name(tmp_path, driver):
    save_raster(tmp_path / "ground.bil", HILL.astype(np.int16), driver)
    np.savetxt(tmp_path / "ground.csv", HILL, "%.2f", ",")
    assert np.array_equal(heights(tmp_path / "ground.csv", cell=10), HILL)
    for name, values in (("ground.r32", HILL), ("ground.r8", HILL.astype(np.uint8))):
        values.tofile(tmp_path / name)
        assert "ground.hdr describes" in refusal(tmp_path / name, cell=10, shape=HILL.shape)
