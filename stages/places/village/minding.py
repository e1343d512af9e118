"""A village minds only the keep-out areas that it would run into, so that one drawn beside it leaves it as it was."""

from collections.abc import Callable

import numpy as np
import shapely

from pipeline.stages.places.village.gates import Exit
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import unit, xz

MARGIN = 1.0  # m round the outline
RUN_OUT = 24.0  # m ahead of a gate that a road needs to get away


def plan_minding(keep_out: shapely.Geometry, plan_round: Callable[[shapely.Geometry], Plan | None]) -> Plan | None:
    areas = shapely.get_parts(keep_out)
    minded = np.zeros(len(areas), dtype=bool)
    while (plan := plan_round(shapely.union_all(areas[minded]))) and (met := _met(plan, areas) & ~minded).any():
        minded |= met
    return plan


def _met(plan: Plan, areas: np.ndarray) -> np.ndarray:
    """Those on its ground, and those before its gates if they shut every one of the widest."""

    def width(way: Exit) -> float:
        return plan.network.streets[way.street].width

    def ahead(way: Exit) -> shapely.LineString:
        return shapely.linestrings(xz(way.lead[-1] + unit(way.lead[-1] - way.lead[-2]) * np.array([0, RUN_OUT])))

    widest = max(map(width, plan.exits))
    shut = np.array([shapely.dwithin(areas, ahead(way), widest) for way in plan.exits if width(way) == widest])
    return np.asarray(shapely.dwithin(areas, plan.outline, MARGIN) | (shut.any(axis=0) & shut.any(axis=1).all()))
