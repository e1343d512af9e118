"""Where the city stands in the world, and the places round its plinth at which a spur may arrive."""

import math
from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.city.cells import WALK, passable
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import CityAt, PlinthConfig, fit_plinth

GATES_A_SIDE = 40  # the most that are offered
GATE_POST = 1.0  # m of parapet, at least, between a gate and the plinth's corner
SIDES = np.array([[0.0, -1.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]])  # outward: north, east, south, west


@stage
def city_site(
    terrain: Heightfield,
    subdivide_city: xr.Dataset,
    *,
    at: CityAt,
    plinth: PlinthConfig,
    width: Annotated[float, Key("deck.width"), Range(gt=0)],
) -> xr.Dataset:
    """`attrs["plinth"]` is None for a city that stays a separate scene. Otherwise each gate is a point `at` on the
    plinth's edge, its `outward` heading, and the open `entry` cell behind it. The plan's inside leaves no trace here.
    """
    cells, tile = subdivide_city["cells"].values, subdivide_city.attrs["tile"]
    rows, cols = cells.shape
    extent = [cols * tile, rows * tile]

    def separate(reason: str | None) -> xr.Dataset:
        notes = [f"The city ({extent[0]:g} x {extent[1]:g} m) stays a separate scene: {reason}."] if reason else []
        return xr.Dataset(attrs={"plinth": None, "notes": notes})

    fitted = fit_plinth(terrain, at, extent, plinth)
    if not isinstance(fitted, dict):
        return separate(fitted)
    west, north = np.subtract(fitted["center"], np.divide(extent, 2)).tolist()
    entry, outward = _open_edges(cells)
    gates = (entry + 0.5) * tile + outward * (tile / 2 + plinth.margin) + (west, north)
    from_corner = (np.divide(fitted["size"], 2) - np.abs(gates - fitted["center"]))[outward == 0]
    roomy = from_corner >= width / 2 + GATE_POST
    if not roomy.any():
        return separate("no cell on its edge is open for a spur to reach. Open one in city.path")
    return xr.Dataset(
        {
            "at": (("gate", "xz"), gates[roomy]),
            "outward": (("gate", "xz"), outward[roomy]),
            "entry": (("gate", "col_row"), entry[roomy]),
        },
        attrs={
            "plinth": fitted,
            "city": {"origin": [west, fitted["level"], north], "tile": tile, "size": [cols, rows]},
        },
    )


def _open_edges(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A spread of the edge cells that can be walked on, as (col, row), and the heading out of the city from each."""
    rows, cols = cells.shape
    across, down = np.arange(cols), np.arange(rows)
    edges = ((across, 0), (cols - 1, down), (across, rows - 1), (0, down))
    entries = []
    for col, row in edges:
        edge = np.column_stack(np.broadcast_arrays(col, row))[passable(cells[row, col], WALK)]
        entries.append(edge[:: max(1, math.ceil(len(edge) / GATES_A_SIDE))])
    return np.concatenate(entries), np.repeat(SIDES, [len(edge) for edge in entries], axis=0)
