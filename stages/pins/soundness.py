"""Whether pins hang together, as they may not after a merge or an edit by hand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pipeline import InputError
from pipeline.stages.model.kept_plans import KeptVillage
from pipeline.stages.model.pins import Pins, PlacePin, RoadPin
from pipeline.stages.model.road import DECK

PARTS = {"spot": {"clearing"}, "street": {"clearing", "row"}, "village": {"village"}, "city": {"city"}}


def check_pins(pins: Pins) -> None:
    for name, pin in pins.by_id.items():
        faults = _place_faults(pin) if isinstance(pin, PlacePin) else _road_faults(name, pin, pins)
        if fault := next(faults, None):
            raise InputError(f"{name} {fault}. Restore the file from version control, or delete that pin from it.")


def _is_line(points: Sequence[Sequence[float]], least: int) -> bool:
    return len(points) >= least and all(a != b for a, b in pairwise(points))


def _place_faults(pin: PlacePin) -> Iterator[str]:
    if {name for name, part in vars(pin.plan).items() if part} != PARTS[pin.kind]:
        yield f"is a {pin.kind}, whose plan must hold just {' and '.join(sorted(PARTS[pin.kind]))}"
    if pin.plan.row and not (pin.plan.row.buildings and pin.plan.row.ground):
        yield "has a row with no buildings or no ground"
    if pin.plan.village:
        yield from _village_faults(pin.plan.village)


def _village_faults(village: KeptVillage) -> Iterator[str]:
    streets, buildings = village.streets, village.buildings
    if not (streets and buildings and village.gates and village.plots):
        yield "has no streets, buildings, gates or plots"
    if not all(_is_line(line, 2) for line in (*(s.points for s in streets), *(gate.lead for gate in village.gates))):
        yield "has a street or a gate that is not a line"
    rings = [ring for each in buildings for ring in (each.footprint, *(block.ring for block in each.blocks))]
    if not all(_is_line(ring, 3) for ring in (village.square, village.outline, *rings)):
        yield "has an outline or a footprint with too few corners"
    if not all(each.blocks for each in buildings) or len({each.id for each in buildings}) < len(buildings):
        yield "has a building with no blocks, or two with one id"
    if not all(re.fullmatch(r"[we]\d{1,6}[ns]\d{1,6}", name) for name in village.plots):
        yield "has a plot whose name is not like e12n30"
    if not village.plots.keys() >= set(village.yards):
        yield "has a yard that is not among its plots"
    if any(g.street >= len(streets) or streets[g.street].points[-1][:3:2] != g.lead[0] for g in village.gates):
        yield "has a gate that is not at the end of its street"
    for quay in village.harbour.quays if village.harbour else ():
        if not _is_line(quay.line, 2) or len(quay.edge) != len(quay.line):
            yield "has a quay whose edge does not match its line"


def _road_faults(name: str, pin: RoadPin, pins: Pins) -> Iterator[str]:
    known = pins.by_id
    yield from (f"needs {other}, which is not pinned" for other in pin.needs if other not in known)
    needed = {*pin.needed("places"), *pin.needed("roads")}
    if (
        all(isinstance(step, str) for step in pin.route)
        or not needed >= {pin.from_, pin.to}
        or (pin.class_ == DECK) != bool(pin.width)
    ):
        yield "lacks its route, its ends or its width"
    for way in pin.ways:
        if not _is_line(way.points, 2) or any(not a <= b < len(way.points) for a, b in way.bridges + way.landings):
            yield "has a way that is not a line, or a bridge that is not on it"
    for step in pin.route:
        if isinstance(step, str):
            sound = f"places.{step}" in pin.needs
        else:
            ways = pins.roads[step.road].ways if f"roads.{step.road}" in (name, *pin.needs) else ()
            sound = step.way < len(ways) and max(step.first, step.last) < len(ways[step.way].points)
        if not sound:
            yield "has a route that leaves the pinned roads"
    if name in with_needs(pin.needs, pins):
        yield "needs itself"


def with_needs(ids: Sequence[str], pins: Pins) -> set[str]:
    """These ids, all that they need, and all that those need in turn."""
    known, found, waiting = pins.by_id, set(), list(ids)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += pin.needs if isinstance(pin := known.get(name), RoadPin) else ()
    return found
