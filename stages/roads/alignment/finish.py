"""From the search's line to a road in plan and profile."""

import math
from contextlib import suppress

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.roads.alignment import steps
from pipeline.stages.roads.alignment.corridor import Corridor, corridor, turns, within
from pipeline.stages.roads.alignment.limits import REST_REACH, REST_SLOPE
from pipeline.stages.roads.alignment.profile import NoProfile, Profile, Rest, Tie, fit_profile
from pipeline.stages.roads.alignment.request import Ports, Request
from pipeline.stages.roads.alignment.smooth import smoothed


def finish(request: Request, land: steps.Land, points: np.ndarray, bridged: np.ndarray, ends: Ports) -> Profile:
    """Smoothed, if the smooth line has a profile too. `ends` are its two ports."""
    start, end = Tie(points[0, 1], ends.grade[0]), Tie(points[-1, 1], -ends.grade[1])

    def fit(room: Corridor) -> Profile:
        length = room.line.length
        at_ends = [(0.0, ends.rest[0]), (length - ends.rest[1], length)]
        rests = [Rest(first, last, request.rest_grade) for first, last in at_ends if last > first]
        return fit_profile(room, request.kind, start, end, rests + _rests(room, points[:, 1], request))

    if room := smoothed(points, bridged, land, request):
        with suppress(NoProfile):
            return fit(room)
    return fit(corridor(request.terrain, Polyline(points[:, ::2]), request.kind, bridged))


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
