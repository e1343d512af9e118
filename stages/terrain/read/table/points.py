"""A table that lists points, each with its two coordinates and a height."""

import re
import string
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import xarray as xr

from pipeline import InputError, did_you_mean
from pipeline.stages.terrain.read import names
from pipeline.stages.terrain.read.labelled import of_labelled
from pipeline.stages.terrain.read.raster import Layout, Raster, check_size, choose_layer
from pipeline.stages.terrain.read.table.cells import POINT_COLUMNS, Table

# Columns that programs add, and that hold no heights.
BOOKKEEPING = re.compile(
    r"(?i)(point|object|[fo])?[ _]?id_?|index|unnamed: \d+|nr|no\.?|#|band|spatial_ref|crs|rows?|col(umn)?s?"
)
SPARSEST = 4  # places on the grid for each point
FEW = 100  # unnamed points that might as well be a narrow grid of heights
SEARCHED = 12  # columns, at most, in which unnamed axes are looked for


@dataclass(frozen=True)
class Lattice:
    """The distinct values of two columns, and each point's place among them."""

    east: np.ndarray
    north: np.ndarray
    places: np.ndarray


def as_points(table: Table, layout: Layout) -> Raster | None:
    """The grid that a list of points fills. None if the table is itself a grid of heights."""
    titles = {at: table.header[at] if table.header and table.header[at] else str(at + 1) for at in table.columns}
    listed = ", ".join(list(titles.values())[:POINT_COLUMNS])
    if layout.axes is not None:
        if len(layout.axes) != 2:
            raise InputError(f"expected terrain.axes=[east,north], two of its columns ({listed}), got {layout.axes}.")
        east, north = (_column(titles, wanted, "terrain.axes") for wanted in layout.axes)
        pairs = [(east, north)]
    else:
        pairs = _named_pairs(titles) or _unnamed_pairs(table, titles, listed)
    if not pairs:
        if layout.layer is not None:
            raise InputError(
                f"terrain.layer={layout.layer} picks a column of a list of points, but this table has no x and y. "
                "Leave it out, or name them with terrain.axes=[east,north]."
            )
        return None
    found = ((pair, lattice) for pair in pairs if (lattice := _lattice(table, pair)))
    (east, north), lattice = next(found, (pairs[0], None))
    table.require_numbers([east, north])
    if not np.isfinite(table.values[:, [east, north]]).all():
        raise InputError("one of its points has no x or no y.")
    if not lattice:
        raise InputError(
            f"by {titles[east]} and {titles[north]}, its points do not lie one each on a regular grid. Interpolate "
            f"them to a raster first, or name other columns among {listed} with terrain.axes=[east,north]."
        )
    up = _height_column(table, titles, {at for pair in pairs for at in pair}, layout.layer)
    table.require_numbers([up])
    check_size(len(lattice.north), len(lattice.east), "Save a smaller part.")
    grid = np.full((len(lattice.north), len(lattice.east)), np.nan, np.float32)
    with np.errstate(over="ignore"):
        grid.flat[lattice.places] = table.values[:, up]
    indexed = _is_row(titles[north])
    southward = indexed or (names.is_height(titles[north]) and not layout.axes)
    axes = [("z" if southward else "y", lattice.north, _unit(titles[north])), ("x", lattice.east, _unit(titles[east]))]
    raster = of_labelled("table of points", xr.DataArray(grid, axes, name=titles[up]))
    raster.placement = None if indexed else raster.placement
    raster.units += table.noted_units()
    ways = "east, south and up" if southward else "east, north and up"
    taken = f"Columns {titles[east]}, {titles[north]} and {titles[up]} are taken as {ways}."
    raster.notes = [*table.notes, taken]  # points have no order, so no turning is reported
    return raster


def _column(titles: dict[int, str], wanted: str, key: str) -> int:
    """By its name, with or without a unit in brackets, or by its number."""
    spellings = {str(at + 1): at for at in titles}
    for spell in (lambda title: re.split(r"\s*[(\[]", title)[0].lower(), str.lower, str):
        spellings |= {spell(title): at for at, title in titles.items()}
    for name in (str(wanted), str(wanted).lower()):
        if name in spellings:
            return spellings[name]
    known = list(titles.values())[:POINT_COLUMNS]
    raise InputError(
        f"{key}={wanted} is not among its columns of numbers: {', '.join(known)}.{did_you_mean(str(wanted), known)}"
    )


def _is_row(title: str) -> bool:
    return title.lower() == "row"


def _unit(title: str) -> dict[str, str]:
    unit = names.unit_of(title) or ("degrees" if names.axis_of(title) in names.IN_DEGREES else None)
    return {"units": unit} if unit else {}


def _is_lettered(titles: dict[int, str]) -> bool:
    """A spreadsheet's A, B, C..., among which E, N, X and Y mean nothing."""
    return "".join(titles.values()).upper()[:26] == string.ascii_uppercase[: len(titles)]


def _named_pairs(titles: dict[int, str]) -> list[tuple[int, int]]:
    if len(titles) > POINT_COLUMNS or _is_lettered(titles):
        return []
    axes = {at: names.axis_of(title) for at, title in titles.items()}
    east, north = ([at for word in way for at in axes if axes[at] == word] for way in (names.EASTWARD, names.NORTHWARD))
    # With no y, z runs south, as in our own files.
    north = north or [at for at, title in titles.items() if re.match(r"(?i)z\b", title) and len(titles) > 2]
    cols = [at for at, title in titles.items() if title.lower() in ("col", "column")]
    return list(product(east, north)) or list(product(cols, [at for at in titles if _is_row(titles[at])]))


def _unnamed_pairs(table: Table, titles: dict[int, str], listed: str) -> list[tuple[int, int]]:
    """Three columns with no telling names are x, y and height. Any others that look like points are refused."""
    count, columns = len(table.values), list(titles)

    def lie_on_a_grid(pair: tuple[int, int]) -> bool:
        lattice = _lattice(table, pair)
        return lattice is not None and (count > FEW or count == len(lattice.east) * len(lattice.north))

    numbered = len({re.sub(r"\d+", "", title) for title in titles.values()}) == 1 or _is_lettered(titles)
    if len(columns) == 3 and numbered and (count > FEW or lie_on_a_grid((columns[0], columns[1]))):
        return [(columns[0], columns[1])]
    searched = 3 <= len(columns) <= SEARCHED and count >= 9
    if searched and ((len(columns) == 3 and count > FEW) or any(map(lie_on_a_grid, combinations(columns, 2)))):
        raise InputError(
            f"it looks like a list of points, but it is not clear which of its columns ({listed}) are coordinates. "
            "Name them with terrain.axes=[east,north], and the heights with terrain.layer."
        )
    return []


def _lattice(table: Table, pair: tuple[int, int]) -> Lattice | None:
    """None unless the points lie one each on a grid."""
    (east, cols), (north, rows) = (np.unique(table.values[:, column], return_inverse=True) for column in pair)
    if min(len(east), len(north)) < 2 or len(east) * len(north) > SPARSEST * len(rows):
        return None
    places = rows * len(east) + cols
    return Lattice(east, north, places) if np.bincount(places).max() == 1 else None


def _height_column(table: Table, titles: dict[int, str], axes: set[int], layer: str | None) -> int:
    if layer is not None:
        column = _column(titles, layer, "terrain.layer")
        if column in axes:
            raise InputError(
                f"terrain.layer={layer} is a coordinate. Name the other two with terrain.axes=[east,north]."
            )
        return column
    for at, name in enumerate(table.header):
        if at not in titles and names.is_height(name):
            table.require_numbers([at])
    others = {at: title for at, title in titles.items() if at not in axes and not BOOKKEEPING.fullmatch(title)}
    if not others:
        raise InputError("its points have an x and a y, but no height.")
    twice = len(set(others.values())) < len(others)
    by_name = {f"{at + 1}: {title}" if twice else title: at for at, title in others.items()}
    return by_name[choose_layer(list(by_name), None, "columns of numbers")]
