"""Arrays with named axes and attributes, whether they come from zarr, a NumPy archive or a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from pipeline import InputError
from pipeline.stages.terrain.read import names, units
from pipeline.stages.terrain.read.raster import Placement, Raster, north_up, of_array

SYSTEM_KEYS = ("crs_wkt", "spatial_ref", "crs", "_CRS", "epsg", "proj:wkt2", "proj:code", "proj:epsg")
VOID_KEYS = ("_FillValue", "missing_value", "nodata")
VALUE_KEYS = (*VOID_KEYS, "scale_factor", "add_offset", "positive")


def describe(raster: Raster, name: str, attributes: Mapping[Any, Any]) -> Raster:
    """In place: what a variable's name and its CF attributes say of its values."""
    raster.units += units.stated_in(attributes) + list(filter(None, [names.unit_of(name)]))
    raster.surveyed |= bool(raster.units)
    positive = str(attributes.get("positive", "")).lower()
    if positive == "down":
        raster.positive = "down"
    elif positive != "up" and any(map(names.is_depth, (name, str(attributes.get("standard_name", ""))))):
        raster.positive = "unclear"  # charts give depths with either sign
    return raster


def of_variable(format: str, array: Any, name: str, attributes: Mapping[Any, Any], block: int) -> Raster:
    raster = describe(of_array(format, array, block), name, attributes)
    raster.gain, raster.offset = float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
    raster.surveyed |= (raster.gain, raster.offset) != (1, 0)
    marks = (attributes[key] for key in VOID_KEYS if key in attributes)
    raster.nodata = tuple(float(mark) for each in marks for mark in np.ravel(each) if isinstance(mark, np.number))
    return raster


def of_labelled(format: str, heights: xr.DataArray, crs: str | dict[str, Any] | None = None) -> Raster:
    """A raster whose axes may have coordinates: one east, and the other north or, like our own z, south."""
    heights = heights.squeeze()
    if heights.ndim == 2:
        first, second = (_axis(heights[dim]) for dim in heights.dims)
        heights = heights.transpose() if first in names.EASTWARD or second in names.NORTHWARD else heights
    block = heights.encoding.get("preferred_chunks", {}).get(next(iter(heights.dims), None), 1)
    raster = of_variable(format, heights.variable, str(heights.name or ""), heights.attrs, block)
    if heights.ndim != 2:
        return raster
    down, across = (heights[dim] for dim in heights.dims)
    east, south = (_even_step(axis) if axis.name in heights.coords else None for axis in (across, down))
    if south and _axis(down) in names.NORTHWARD:
        south = -south
    if east and south:
        middle = (float(axis.values.mean(dtype=np.float64)) for axis in (across, down))
        raster.placement = Placement((abs(east), abs(south)), (next(middle), next(middle)), crs, _unit(across, down))
        raster.surveyed, raster.blank = True, 0.0
    return north_up(raster, (east or 0) < 0, (south or 0) < 0)


def of_dataset(format: str, dataset: xr.Dataset, name: str) -> Raster:
    """A variable of a dataset that was opened undecoded, so that its voids and scale are applied as any file's are."""
    heights = dataset[name]
    mapping = dataset.get(heights.attrs.get("grid_mapping", "spatial_ref"), dataset.get("crs", heights))
    raster = of_labelled(format, heights, system_in(mapping.attrs, heights.attrs, dataset.attrs))
    raster.sea_level = float(dataset.attrs["sea_level"]) if dataset.attrs.get("sea_level") is not None else None
    return raster


def system_in(*holders: Mapping[Any, Any]) -> str | dict[str, Any] | None:
    """The coordinate system in the first of these sets of attributes that gives one."""
    for attributes in holders:
        for stated in filter(None, map(attributes.get, SYSTEM_KEYS)):
            text = str(stated.get("wkt", stated.get("url")) if isinstance(stated, dict) else stated)
            return f"EPSG:{text}" if text.isdigit() else text
        if "grid_mapping_name" in attributes:
            return dict(attributes)
    return None


def _axis(coordinate: xr.DataArray) -> str | None:
    told = (coordinate.name, *(coordinate.attrs.get(key, "") for key in ("axis", "standard_name", "units")))
    return next(filter(None, (names.axis_of(str(each)) for each in told)), None)


def _unit(*axes: xr.DataArray) -> str | None:
    for axis in axes:
        if stated := units.stated_in(axis.attrs) or list(filter(None, [names.unit_of(str(axis.name))])):
            return stated[0]
    return "degrees" if any(_axis(axis) in names.IN_DEGREES for axis in axes) else None


def _even_step(axis: xr.DataArray) -> float:
    """The signed step of an axis, which must be even but for rounding."""
    along = np.asarray(axis.values, dtype=np.float64)
    if len(along) < 2:
        raise InputError(f"expected at least 2 samples along {axis.name}, got {len(along)}.")
    step = float(along[-1] - along[0]) / (len(along) - 1)
    if not np.abs(np.diff(along) - step).max() < 0.25 * abs(step):
        raise InputError(f"its {axis.name} coordinates are not evenly spaced. Resample it to a regular grid.")
    return step
