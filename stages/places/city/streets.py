"""A city's share of the network: its node, its gates, and its own streets between them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pipeline import BuildError
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Gate, Site
from pipeline.stages.model.road import DECK, Junction, Road, RoadClass
from pipeline.stages.places.city.spokes import Spoke, street_points

SPARE = 0.9  # share of a class's cut and fill that a street may use
LEAD = 3.0  # m of level road outside a gate
APART = 10.0  # m, at least, between two nodes


def city_streets(
    terrain: Heightfield, site: Site, spokes: list[Spoke], level: float, classes: Mapping[str, RoadClass]
) -> tuple[tuple[float, float, float], tuple[Road, ...], tuple[Junction, ...], tuple[Gate, ...]]:
    """The node, on the street that comes nearest the middle, and the streets from each gate that lead to it.

    A street counts only as far as it keeps within the cut and fill of the highest class.
    """
    name, kind = next(iter(classes.items()))
    middle = np.array(site.at)
    spokes = [replace(spoke, length=_usable(terrain, spoke, level, kind)) for spoke in spokes]
    spokes = [spoke for spoke in spokes if spoke.length > 0]
    if not spokes:
        raise BuildError(
            f"places.{site.id}: no {name} can enter the city within its cut and fill. Move places.{site.id}.at."
        )
    depths = [min(spoke.along_to(middle), spoke.length) for spoke in spokes]
    main, depth = min(zip(spokes, depths, strict=True), key=lambda each: math.dist(each[0].at(each[1]), middle))

    crossings: dict[float, list[Spoke]] = {}
    for spoke in sorted(spokes, key=lambda spoke: -spoke.width):
        along = round(main.along_to(spoke.edge), 6)
        meets = spoke.outward @ main.outward == 0 and spoke.along_to(main.edge) <= spoke.length
        clear = all(along == other or abs(along - other) >= APART for other in (0.0, *crossings))
        if meets and clear and APART <= along <= main.length and spoke.along_to(main.edge) >= APART:
            crossings.setdefault(along, []).append(spoke)
    depth = (
        min(crossings, key=lambda along: abs(along - depth))
        if any(abs(a - depth) < APART for a in crossings)
        else depth
    )
    stops = {0.0: f"{site.id}_{main.name}", **{along: f"{site.id}_{along:.0f}" for along in crossings}, depth: site.id}
    entries = [main, *(spoke for each in crossings.values() for spoke in each)]
    for far in (spoke for spoke in spokes if spoke.outward @ main.outward < 0):
        through = main.along_to(far.edge)
        in_line = math.dist(main.at(through), far.edge) < 1e-6 and main.length + far.length >= through
        if in_line and through - max(stops) >= APART:
            stops[through] = f"{site.id}_{far.name}"
            entries.append(far)

    plan = {node: main.at(along) for along, node in stops.items()}
    plan |= {f"{site.id}_{spoke.name}": spoke.edge for spoke in entries[1:] if spoke.outward @ main.outward == 0}
    pairs = [(stops[a], stops[b], main.width) for a, b in pairwise(sorted(stops))]
    pairs += [(f"{site.id}_{each.name}", stops[a], each.width) for a, spokes in crossings.items() for each in spokes]
    streets = tuple(
        Road(
            f"{a}_in",
            name,
            min(width, kind.width),
            a,
            b,
            street_points(plan[a], plan[b], level),
            place=site.id,
            paved=True,
        )
        for a, b, width in pairs
    )
    at = {node: (float(x), level, float(z)) for node, (x, z) in plan.items()}
    gates = tuple(_gate(terrain, f"{site.id}_{spoke.name}", at, spoke, classes) for spoke in entries)
    return at[site.id], streets, tuple(Junction(*each) for each in at.items() if each[0] != site.id), gates


def _moved(terrain: Heightfield, plan: np.ndarray, level: float) -> np.ndarray:
    return level - np.array([base_at(terrain, *plan.T), ground_at(terrain, *plan.T)])


def _within(moved: np.ndarray, kind: RoadClass) -> np.ndarray:
    return ((-moved <= SPARE * kind.max_cut) & (moved <= SPARE * kind.max_fill)).all(axis=0)


def _usable(terrain: Heightfield, spoke: Spoke, level: float, kind: RoadClass) -> float:
    along = np.r_[np.arange(-LEAD, spoke.length), spoke.length]
    return float(
        along[np.logical_and.accumulate(_within(_moved(terrain, spoke.at(along), level), kind))].max(initial=0)
    )


def _gate(
    terrain: Heightfield,
    node: str,
    at: Mapping[str, tuple[float, float, float]],
    spoke: Spoke,
    classes: Mapping[str, RoadClass],
) -> Gate:
    lead = at[node] + np.outer([LEAD, LEAD / 2, 0.0], np.insert(spoke.outward, 1, 0.0))
    moved = _moved(terrain, lead[:, ::2], at[node][1])
    fitting = (name for name, kind in classes.items() if _within(moved, kind).all())
    return Gate(node, node, lead, tuple(spoke.outward.tolist()), (*fitting, DECK))
