"""The contour router: a line that falls at a constant grade round a summit, and turns back at given bearings."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import BuildError, Key, Range
from pipeline.stages.geometry.ground import height_at, held_around
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.way.line import Hairpin, Line

STRAIGHT_STEPS = 2  # out of the gate and out of each landing, in line with it
HAIRPIN_SLOPE = 1.3  # times the grade: on gentler ground the line runs nearly downhill, and has no side to turn to
UPHILL_EDGE = 6.0  # m; the line runs straight downhill until the ground this far uphill of it is under the yard
STALL = 60.0  # m of line without a new low, after which it is caught in a hollow or on a shelf


@dataclass(frozen=True)
class Contour:
    step: Annotated[float, Range(ge=1, le=10)]
    ease: Annotated[float, Range(ge=2, le=15)]
    legs: list[Annotated[float, Range(ge=-720, le=720)]]
    foot_height: float
    foot_slope: Annotated[float, Range(gt=0)]
    look_ahead: Annotated[float, Range(ge=0, le=500)]


ContourConfig = Annotated[Contour, Key("contour")]


@dataclass(frozen=True)
class Flank:
    """The smoothed ground round a summit. Directions are bearings: radians from north (-z) toward east (+x)."""

    ground: Heightfield
    summit: tuple[float, float]
    top: float  # the height of the yard
    datum: float  # the height from which the foot's is measured
    floor: float  # the height of the town, below which there is no call to go

    def survey(self, x: float, z: float) -> tuple[float, float, float]:
        """The height, the slope and the bearing of downhill."""
        near = held_around(self.ground, (x, z), (x, z))
        height, cell, x, z = near.height, near.cell, x - near.origin[0], z - near.origin[1]
        west = height_at(height, cell, x - cell, z) - height_at(height, cell, x + cell, z)
        north = height_at(height, cell, x, z + cell) - height_at(height, cell, x, z - cell)
        return height_at(height, cell, x, z), math.hypot(west, north) / (2 * cell), math.atan2(west, north)

    def bearing(self, x: float, z: float) -> float:
        return math.atan2(x - self.summit[0], self.summit[1] - z)


def _short_way(angle: float) -> float:
    return math.remainder(angle, math.tau)


def trace(
    flank: Flank,
    start: tuple[float, float],
    start_heading: tuple[float, float],
    grade: float,
    contour: Contour,
    hairpin: Hairpin,
    bend: float,
    first_leg: float = 1.0,
) -> Line:
    """The line from the start to the foot, or to where it meets a void or comes down to the flank's floor.

    No point off a landing bends by more than `bend` radians: a step that turns further is laid in equal parts.
    Up to its first hairpin it falls at the share `first_leg` of the grade.
    """
    points = [start]
    landings: list[tuple[int, int]] = []
    heading = math.atan2(start_heading[0], -start_heading[1])
    bearing = flank.bearing(*start)
    legs = [math.radians(leg) for leg in contour.legs]
    if legs:
        bearing = legs[0] + _short_way(bearing - legs[0])
    clockwise = 1 if not legs or legs[0] >= bearing else -1
    ease = math.radians(contour.ease)
    straight, lowest, stalled = STRAIGHT_STEPS, math.inf, 0.0

    def ahead(distance: float) -> tuple[float, float]:
        return points[-1][0] + distance * math.sin(heading), points[-1][1] - distance * math.cos(heading)

    while True:
        height, slope, downhill = flank.survey(*points[-1])
        bearing += _short_way(flank.bearing(*points[-1]) - bearing)
        lowest, stalled = (height, 0.0) if height < lowest else (lowest, stalled + contour.step)
        if stalled > STALL:
            raise BuildError(
                f"The contour from start=[{start[0]:.0f},{start[1]:.0f}] stops falling at x={points[-1][0]:.0f}, "
                f"z={points[-1][1]:.0f}, in a hollow or on a shelf {height:.0f} m up. route=contour needs a flank that "
                "falls all the way to its foot. Use route=search, move start, or raise contour.foot_height."
            )
        if straight:
            points.append(ahead(contour.step))
            straight -= 1
            continue
        at_foot = height - flank.datum < contour.foot_height and slope < contour.foot_slope
        if at_foot or math.isnan(slope) or height <= flank.floor:
            break
        # Turned from across the slope toward downhill by this much, the line falls at exactly the grade.
        toward_downhill = math.asin(min(grade * (1.0 if landings else first_leg) / max(slope, 1e-9), 1.0))
        if height + UPHILL_EDGE * slope > flank.top:
            toward_downhill = math.pi / 2
        turn = _short_way(downhill + clockwise * (math.pi / 2 - toward_downhill) - heading)
        if legs and clockwise * (bearing - legs[0]) >= 0 and abs(turn) <= ease and slope > HAIRPIN_SLOPE * grade:
            forward = np.array([math.sin(heading), -math.cos(heading)])
            points += map(tuple, hairpin.joints(np.array(points[-1]), forward, side=clockwise)[1:].tolist())
            landings.append((len(points) - 4, len(points) - 1))
            heading, clockwise, straight, legs = heading + math.pi, -clockwise, STRAIGHT_STEPS, legs[1:]
            continue
        turn = max(-ease, min(ease, turn))
        parts = max(1, math.ceil(abs(turn) / bend))
        for _ in range(parts):
            heading += turn / parts
            points.append(ahead(contour.step / parts))
    return Line(np.array(points), np.array(landings, dtype=np.int64).reshape(-1, 2))


def stop_short(line: Line, barred: np.ndarray, distance: float) -> Line:
    """The line up to `distance` before its first `barred` point. It never ends on a landing or just after one."""
    if not barred.any():
        return line
    along = Polyline(line.points).stations
    end = max(int(np.searchsorted(along, along[barred.argmax()] - distance)) - 1, STRAIGHT_STEPS)
    for first, last in line.landings[::-1]:
        if first < end < last + STRAIGHT_STEPS:
            end = first
    return Line(line.points[: end + 1], line.landings[line.landings[:, 1] < end])
