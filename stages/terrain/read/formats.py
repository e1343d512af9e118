"""Which reader a file needs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline import InputError
from pipeline.stages.model.sidecar import sidecar_of
from pipeline.stages.terrain.read import arrays, raw, table
from pipeline.stages.terrain.read.raster import Layout, Raster

GRID_HEADERS = (b"ncols", b"nrows", b"north:", b"dsaa", b", grid,")
ARCHIVES = (".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".7z", ".rar")


def open_raster(path: Path, layout: Layout, onto: dict[str, Any] | None = None) -> Raster:
    """Read a file's header. `onto` is a grid to which a raster that is placed on the Earth is fitted."""
    if not path.exists():
        raise InputError("there is no such file.")
    if path.is_file() and not path.stat().st_size:
        raise InputError("the file is empty.")
    sidecar = sidecar_of(path)
    if sidecar:
        layout = replace(layout, shape=layout.shape or sidecar.shape)
    raster = _open(path, layout, onto)
    if min(raster.shape) < 2:
        raise InputError(f"expected at least 2 x 2 samples, got {raster.shape[1]} x {raster.shape[0]}.")
    if sidecar and sidecar.shape == raster.shape:
        raster.shape = min(sidecar.ground[0], raster.shape[0]), min(sidecar.ground[1], raster.shape[1])
        raster.cell, raster.nodata, raster.sea_level = (sidecar.cell,) * 2, sidecar.nodata, sidecar.sea_level
        raster.surveyed = sidecar.values == "metres"
        raster.range = None if raster.surveyed else sidecar.range
        raster.notes.append(f"The scale comes from {path.name}.json.")
    return raster


def _open(path: Path, layout: Layout, onto: dict[str, Any] | None) -> Raster:
    ending = path.suffix.lower()
    if ending == ".zarr" or any((path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup")):
        return arrays.open_zarr(path, layout)
    if path.is_file():
        if ending == ".npy":
            return arrays.open_npy(path)
        if ending == ".npz":
            return arrays.open_npz(path, layout)
        if ending == ".exr":
            from pipeline.stages.terrain.read.exr import open_exr

            return open_exr(path, layout)
        if ending in raw.TYPES and not _gdal_can_place(path):
            return raw.open_raw(path, layout)
        if ending in (*table.ENDINGS, ".asc") and not _gdal_can_place(path):
            return table.open_table(path, layout)
    from pipeline.stages.terrain.read.gdal import open_gdal

    try:
        return open_gdal(path, layout, onto)
    except InputError as error:
        # GDAL does read a few archives, such as a zipped SRTM tile.
        if ending in ARCHIVES and "any known format" in str(error):
            raise InputError("it is an archive. Unpack it, and give the heightfield that it holds.") from error
        raise


def _gdal_can_place(path: Path) -> bool:
    """Whether a file that might be bare numbers has a header after all: inside it, beside it or in its name."""
    if path.suffix.lower() == ".hgt":
        name = path.name.upper()
        return name[0] in "NS" and name[1:3].isdigit() and name[3:4] in ("E", "W") and name[4:7].isdigit()
    with path.open("rb") as file:
        start = file.read(1024).lower()
    # A .hdr describes binary samples, so beside a table it is another file's, such as a .bil of the same name.
    headed = path.suffix.lower() in (*raw.TYPES, ".dat") and path.with_suffix(".hdr").exists()
    return headed or any(word in start for word in GRID_HEADERS)
