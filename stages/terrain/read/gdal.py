"""GeoTIFF, PNG and the rest of GDAL's formats, from local files alone."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.io import DatasetReader
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from pipeline import InputError
from pipeline.stages.terrain.read import ascii_grid, earth, names, units
from pipeline.stages.terrain.read.damage import check_whole
from pipeline.stages.terrain.read.gdal_files import opened, stated_units
from pipeline.stages.terrain.read.labelled import describe
from pipeline.stages.terrain.read.mosaic import declare_tiles
from pipeline.stages.terrain.read.raster import Layout, Placement, Raster, Strips, choose_layer, north_up, runs_of

PICTURE_DRIVERS = {"PNG", "JPEG", "BMP", "GIF", "BIGGIF", "WEBP", "TGA", "PNM"}
LOCAL_METRES = 'LOCAL_CS["local",UNIT["metre",1]]'


def open_gdal(path: Path, layout: Layout, onto: Raster | None = None) -> Raster:
    """If both this raster and `onto` name a coordinate system, it is fitted to the grid of `onto`."""
    name = str(path.absolute())
    tile_units = declare_tiles(path)
    with opened(name) as source:
        layers = {layer.rsplit(":", 1)[-1].lstrip("/"): layer for layer in source.subdatasets if not source.count}
    if layers:
        name = layers[choose_layer(list(layers), layout.layer)]

    def read(rows: slice, cols: slice) -> Strips:
        with opened(name) as source:
            check_whole(source, path)
            for run in runs_of(rows, cols, source.block_shapes[0][0]):
                yield run.start, _values(source, bands, grid, Window.from_slices(run, cols))

    with opened(name) as source:
        bands = _bands(source, None if layers else layout.layer)
        raster = Raster(source.driver, source.shape, read)
        grid = (_grid_of(onto) if onto and source.crs else None) or _upright_grid(source, raster.notes)
        transform = grid["transform"] if grid else _transform(source)
        raster.shape = (grid["height"], grid["width"]) if grid else source.shape
        _read_header(raster, source, bands[0], transform)
        raster.units = raster.units or tile_units
        if source.driver in ascii_grid.DRIVERS and not grid:
            ascii_grid.take_over(raster, path, source.nodata)
            return raster
    # The Terragen driver turns the rows north-up, but still reports a transform that runs north.
    south_first = transform.e > 0 and not transform.is_identity and raster.format != "Terragen"
    return north_up(raster, transform.a < 0, south_first)


def _bands(source: DatasetReader, layer: str | None) -> list[int]:
    if layer is not None:
        described = {text: band for band, text in zip(source.indexes, source.descriptions, strict=True) if text}
        named = described | {str(band): band for band in source.indexes}
        return [named[choose_layer(list(named), layer)]]
    bands = [band for band, role in zip(source.indexes, source.colorinterp, strict=True) if role != ColorInterp.alpha]
    if len(bands) not in (1, 3, 4):
        choose_layer([str(band) for band in bands], None, "bands")
    if source.dtypes[0].startswith("complex"):
        raise InputError("expected heights, got complex numbers.")
    return bands[:3]


def _transform(source: DatasetReader) -> Affine:
    """Only a file beside it can place a picture. With none, rasterio reports uninitialised memory for a PGM."""
    return Affine.identity() if source.driver in PICTURE_DRIVERS and len(source.files) == 1 else source.transform


def _grid_of(raster: Raster) -> dict[str, Any] | None:
    if not (raster.placement and raster.placement.crs):
        return None
    (across, down), (x, y), (rows, cols) = raster.placement.step, raster.placement.middle, raster.shape
    corner = Affine(across, 0, x - across * cols / 2, 0, -down, y + down * rows / 2)
    return {"crs": earth.system(raster.placement.crs).to_wkt(), "transform": corner, "width": cols, "height": rows}


def _upright_grid(source: DatasetReader, notes: list[str]) -> dict[str, Any] | None:
    """A north-up grid round a rotated raster. None for any other."""
    old = _transform(source)
    if not (old.b or old.d):
        return None
    step = min(math.hypot(old.a, old.d), math.hypot(old.b, old.e))
    xs, ys = source.xy([0, 0, source.height - 1, source.height - 1], [0, source.width - 1] * 2)
    notes.append("The file's grid is rotated, and was resampled north-up.")
    return {
        "crs": source.crs or LOCAL_METRES,
        "transform": Affine(step, 0, min(xs) - step / 2, 0, -step, max(ys) + step / 2),
        "width": round(np.ptp(xs) / step) + 1,
        "height": round(np.ptp(ys) / step) + 1,
    }


def _read_header(raster: Raster, source: DatasetReader, band: int, transform: Affine) -> None:
    tags = source.tags(band)
    # Among the whole file's tags, these are of other variables, or of an ERS file's cells.
    shared = {key: text for key, text in source.tags().items() if "#" not in key and source.driver != "ERS"}
    describe(raster, tags.get("NETCDF_VARNAME", ""), shared | tags)
    raster.units += stated_units(source, band)
    if names.is_depth(source.descriptions[band - 1] or "") and raster.positive == "up" and "positive" not in tags:
        raster.positive = "unclear"
    raster.gain, raster.offset = source.scales[band - 1], source.offsets[band - 1]
    placed = not transform.is_identity
    surveyed = placed and source.driver not in PICTURE_DRIVERS and source.dtypes[0] != "uint8"
    raster.surveyed = surveyed or bool(raster.units) or (raster.gain, raster.offset) != (1, 0)
    if source.colorinterp[band - 1] != ColorInterp.palette:
        raster.bits = int(source.tags(band, "IMAGE_STRUCTURE").get("NBITS", 0)) or None
    if not placed and source.driver == "netCDF":
        raster.notes.append("The file has no coordinates, so its first row is taken as south. See terrain.flip_z.")
    if placed:
        rows, cols = raster.shape
        raster.blank = 0.0
        raster.placement = Placement(
            step=(abs(transform.a), abs(transform.e)),
            middle=(transform.c + transform.a * cols / 2, transform.f + transform.e * rows / 2),
            crs=source.crs.to_wkt(version="WKT2_2019") if source.crs else None,
            unit=None if source.crs else _axis_unit(source.tags()),
        )


def _axis_unit(tags: Mapping[str, str]) -> str | None:
    """GDAL lists the attributes of a netCDF file's coordinates as `x#units`."""
    stated = (unit for key, unit in tags.items() if key.endswith("#units") and names.axis_of(key.partition("#")[0]))
    return next(filter(units.is_stated, stated), None)


def _values(source: DatasetReader, bands: list[int], grid: dict[str, Any] | None, window: Window) -> np.ndarray:
    palette = source.colormap(bands[0]) if source.colorinterp[bands[0] - 1] == ColorInterp.palette else None
    flags = source.mask_flag_enums[bands[0] - 1]
    with ExitStack() as stack:
        if grid:
            # Blending would scramble codes that stand for colours.
            blend = Resampling.nearest if palette or len(bands) > 1 else Resampling.bilinear
            alpha = MaskFlags.alpha not in flags and source.nodata is None
            crs = source.crs or LOCAL_METRES
            source = stack.enter_context(
                WarpedVRT(source, src_crs=crs, resampling=blend, add_alpha=alpha, XSCALE=1, YSCALE=1, **grid)
            )
        values = source.read(bands, window=window)
        if grid and alpha:
            void = source.read(source.count, window=window) == 0
        elif MaskFlags.all_valid in flags:
            void = np.False_
        else:
            void = ~source.read_masks(bands, window=window).any(axis=0)
    if palette:
        colours = np.zeros((4, max(max(palette), int(values.max())) + 1), np.uint8)
        colours[:, list(palette)] = np.transpose(list(palette.values()))
        values, void = colours[:3, values[0]], void | (colours[3, values[0]] == 0)
    return np.ma.MaskedArray(values, np.broadcast_to(void, values.shape)) if void.any() else values
