"""NumPy's files, netCDF and zarr stores."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pipeline import InputError, depends_on
from pipeline.stages.terrain.read import names, units
from pipeline.stages.terrain.read.labelled import (
    SYSTEM_KEYS,
    VALUE_KEYS,
    of_dataset,
    of_labelled,
    of_variable,
    system_in,
)
from pipeline.stages.terrain.read.raster import (
    LIMIT,
    Layout,
    Raster,
    Strips,
    check_size,
    choose_layer,
    of_mapped,
    runs_of,
)

# SciPy says this as it lets go of a truncated file, which has been refused already.
warnings.filterwarnings("ignore", "Cannot close a netcdf_file")

NETCDF_ENGINES = {b"CDF\x01": "scipy", b"CDF\x02": "scipy", b"\x89HDF": "h5netcdf"}


@contextmanager
def _decoding(format: str) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        TypeError,
        IndexError,
        EOFError,
        OSError,
        KeyError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"it is truncated, damaged or not {format} of numbers.") from error


def open_npy(path: Path) -> Raster:
    with _decoding("a NumPy array"):
        return of_mapped("npy", lambda: np.lib.format.open_memmap(path, "r"))


def open_npz(path: Path, layout: Layout) -> Raster:
    with _decoding("a NumPy archive"), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        shapes = {name: _stored_shape(archive.zip, name) for name in archive.files}
        axes = [name for name, shape in shapes.items() if len(shape) in (1, 2) and names.axis_of(name)]
        grids = [name for name, shape in shapes.items() if len(shape) >= 2]
        name = choose_layer([each for each in grids if layout.layer or each not in axes] or grids, layout.layer)
        check_size(shapes[name][0], int(np.prod(shapes[name][1:])), "Save it as .npy, which can be cropped.")
        told = {key: archive[key].item() for key, shape in shapes.items() if shape in ((), (1,)) and _tells(key)}
        told = {key: value.decode() if isinstance(value, bytes) else value for key, value in told.items()}
        heights = xr.DataArray(archive[name], name=name, attrs=told)
        if heights.ndim == 2:
            axes += [each for each in ("z", "Z") if len(shapes.get(each, ())) == 1]
            heights = _with_axes(heights, {axis: archive[axis] for axis in axes if axis != name})
        raster = of_labelled("npz", heights, system_in(told))
        if shapes.get("cell") in ((), (1,), (2,)):
            x, z = np.broadcast_to(archive["cell"], 2)
            raster.cell = float(x), float(z)
        return raster


def _tells(key: str) -> bool:
    """Only what is used is read, since an archive's other members may be pickles."""
    return key in (*SYSTEM_KEYS, *VALUE_KEYS) or bool(units.stated_in({key: "m"}))


def _with_axes(heights: xr.DataArray, coordinates: dict[str, np.ndarray]) -> xr.DataArray:
    """Fit arrays of coordinates, single or from `meshgrid`, to the axes. On a square, rows are taken to run east."""
    for name, values in coordinates.items():
        fitting = [axis for axis in (0, 1) if len(values) == heights.shape[axis]] or [
            axis for axis in (0, 1) if len(values) == heights.shape[axis] + 1
        ]
        if values.ndim == 2:
            fitting = [axis for axis in (0, 1) if values.shape == heights.shape and not np.ptp(values, 1 - axis).any()]
        if not fitting:
            continue
        axis = fitting[-1 if names.axis_of(name) in names.EASTWARD else 0]
        along = values.take(0, 1 - axis) if values.ndim == 2 else values[: heights.shape[axis]]
        if heights.dims[axis] not in heights.coords:
            heights = heights.rename({heights.dims[axis]: name}).assign_coords({name: along})
    if not heights.coords and any(values.shape == heights.shape for values in coordinates.values()):
        raise InputError(f"its {' and '.join(coordinates)} do not form a regular grid. Resample it to one.")
    return heights


def _stored_shape(archive: Any, name: str) -> tuple[int, ...]:
    with archive.open(f"{name}.npy") as member:
        if np.lib.format.read_magic(member) == (1, 0):
            return np.lib.format.read_array_header_1_0(member)[0]
        return np.lib.format.read_array_header_2_0(member)[0]


def open_netcdf(path: Path, layout: Layout) -> Raster | None:
    """None unless the heights are one grid with coordinates, which GDAL obeys only if they are labelled its way."""
    with path.open("rb") as file:
        engine = NETCDF_ENGINES.get(file.read(4))
    if not engine:
        return None

    @contextmanager
    def opened() -> Iterator[xr.Dataset]:
        options: dict[str, Any] = {"phony_dims": "sort"} if engine == "h5netcdf" else {}
        with _decoding("a netCDF file"), xr.open_dataset(path, engine=engine, decode_cf=False, **options) as dataset:
            yield dataset

    def read(rows: slice, cols: slice) -> Strips:
        # A classic file is mapped into memory, where all that was read stays until it is closed.
        for run in runs_of(rows, cols, LIMIT) if engine == "scipy" else [rows]:
            with opened() as dataset:
                yield from of_dataset("netCDF", dataset, name).read(run, cols)

    with opened() as dataset:
        axes = {str(name): [dim for dim, size in each.sizes.items() if size > 1] for name, each in dataset.items()}
        grids = [name for name, dims in axes.items() if len(dims) == 2 and all(dim in dataset.coords for dim in dims)]
        if not grids or (layout.layer is not None and layout.layer not in grids):
            return None
        name = choose_layer([grid for grid in grids if not names.axis_of(grid)] or grids, layout.layer)
        return replace(of_dataset("netCDF", dataset, name), read=read)


def open_zarr(path: Path, layout: Layout) -> Raster:
    import zarr

    with _decoding("a zarr store"):
        root = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
        if isinstance(root, zarr.Array) and any((path.parent / name).is_file() for name in ("zarr.json", ".zgroup")):
            depends_on(path.parent)  # its coordinates are its neighbours in the group
            return open_zarr(path.parent, replace(layout, layer=path.name))
        if isinstance(root, zarr.Array):
            name, array = "", root
        else:
            members = root.members(max_depth=None)
            arrays = {name: array for name, array in members if isinstance(array, zarr.Array) and array.ndim > 1}
            name = choose_layer(sorted(arrays), layout.layer)
            array = arrays[name]
        group, _, variable = name.rpartition("/")
        if name and (getattr(array.metadata, "dimension_names", None) or "_ARRAY_DIMENSIONS" in array.attrs):
            dataset = xr.open_zarr(root.store, group=group or None, chunks=None, consolidated=False, decode_cf=False)
            raster = of_dataset("zarr", dataset, variable)
        else:
            raster = of_variable("zarr", array, variable, dict(array.attrs), max(array.chunks[:-1], default=1))
        raster.blank = float(array.fill_value or 0)

    def read(rows: slice, cols: slice) -> Strips:
        with _decoding("a zarr store"):
            yield from raster.read(rows, cols)

    return replace(raster, read=read)
