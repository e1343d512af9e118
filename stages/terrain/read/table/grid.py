"""A table whose rows and columns are those of the map."""

import re

import numpy as np
import xarray as xr

from pipeline.stages.terrain.read import names
from pipeline.stages.terrain.read.labelled import of_labelled
from pipeline.stages.terrain.read.raster import Raster, of_array
from pipeline.stages.terrain.read.table.cells import Table
from pipeline.stages.terrain.read.table.fields import evenly_spaced, fields_of, number


def as_grid(table: Table) -> Raster:
    # Only the outer columns may be labels: leaving out an inner one would close up the map.
    columns = list(range(table.columns[0], table.columns[-1] + 1)) if table.columns else []
    table.require_numbers(columns)
    with np.errstate(over="ignore"):
        values = table.values[:, slice(columns[0], columns[-1] + 1) if columns else slice(0)].astype("f", copy=False)
    if axes := _edge_coordinates(table, columns):
        raster = of_labelled("table", xr.DataArray(values, axes))
    else:
        if not table.header and _counts_up(values):
            table.notes.append("The table's first row numbers its columns, and was skipped.")
            values = values[1:]
        if 0 in columns and _counts_up(values.T):
            table.notes.append("The table's first column numbers its rows, and was skipped.")
            values = values[:, 1:]
        raster = of_array("table", values)
    raster.units += table.noted_units()
    # A unit in a heading counts only if every heading has it.
    headed = {names.unit_of(table.header[column]) for column in columns} if table.header else set()
    raster.units += [unit for unit in headed if unit and len(headed) == 1]
    raster.notes[:0] = table.notes
    return raster


def _edge_coordinates(table: Table, columns: list[int]) -> list[tuple[str, np.ndarray]] | None:
    """The coordinates above and beside a pivoted table. None where they could be mere numbers of rows and columns."""
    lines = table.lines
    if not (
        table.header
        and columns
        and columns[0] == 1
        and evenly_spaced(table.header[1 : columns[-1] + 1], lines.delimiter)
    ):
        return None
    firsts = [fields_of(row, lines.delimiter)[0] for row in lines.rows]
    down, across = (
        np.array([number(text, table.comma) for text in texts], float)
        for texts in (firsts, table.header[1 : columns[-1] + 1])
    )
    if len(down) < 2 or not np.isfinite(down).all():
        return None
    corner = re.split(r"[/\\]", table.header[0])[0]
    axis, step = names.axis_of(corner), down[1] - down[0]
    counted = step > 0 and (down[0] in (0, step) or (step == 1 and not axis))
    if counted and axis in (None, "x", "y"):
        return None
    if corner == "z":  # as in our own files
        return [("z", down), ("x", across)]
    if axis in names.EASTWARD:
        return [(corner, down), ("y", across)]
    return [(corner if axis else "y", down), ("x", across)]


def _counts_up(values: np.ndarray) -> bool:
    """Whether the first row is 0, 1, 2... or 1, 2, 3..., and stands apart from the ground that follows it."""
    if min(values.shape) < 3 or values[0, 0] not in (0, 1) or not (np.diff(values[0]) == 1).all():
        return False
    steps = np.nan_to_num(np.abs(np.diff(values[:3], axis=0))).mean(axis=1)
    return bool(steps[0] > 4 * steps[1] + 1)
