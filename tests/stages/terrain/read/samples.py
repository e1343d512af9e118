"""A small terrain, ways to save it, and the loader with its default config."""

import dataclasses
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import rasterio
import xarray as xr
import yaml
from rasterio.transform import Affine

import pipeline.conf
from pipeline import InputError
from pipeline.stages.terrain.read.heights import Coding
from pipeline.stages.terrain.read.load import Shaping
from pipeline.stages.terrain.read.raster import Layout
from pipeline.stages.terrain.read.stage import terrain_from_file
from pipeline.store.codec import to_dataset

DEFAULTS = yaml.safe_load((Path(pipeline.conf.__file__).parent / "terrain/file.yaml").read_text())
NORTH_UP = Affine(10, 0, 500_000, 0, -10, 5_000_000)
UTM = "EPSG:32633"


def hill(rows=40, cols=56):
    """Lopsided, with four different corners, in quarters of a metre so that most formats hold it exactly."""
    z, x = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : cols * 1j]
    height = 100 + 30 * x + 55 * z + 90 * np.exp(-((x - 0.3) ** 2 + (z - 0.4) ** 2) * 14) + 4 * np.sin(9 * x * z)
    return (np.round(height * 4) / 4).astype(np.float32)


HILL = hill()


def load(path, **keys):
    config = DEFAULTS | keys
    assert config.keys() == DEFAULTS.keys()
    layout, coding, shaping = (
        kind(**{field.name: config[field.name] for field in dataclasses.fields(kind)})
        for kind in (Layout, Coding, Shaping)
    )
    masks = {name: config[name] for name in ("river_mask", "keep_out_mask")}
    return terrain_from_file(path=Path(path), layout=layout, coding=coding, shaping=shaping, **masks)


def same(one, other):
    return to_dataset(one).identical(to_dataset(other))


def heights(path, **keys):
    return load(path, **keys).height


def notes(path, **keys):
    return " ".join(load(path, **keys).notes)


def refusal(path, **keys):
    """The message, which is always one line that names a file."""
    with pytest.raises(InputError) as caught:
        load(path, **keys)
    message = str(caught.value)
    assert "\n" not in message
    assert message.startswith("Cannot use terrain.")
    return message


def save_raster(path, values, driver="GTiff", crs=UTM, transform=NORTH_UP, settings=None, **profile):
    bands = values[None] if values.ndim == 2 else values
    count, rows, cols = bands.shape
    with rasterio.open(path, "w", driver, cols, rows, count, crs, transform, bands.dtype, **profile) as file:
        file.write(bands)
        for name, value in (settings or {}).items():
            setattr(file, name, value)
    return path


def save_picture(path, values, driver="PNG", **profile):
    return save_raster(path, values, driver, None, None, **profile)


def save_exr(path, **channels):
    OpenEXR.File({"type": OpenEXR.scanlineimage}, channels).write(str(path))
    return path


def save_npy(folder, values):
    np.save(folder / "ground.npy", values)
    return folder / "ground.npy"


def table(values, delimiter=",", form="{:g}"):
    return "".join(delimiter.join(map(form.format, row)) + "\n" for row in values.tolist())


def points(header, line, values=HILL, step=10):
    """`line` is a pattern for each point's number `i`, `row`, `col`, east `e`, north `n` and height `h`."""
    rows = (
        line.format(i=i, row=row, col=col, e=431_000 + step * col, n=4_120_000 - step * row, h=height)
        for i, ((row, col), height) in enumerate(np.ndenumerate(values.astype(float)), 1)
    )
    return "\n".join([header, *rows, ""])


def save_text(path, text):
    path.write_text(text, "utf-8")
    return path


def save_dataset(path, values=HILL, attrs=None, name="h", step=10, corner=(0, 0), axis=None, mapping=None):
    """As rioxarray writes one. `axis` and `mapping` are the attributes of the coordinates and of the grid mapping."""
    rows, cols = values.shape
    coords = {
        "x": ("x", corner[0] + step * np.arange(cols), {"axis": "X"} | (axis or {})),
        "y": ("y", corner[1] - step * np.arange(rows), {"axis": "Y"} | (axis or {})),
    }
    attrs = (attrs or {}) | ({"grid_mapping": "projection"} if mapping else {})
    dataset = xr.Dataset({name: (("y", "x"), values, attrs), "projection": ((), 0, mapping)}, coords)
    if path.suffix == ".nc":
        dataset.to_netcdf(path, engine="scipy")
    else:
        dataset.to_zarr(path, consolidated=False)
    return path


def mosaic(path, tiles):
    sources = "".join(
        f'<SimpleSource><SourceFilename relativeToVRT="1">{tile}</SourceFilename>'
        f'<SrcRect xOff="0" yOff="0" xSize="{56 // len(tiles)}" ySize="40"/>'
        f'<DstRect xOff="{28 * index}" yOff="0" xSize="{56 // len(tiles)}" ySize="40"/></SimpleSource>'
        for index, tile in enumerate(tiles)
    )
    path.write_text(
        '<VRTDataset rasterXSize="56" rasterYSize="40"><GeoTransform>0,10,0,400,0,-10</GeoTransform>'
        f'<VRTRasterBand dataType="Float32" band="1">{sources}</VRTRasterBand></VRTDataset>'
    )
    return path
