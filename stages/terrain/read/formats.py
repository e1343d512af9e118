"""Which reader a file needs."""

from dataclasses import replace
from pathlib import Path

from pipeline import InputError
from pipeline.stages.model.sidecar import sidecar_of
from pipeline.stages.terrain.read import arrays, raw
from pipeline.stages.terrain.read.impostors import refuse_impostor
from pipeline.stages.terrain.read.raster import Layout, Raster, UnknownFormat
from pipeline.stages.terrain.read.table.cells import read_table
from pipeline.stages.terrain.read.table.grid import as_grid
from pipeline.stages.terrain.read.table.points import as_points

TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".xyz", ".asc")
NETCDF = (".nc", ".nc4", ".cdf", ".netcdf", ".grd")
GRID_HEADERS = (b"ncols", b"nrows", b"north:", b"dsaa", b", grid,")
ARCHIVES = (".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".7z", ".rar")


def open_raster(path: Path, layout: Layout, onto: Raster | None = None) -> Raster:
    """Read a file's header. If both it and `onto` name a coordinate system, it is fitted to the grid of `onto`."""
    if not path.exists():
        raise InputError("there is no such file.")
    refuse_impostor(path, bare=bool(layout.sample_type) or path.suffix.lower() in raw.TYPES)
    sidecar = sidecar_of(path)
    if sidecar:
        layout = replace(layout, shape=layout.shape or sidecar.shape)
    if sidecar and path.suffix.lower() in raw.TYPES and layout.shape == sidecar.shape:
        raster = raw.open_raw(path, layout, judge=False)
    else:
        raster = _open(path, layout, onto)
    if min(raster.shape) < 2:
        raise InputError(f"expected at least 2 x 2 samples, got {raster.shape[1]} x {raster.shape[0]}.")
    if not sidecar:
        return raster
    if sidecar.shape != raster.shape:
        raster.notes.append(f"{path.name}.json describes a file of another size, and was not used.")
        return raster
    return replace(
        raster,
        shape=(min(sidecar.ground[0], raster.shape[0]), min(sidecar.ground[1], raster.shape[1])),
        cell=(sidecar.cell, sidecar.cell),
        nodata=() if sidecar.nodata is None else (sidecar.nodata,),
        sea_level=sidecar.sea_level,
        surveyed=sidecar.values == "metres",
        range=None if sidecar.values == "metres" else sidecar.range,
        exported=True,
        notes=[*raster.notes, f"The scale comes from {path.name}.json."],
    )


def _open(path: Path, layout: Layout, onto: Raster | None) -> Raster:
    ending = path.suffix.lower()
    if ending == ".zarr" or any((path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup")):
        return arrays.open_zarr(path, layout)
    if path.is_file():
        if layout.sample_type or (ending in raw.TYPES and not _gdal_can_place(path)):
            return raw.open_raw(path, layout)
        if ending == ".npy":
            return arrays.open_npy(path)
        if ending == ".npz":
            return arrays.open_npz(path, layout)
        # Only GDAL can fit a mask to another grid.
        fitted = onto and onto.placement and onto.placement.crs
        if ending in NETCDF and not fitted and (raster := arrays.open_netcdf(path, layout)):
            return raster
        if ending == ".exr":
            from pipeline.stages.terrain.read.exr import open_exr

            return open_exr(path, layout)
        if ending in TABLES and not _gdal_can_place(path):
            table = read_table(path, layout.decimal)
            return as_points(table, layout) or as_grid(table)
    from pipeline.stages.terrain.read.gdal import open_gdal

    try:
        return open_gdal(path, layout, onto)
    except UnknownFormat as error:
        # GDAL does read a few archives, such as a zipped SRTM tile.
        if ending in ARCHIVES:
            raise InputError("it is an archive. Unpack it, and give the heightfield that it holds.") from error
        if path.is_file():
            raise InputError(f"{error} {raw.advice(path.stat().st_size, layout.shape)}") from error
        raise


def _gdal_can_place(path: Path) -> bool:
    """Whether a file that might be bare numbers has a header after all: inside it, beside it or in its name."""
    if path.suffix.lower() == ".hgt":
        name = path.name.upper()
        return name[0] in "NS" and name[1:3].isdigit() and name[3:4] in ("E", "W") and name[4:7].isdigit()
    with path.open("rb") as file:
        start = file.read(1024).lower()
    # A .hdr describes binary samples, so beside a table it is another file's, such as a .bil of the same name.
    headed = path.suffix.lower() in (*raw.TYPES, ".dat") and any(
        path.with_suffix(each).exists() for each in (".hdr", ".HDR")
    )
    return headed or any(word in start for word in GRID_HEADERS)
