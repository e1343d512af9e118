"""Where the city stands in the seeds' world, and the gates round its plinth at which the spur may arrive."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pipeline import BuildError, Key, Range, stage
from pipeline.stages.city.cells import WALK, passable
from pipeline.stages.city.results import CityPlan
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan
from pipeline.stages.model.place import Gate
from pipeline.stages.model.road import DECK
from pipeline.stages.places.city.fit import Block, CityAt, PlinthConfig, fit_plinth
from pipeline.stages.places.city.frame import SIDES, CityFrame

GATES_A_SIDE = 40  # the most that are offered
GATE_POST = 1.0  # m of parapet, at least, between a gate and the plinth's corner


@dataclass(frozen=True)
class CitySite:
    """`plinth` is None for a city that stays a separate scene. The plan's inside leaves no trace here.

    Each gate leads from the plinth's edge to the middle of the open cell behind it.
    """

    plinth: Block | None = None
    frame: CityFrame | None = None
    gates: tuple[Gate, ...] = ()
    notes: tuple[str, ...] = ()


@stage(when={"places": None, "city.kind": ["subdivide", "file"]})
def city_site(
    way_terrain: Heightfield,
    subdivide_city: CityPlan,
    *,
    at: CityAt,
    plinth: PlinthConfig,
    width: Annotated[float, Key("deck.width"), Range(gt=0)],
) -> CitySite:
    """A city at `city.at` must fit. One that nobody placed joins the world if the island's kept ground holds it."""
    cells, tile = subdivide_city.cells, subdivide_city.tile
    extent = [count * tile for count in cells.shape[::-1]]

    def site_at(center: Plan) -> CitySite:
        block = fit_plinth(way_terrain, center, extent, plinth)
        frame = CityFrame.on(block.top, cells, tile)
        if not (gates := _gates(cells, frame, block, plinth.margin, width)):
            raise BuildError("No cell on the city's edge is open for a spur to reach. Open one in city.path.")
        return CitySite(block, frame, gates)

    if at is not None:
        return site_at(at)
    if way_terrain.landmarks is None:
        return CitySite()
    kept = way_terrain.landmarks.city_ground
    room = np.subtract(kept.size, 2 * plinth.margin)
    try:
        if (extent <= room).all():
            return site_at(kept.center)
        reason = f"It is too large for its ground, which holds {room[0]:g} x {room[1]:g} m. Lower city.size."
    except BuildError as error:
        reason = str(error)
    return CitySite(notes=(f"The city stays a separate scene. {reason}",))


@stage(name="city_site", when={"city.kind": "none", "places": None})
def no_city_site() -> CitySite:
    return CitySite()


def _gates(cells: np.ndarray, frame: CityFrame, block: Block, margin: float, width: float) -> tuple[Gate, ...]:
    """In front of a spread of the edge cells that can be walked on."""
    rows, cols = cells.shape
    across, down = np.arange(cols), np.arange(rows)
    edges: list[tuple[Any, Any]] = [(across, 0), (cols - 1, down), (across, rows - 1), (0, down)]
    gates = []
    for (col, row), (side, outward) in zip(edges, SIDES.items(), strict=True):
        edge = np.column_stack(np.broadcast_arrays(col, row))[passable(cells[row, col], WALK)]
        for entry in edge[:: max(1, math.ceil(len(edge) / GATES_A_SIDE))]:
            lead = frame.at(entry + 0.5) + np.outer([frame.tile / 2 + margin, 0], [outward[0], 0, outward[1]])
            along = int(outward[0] != 0)
            if block.top.size[along] / 2 - abs(lead[0, 2 * along] - block.top.center[along]) >= width / 2 + GATE_POST:
                gates.append(Gate(f"city_{side}_{entry[along]}", "city", lead, outward, (DECK,)))
    return tuple(gates)
