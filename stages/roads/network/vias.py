"""The heading, height and grade with which a road passes each of its via points.

A point's pose depends on the road's two ends and on the ground, and on the stops beside it only for which way is on,
so that moving one point moves no other. Points too close for a free curve between them are posed together.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import dry_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.corridor import earth_limits
from pipeline.stages.roads.alignment.profile import NoProfile, Tie, lay_profile
from pipeline.stages.roads.alignment.wet import dry_floor_at
from pipeline.stages.roads.network.ports import Openings, least_stub

SHARE = 0.7  # of the class's grade, cut and fill that a pose may use, leaving the rest for the road between two
CLOSE = 3.0  # reaches between two points that are posed together

type Pose = tuple[np.ndarray, float, float]  # the unit heading, the height and the grade


def via_openings(terrain: Heightfield, stops: np.ndarray, kind: RoadClass) -> list[tuple[Openings, Openings]]:
    """For each stop but the two ends: the port that faces back, and the one that faces on."""
    reach, vias = 2.5 * max(kind.radius, 4.0), np.arange(1, len(stops) - 1)
    close = np.hypot(*np.diff(stops, axis=0).T) < CLOSE * reach
    poses = [_alone(terrain, stops, index, kind, reach, close[index - 1] or close[index]) for index in vias.tolist()]
    for run in (run for run in np.split(vias, np.flatnonzero(~close[1:-1]) + 1) if len(run) > 1):
        with suppress(NoProfile):
            poses[run[0] - 1 : run[-1]] = _together(terrain, stops, run, kind)
    return [
        (
            Openings.of([np.array([[x, y, z]])], -heading, -grade, least_stub(kind), 0.0),
            Openings.of([np.array([[x, y, z]])], heading, grade, least_stub(kind), 0.0),
        )
        for (x, z), (heading, y, grade) in zip(stops[vias], poses, strict=True)
    ]


def _alone(terrain: Heightfield, stops: np.ndarray, index: int, kind: RoadClass, reach: float, steered: bool) -> Pose:
    """On the ground, and as near the road's own direction as the slope allows."""
    at, local = stops[index], _bisector(*stops[index - 1 : index + 2])
    wanted = local if steered else _bisector(stops[0], at, stops[-1])
    angles = np.arctan2(*wanted) + np.radians(np.arange(-90, 90, 5))
    headings, offsets = np.c_[np.sin(angles), np.cos(angles)], np.linspace(-reach, reach, 9)
    x, z = np.moveaxis(at + offsets[:, None] * headings[:, None], -1, 0)
    middle, low, high = earth_limits(terrain, at, kind)
    height, ground = float(np.clip(middle, max(low, dry_floor_at(terrain, *at)), high)), base_at(terrain, x, z)
    grades = np.clip(ground @ offsets / (offsets @ offsets), -SHARE * kind.max_grade, SHARE * kind.max_grade)
    moved = np.abs(ground - height - grades[:, None] * offsets).max(1)
    trouble = np.nan_to_num(moved, nan=1e3) / (0.2 * kind.max_fill + 0.2) + 2 * (1 - headings @ wanted)
    best = np.argmin(trouble + 10 * (~dry_at(terrain, x, z)).sum(1))
    on = 1.0 if headings[best] @ local >= 0 else -1.0
    return on * headings[best], height, on * float(np.nan_to_num(grades[best]))


def _together(terrain: Heightfield, stops: np.ndarray, run: np.ndarray, kind: RoadClass) -> list[Pose]:
    """Along the line that the points trace, at the heights of a gentle profile over it."""
    traced = Polyline(stops[run])
    gentle = replace(kind, **{key: SHARE * getattr(kind, key) for key in ("max_grade", "max_cut", "max_fill")})
    stations = traced.even_stations(2.0)
    heights = lay_profile(terrain, traced.at(stations), gentle, Tie(), Tie()).points[:, 1]
    at_points = (np.interp(traced.stations, stations, values) for values in (heights, np.gradient(heights, stations)))
    return list(zip((_bisector(*stops[index - 1 : index + 2]) for index in run), *at_points, strict=True))


def _bisector(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    into, out = (step / max(np.hypot(*step), 1e-9) for step in (at - before, after - at))
    both = into + out if np.hypot(*(into + out)) > 1e-3 else np.array([into[1], -into[0]])
    return np.asarray(both / np.hypot(*both))
