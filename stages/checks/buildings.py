"""The rules of the town: one can walk into every building, floors are off the ground, and the mouth is free."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.stages.checks.clearance import LEAST, extremes, gaps_under
from pipeline.stages.checks.underfoot import Paths, check_walk
from pipeline.stages.deck.boxes import axes_of, rotation_of
from pipeline.stages.deck.shape import Rules
from pipeline.stages.deck.solids import Solids
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Area

MOVE = "Change town.at, town.buildings or town.forms."
FLOOR = Rule("floor", "a building's floor is only {} over the ground", "Change town.at or town.floor_lift.")
APRON = Rule("apron", "the ground stands {} through an apron", MOVE)
MOUTH = Rule("mouth", "{} of a building's boxes stand in the ridge's mouth", "Change town.at, or use town=B.", unit="")


def check_doors(
    solids: Solids, buildings: Sequence[Mapping[str, Any]], street: np.ndarray, half: float, rules: Rules, radius: float
) -> list[Finding]:
    """Walk from the middle of each floor over the sill and the apron to the middle of the street.

    `half` is half of the narrowest doorway.
    """
    ways_out = [np.array([building[point] for point in ("at", "door", "apron")]) for building in buildings]
    centre = Polyline(street)
    lines = [np.r_[way_out, centre.at(centre.station_of(way_out[-1:, ::2]))] for way_out in ways_out]
    findings = check_walk(solids, Paths.along(lines, half - radius, radius), rules)
    return [replace(finding, on="aprons", rule=replace(finding.rule, fix=MOVE)) for finding in findings]


def check_floors(
    solids: Solids, buildings: Sequence[Mapping[str, Any]], terrain: Heightfield, lift: float
) -> list[Finding]:
    at, door = (np.array([building[point] for building in buildings]) for point in ("at", "door"))
    tops = solids.trace(at, (at + door) / 2, (solids.tag == "floor") & (solids.part == "town"), 1.0, 1.0)
    gaps = gaps_under(terrain, *solids.tops(np.unique(tops.box)))
    return [replace(finding, on="town") for finding in FLOOR.at_least(lift, *extremes(terrain, gaps, LEAST))]


def check_aprons(
    solids: Solids, buildings: Sequence[Mapping[str, Any]], terrain: Heightfield, lip: float
) -> list[Finding]:
    door, street = (np.array([building[point] for building in buildings]) for point in ("door", "apron"))
    tops = solids.trace(door, street, (solids.tag == "floor") & (solids.part == "town"), 1.0, 1.0)
    gaps, places = extremes(terrain, gaps_under(terrain, *solids.tops(np.unique(tops.box))), LEAST)
    return [replace(finding, on="town") for finding in APRON.at_most(lip, np.maximum(-gaps, 0.0), places)]


def check_mouth(solids: Solids, mouth: Area) -> list[Finding]:
    town, (x, _, z) = solids.part == "town", mouth.center
    across, _, deep = axes_of(rotation_of(mouth.yaw))[:, None]
    low, high = (extreme(solids.center[town, 1]) for extreme in (np.min, np.max))
    middle = np.array([[x, low, z]])
    _, box, _, _ = solids.sweep(middle, across * mouth.size[0] / 2, deep * mouth.size[-1] / 2, town, 0.0, high - low)
    findings = MOUTH.at_most(0, np.array([len(box)]), np.r_[solids.center[box], middle])
    return [replace(finding, on="town") for finding in findings]
