"""A large map is read a few rows at a time. Here the limits are lowered, so that a small one is."""

import errno
import tracemalloc

import numpy as np
import pytest

from pipeline import BuildError
from pipeline.records import sha256
from pipeline.stages.geometry import strips
from pipeline.stages.terrain.read import ascii_grid, raster, sheet
from pipeline.store.codec import to_frozen
from tests.stages.terrain.read.samples import (
    HILL,
    hill,
    load,
    refusal,
    same,
    save_dataset,
    save_npy,
    save_picture,
    save_raster,
)

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

HOLED = HILL.copy()
HOLED[3:17, 5] = HOLED[9:11, 20:23] = HOLED[0, :2] = HOLED[-1, 30] = HOLED[12:36, 40:50] = -9999


@pytest.fixture
def stream(monkeypatch):
    def lower(samples=150):
        monkeypatch.setattr(sheet, "MOST_IN_MEMORY", 0)
        monkeypatch.setattr(strips, "SAMPLES", samples)
        monkeypatch.setattr(raster, "MOST_READ", 4 * samples)
        for module in (raster, ascii_grid):
            monkeypatch.setattr(module, "FEWEST_READ", samples)

    return lower


def save_raw(path, values):
    values.tofile(path)
    return path


FILES = {
    "tif": lambda to: save_raster(to / "a.tif", HOLED, nodata=-9999, tiled=True, blockxsize=16, blockysize=16),
    "asc": lambda to: save_raster(to / "a.asc", HOLED, "AAIGrid", nodata=-9999),
    "npy": lambda to: save_npy(to, HOLED),
    "npy by column": lambda to: save_npy(to, np.asfortranarray(HOLED)),
    "raw": lambda to: save_raw(to / "a.r32", HOLED),
    "netCDF": lambda to: save_dataset(to / "a.nc", HOLED),
    "zarr": lambda to: save_dataset(to / "a.zarr", HOLED),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    "keys", [{"cell": [10, 17], "flip_z": True, "crop": [30, 50, 500, 600]}, {"cell": [17, 10], "tall": 90}]
)
def test_a_map_read_in_strips_is_the_map_read_whole(tmp_path, stream, kind, keys):
    mask = save_picture(tmp_path / "mask.png", (hill(15, 21) > 170).astype(np.uint8) * 200)
    path, keys = FILES[kind](tmp_path), keys | {"shape": HILL.shape, "river_mask": mask}
    whole = load(path, **keys)
    assert whole.source["filled"] > 0 < whole.source["void"] and 0 < whole.river.mean() < 1
    stream()
    assert same(load(path, **keys), whole)


@pytest.mark.parametrize("lift", [0, 400])
def test_a_pit_across_strips_is_refused_in_the_same_words(tmp_path, stream, lift):
    values = HILL + lift
    values[5:14, 8:15] = 0
    if lift:  # Only one patch is walled.
        values[20:, :] = np.maximum(np.linspace(500, -100, 20), 0)[:, None]
    path = save_raster(tmp_path / "a.tif", values)
    whole = refusal(path)
    stream()
    assert "behind walls" in whole and refusal(path) == whole


def test_a_large_map_is_read_and_stored_without_being_held(tmp_path, stream):
    values = hill(2052, 1026)
    values[::97, ::89] = values[500:900, :300] = np.nan
    path = save_npy(tmp_path, values)
    stream(2**15)
    load(path, cell=1, crop=[0, 0, 200, 200])  # for its imports
    tracemalloc.start()
    try:
        to_frozen(load(path, cell=1)).stored(sha256)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.75 * values.nbytes


def test_a_full_folder_for_temporary_files_is_named_as_the_cause(tmp_path, stream, monkeypatch):
    class Full(sheet.io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    stream()
    monkeypatch.setattr(sheet.tempfile, "TemporaryFile", Full)
    with pytest.raises(BuildError, match=r"temporary file: No space left.*TMPDIR"):
        load(save_npy(tmp_path, HILL), cell=10)
