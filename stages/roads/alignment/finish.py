"""From the search's line to a road in plan and profile."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.roads.alignment import steps
from pipeline.stages.roads.alignment.corridor import ABUTMENT, Corridor, turns, within
from pipeline.stages.roads.alignment.limits import REST_REACH, REST_SLOPE
from pipeline.stages.roads.alignment.profile import NoProfile, Profile, Rest, Tie, fit_profile
from pipeline.stages.roads.alignment.request import Ports, Request
from pipeline.stages.roads.alignment.smooth import Draft, clearances, smoothed

GRAZE = 1.5  # m
VIADUCT_GRADE = 0.95  # of the search's, which leaves room for vertical curves


def finish(request: Request, land: steps.Land, points: np.ndarray, bridged: np.ndarray, ends: Ports) -> Profile:
    """Smoothed, if the smooth line has a profile too. `ends` are its two ports."""
    start, end = Tie(points[0, 1], ends.grade[0]), Tie(points[-1, 1], -ends.grade[1])

    def fit(room: Corridor) -> Profile:
        length = room.line.length
        at_ends = [(0.0, ends.rest[0]), (length - ends.rest[1], length)]
        rests = [Rest(first, last, request.rest_grade) for first, last in at_ends if last > first]
        return fit_profile(room, request.kind, start, end, rests + _rests(room, points[:, 1], request))

    plan = Polyline(points[:, ::2])
    draft = Draft(points, bridged, np.zeros_like(bridged), np.zeros_like(bridged))
    if land.viaduct:
        draft = replace(draft, overpass=_overpasses(plan, land, ends))
        draft = replace(draft, aloft=_aloft(draft.corridor(plan, land, request), land, start, end))
    if room := smoothed(draft, land, request):
        with suppress(NoProfile):
            return fit(room)
    return fit(draft.corridor(plan, land, request))


def _overpasses(line: Polyline, land: steps.Land, ends: Ports) -> np.ndarray:
    """Where it does more than graze the room that another road needs. Its stubs lie in that by right."""
    between = (line.stations > ends.stub[0]) & (line.stations < line.length - ends.stub[1])
    return within(line, between & np.isfinite(clearances(land, line.plan, np.nan, -GRAZE)), 4 * GRAZE) & between


def _aloft(room: Corridor, land: steps.Land, start: Tie, end: Tie) -> np.ndarray:
    """Where even the lowest profile would need about all the fill that there is, or more."""
    lowest, _ = room.in_reach(start.height, end.height, VIADUCT_GRADE * land.grade / room.steepest.max())
    return within(room.line, lowest > room.banked - 0.2 * land.fill, ABUTMENT)


def _rests(room: Corridor, heights: np.ndarray, request: Request) -> list[Rest]:
    """One in each part of the line, where the search's `heights` are gentle and another road could best leave it."""
    line, clear = room.line, 4 * REST_REACH
    before, after = (np.interp(line.stations + side * REST_REACH, line.stations, heights) for side in (-1, 1))
    trouble = 3 * room.side_slope + np.abs(after - before) / REST_REACH / request.kind.max_grade
    trouble += np.abs(turns(line)) / np.gradient(line.stations) * request.kind.radius
    trouble[within(line, room.bridged, clear) | (room.side_slope > REST_SLOPE)] = np.inf
    usable = np.flatnonzero((line.stations > clear) & (line.stations < line.length - clear))
    parts = np.array_split(usable, math.ceil(line.length / request.rest_every)) if len(usable) else []
    best = [part[np.argmin(trouble[part])] for part in parts if len(part) and np.isfinite(trouble[part]).any()]
    return [Rest(line.stations[i] - REST_REACH, line.stations[i] + REST_REACH, request.rest_grade) for i in best]
