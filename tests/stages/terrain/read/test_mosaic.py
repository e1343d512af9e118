import gzip
import zipfile

import numpy as np
import pytest
import rasterio.shutil

from pipeline.declare import files_read
from tests.stages.terrain.read.samples import HILL, heights, mosaic, refusal, save_raster


@pytest.fixture
def folder(tmp_path):
    tile = save_raster(tmp_path / "tile.tif", HILL)
    rasterio.shutil.copy(tile, tmp_path / "a.nc", "netCDF")
    (tmp_path / "a.gz").write_bytes(gzip.compress(tile.read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tile, "in/tile.tif")
        archive.write(mosaic(tmp_path / "inner.vrt", [tile]), "inner.vrt")
    return tmp_path


@pytest.mark.parametrize(
    ("tile", "file"),
    [
        ('NETCDF:"a.nc":Band1', "a.nc"),
        ("NETCDF:a.nc:Band1", "a.nc"),
        ('NETCDF:"FOLDER/a.nc":Band1', "a.nc"),
        ("/vsizip/FOLDER/a.zip/in/tile.tif", "a.zip"),
        ("/vsizip/{FOLDER/a.zip}/in/tile.tif", "a.zip"),
        ("/vsigzip/FOLDER/a.gz", "a.gz"),
        ("GTIFF_DIR:1:FOLDER/tile.tif", "tile.tif"),
    ],
)
def test_a_tile_may_be_a_part_of_a_local_file_which_then_counts(folder, tile, file):
    declared = set()
    token = files_read.set(declared.add)
    found = heights(mosaic(folder / "a.vrt", [tile.replace("FOLDER", str(folder))]))
    files_read.reset(token)
    assert np.array_equal(found, HILL)
    assert str(folder / file) in declared


@pytest.mark.parametrize("tile", ['NETCDF:"gone.nc":z', "/vsizip/gone.zip/a.tif", "/vsizip//vsimem/a.zip/a.tif"])
def test_the_file_of_which_it_is_a_part_must_be_local(folder, tile):
    assert "is not a local file" in refusal(mosaic(folder / "a.vrt", [tile]))


def test_a_mosaic_inside_an_archive_is_refused_since_its_tiles_cannot_be_vetted(folder):
    assert "inner.vrt" in refusal(mosaic(folder / "a.vrt", [f"/vsizip/{folder}/a.zip/inner.vrt"]))
