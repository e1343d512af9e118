"""The loader as the engine and the command line run it."""

import shutil

import numpy as np
import pytest
import rasterio
from PIL import Image

from pipeline.cli.main import main
from tests.stages.terrain.read.samples import HILL, heights, mosaic, points, save_npy, save_raster, save_text

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def built(bake, path, *overrides):
    return bake("terrain=file", f"terrain.path={path}", "targets=[terrain]", *overrides)["terrain"]


def test_an_edit_to_a_mosaics_tile_is_noticed(bake, tmp_path):
    save_raster(tmp_path / "tile.tif", HILL)
    path = mosaic(tmp_path / "a.vrt", ["tile.tif"])
    assert np.array_equal(built(bake, path)["height"], HILL)
    save_raster(tmp_path / "tile.tif", HILL + 1)
    assert np.array_equal(built(bake, path)["height"], HILL + 1)


def test_equal_mosaics_in_two_folders_read_their_own_tiles(bake, tmp_path):
    for lift in (5, 6):
        (folder := tmp_path / str(lift)).mkdir()
        save_raster(folder / "tile.tif", HILL + lift)
        assert np.array_equal(built(bake, mosaic(folder / "b.vrt", ["tile.tif"]))["height"], HILL + lift)


def test_a_file_that_is_moved_is_not_read_again(bake, tmp_path):
    (tmp_path / "old").mkdir()
    built(bake, save_raster(tmp_path / "old/moved.tif", HILL))
    path = shutil.move(tmp_path / "old/moved.tif", tmp_path)
    world = bake("terrain=file", f"terrain.path={path}", "targets=[terrain]")
    assert {stage["name"]: stage["status"] for stage in world.stages}["terrain"] == "cached"


def test_a_world_file_that_appears_is_noticed(bake, tmp_path):
    Image.fromarray(HILL).save(tmp_path / "a.tif")
    assert not any("replaces" in note for note in built(bake, tmp_path / "a.tif", "terrain.cell=2").attrs["notes"])
    (tmp_path / "a.tfw").write_text("2\n0\n0\n2\n100\n100\n")
    assert np.array_equal(built(bake, tmp_path / "a.tif", "terrain.cell=2")["height"], HILL[::-1])


def test_a_built_world_can_be_read_as_a_terrain(bake, tmp_path):
    Image.fromarray(HILL > 200).save(tmp_path / "river.png")
    overrides = ["terrain.cell=[4,4]", "terrain.sea_level=120", f"terrain.river_mask={tmp_path / 'river.png'}"]
    first = bake("terrain=file", f"terrain.path={save_npy(tmp_path, HILL)}", "targets=[terrain]", *overrides)
    assert np.array_equal(first["terrain"]["river"], HILL > 200)
    for store in ("world.zarr", "world.zarr/terrain"):
        again = built(bake, first.out / store)
        assert np.array_equal(again["height"], HILL)
        assert (again.attrs["cell"], again.attrs["sea_level"]) == (4, 120)


def test_inspect_prints_size_range_voids_and_assumptions_and_draws(tmp_path, capsys):
    values = HILL.copy()
    values[3, 3] = values[:, -1] = -9999
    path = save_raster(tmp_path / "Bob's Höhe 1.tif", values)
    assert main(["inspect", str(path), "terrain.sea_level=120", f"out={tmp_path}"]) == 0
    printed = capsys.readouterr().out
    for fact in ("56 columns x 40 rows", "550 m east", f"to {HILL.max():.1f} m", "1 samples filled, 40 out", "-9999"):
        assert fact in printed
    assert Image.open(tmp_path / "Bob's Höhe 1_hillshade.png").width > 1000


def test_inspect_shows_a_file_with_no_scale_and_asks_for_one(tmp_path, capsys):
    Image.fromarray(HILL.astype(np.uint8)).save(tmp_path / "a.png")
    assert main(["inspect", str(tmp_path / "a.png"), f"out={tmp_path}"]) == 2
    printed = capsys.readouterr()
    assert "stepped" in printed.out
    assert "terrain.range" in printed.err
    assert (tmp_path / "a_hillshade.png").exists()


@pytest.mark.parametrize(
    ("args", "cause"), [([], "needs a file"), (["terrain.cell=2"], "needs a file"), (["no.tif"], "no.tif")]
)
def test_inspect_without_a_file_says_so(capsys, args, cause):
    assert main(["inspect", *args]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("ending", [".ovr", ".msk"])
def test_an_overview_or_a_mask_that_appears_beside_a_tile_is_noticed(bake, tmp_path, ending):
    tile = save_raster(tmp_path / "tile.tif", HILL.repeat(2, 0).repeat(2, 1))
    path = mosaic(tmp_path / "a.vrt", ["tile.tif"])
    text = path.read_text().replace('xSize="56" ySize="40"', 'xSize="112" ySize="80"', 1)
    text = text.replace("SimpleSource", "ComplexSource").replace("<SrcRect", "<UseMaskBand>true</UseMaskBand><SrcRect")
    path.write_text(text.replace("<ComplexSource>", "<NoDataValue>-9999</NoDataValue><ComplexSource>"))
    assert np.array_equal(built(bake, path)["height"], HILL)
    if ending == ".ovr":
        save_raster(tmp_path / "tile.tif.ovr", HILL + 1)
    else:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(tile, "r+") as file:
            file.write_mask(np.broadcast_to(np.arange(112) > 9, (80, 112)))
    assert not np.array_equal(heights(path), HILL)
    assert np.array_equal(built(bake, path)["height"], heights(path), equal_nan=True)


def test_the_keys_that_mend_a_file_reach_the_reader(bake, tmp_path):
    path = save_text(tmp_path / "a.csv", points("Breite,Länge,Höhe,Klasse", "{n},{e},{h},2"))
    keys = ["axes=[Länge,1]", "layer=Höhe", "height_unit=0.5", "flip_z=true", "nodata=none", "crs=EPSG:32633"]
    assert np.array_equal(built(bake, path, *(f"terrain.{key}" for key in keys))["height"], HILL[::-1] / 2)


@pytest.mark.slow
def test_inspect_replaces_only_a_picture_that_is_as_it_left_it(tmp_path, capsys):
    args = ["inspect", str(save_raster(tmp_path / "a.tif", HILL)), f"out={tmp_path}"]
    theirs, ours = tmp_path / "a_hillshade.png", tmp_path / "a_hillshade.2.png"
    Image.new("L", (4, 4)).save(theirs)
    kept = theirs.read_bytes()
    assert main(args) == main([*args, "terrain.sea_level=150"]) == 0
    assert capsys.readouterr().out.count(ours.name) == 2
    Image.new("L", (5, 5)).save(ours)
    painted = ours.read_bytes()
    assert main(args) == 0
    assert (theirs.read_bytes(), ours.read_bytes()) == (kept, painted)
    assert (tmp_path / "a_hillshade.3.png").exists()
