"""A straight street as a pin keeps it, and back again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pipeline import BuildError
from pipeline.stages.deck.shape import left_of
from pipeline.stages.geometry.sounding import resculpted, sound
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.kept_plans import KeptLot, KeptRow
from pipeline.stages.model.pins import release
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.street.bench import LANE, Bench, Levelling, best_bench
from pipeline.stages.places.street.buildings import BuildingKeys
from pipeline.stages.places.street.plan import Lot
from pipeline.stages.places.street.street import Street

SOUNDINGS = 12


def _along(bench: Bench, count: int) -> np.ndarray:
    return bench.line(np.linspace(0, LANE + bench.street.length, count))[:, ::2]


def kept_row(terrain: Heightfield, bench: Bench, lots: Sequence[Lot]) -> KeptRow:
    def kept(lot: Lot) -> KeptLot:
        door = np.array(lot.building.door[::2]) - bench.at
        along = round(float(door @ bench.heading) - LANE, 3)
        return KeptLot(
            lot.building.id, lot.building.form, "left" if door @ left_of(bench.heading) > 0 else "right", along
        )

    ground = tuple(sound(terrain, _along(bench, SOUNDINGS)).tolist())
    return KeptRow(tuple(bench.heading.tolist()), bench.street.length, bench.grade, ground, tuple(map(kept, lots)))


def pinned_bench(
    terrain: Heightfield,
    key: str,
    row: KeptRow,
    street: Street,
    node: np.ndarray,
    keep_out: shapely.Geometry,
    lane: RoadClass,
    levelling: Levelling,
) -> Bench:
    """On its own heading, and with a new fall if the ground has changed."""
    bench = Bench(replace(street, length=row.length), node[::2], np.array(row.heading), float(node[1]), row.grade)
    if not (resculpted(terrain, _along(bench, len(row.ground)), row.ground).any() or keep_out.intersects(bench.shape)):
        return bench
    if refitted := best_bench(terrain, bench.street, node, keep_out, lane, levelling, row.heading):
        return refitted
    raise BuildError(
        f"{key} is pinned, and its street no longer lies on dry, free ground within "
        f"street.most_moved={levelling.most_moved:g} m of the hill. Put the ground back, or {release(key)}."
    )


def pinned_buildings(row: KeptRow, listed: Sequence[BuildingKeys]) -> list[BuildingKeys]:
    """Their signs still come from the list."""
    by_id = {each.id: each for each in listed}
    return [replace(by_id.get(lot.id, BuildingKeys()), **vars(lot)) for lot in row.buildings]
