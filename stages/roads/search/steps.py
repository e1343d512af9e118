"""A line as the search sees it: steps, each a straight, an arc or a side of a landing, walked over the ground.

A step is a row of a table. It holds its own shape and the state at its end, and begins where the row before ends.
The state has the range of heights that the deck can have there, given all that lies behind: so a deck may stay high
after a drop and rise before a climb, and a line can be walked from either end with the same verdict.
"""

import math
from typing import NamedTuple

import numpy as np

from pipeline import kernel
from pipeline.stages.geometry.ground import height_at

TURN, LENGTH, KIND = 0, 1, 2  # radians to the left; metres; one of the kinds below
X, Z, DX, DZ, ALONG = 3, 4, 5, 6, 7
LOW, HIGH = 8, 9  # the range of heights
FLOOR = 10  # the least height that clears the ground here
OWED = 11  # how far the deck behind must be raised to make the climb so far
COST = 12
COLUMNS = 13

OPEN = 0.0  # a straight or an arc that may be laid again
FIXED = 1.0  # a straight on to or off a landing
LEAD = 2.0  # the straight out of an end, which may lie in what is kept out
STUB, ACROSS = 3.0, 4.0  # the level sides of a landing, whose turn is a corner at their beginning

STRICT = 1e300
BREACH_PRICE = 400.0  # m of deck for each metre by which a line misses the range
CORNER = math.sqrt(2) - 1  # how much further than its sides a slab's corner reaches, in half widths


class Land(NamedTuple):
    """The ground and the limits. `nearby` has the range of obstacles that may touch each square of the guide's grid."""

    height: np.ndarray
    rivers: np.ndarray
    banned: np.ndarray
    obstacles: np.ndarray
    nearby: np.ndarray
    cell: float
    thinning: int  # samples of the masks for each of `height`
    origin_x: float  # of the first sample
    origin_z: float
    sea: float
    west: float
    north: float
    spacing: float
    probe: float  # m between the places at which the ground is probed
    leap: int  # how many of those places may be taken at once
    half: float  # m from the centre line to which the ground must stay under the deck
    apart: float  # m between the centre lines of two stretches of deck
    lift: float
    river: float
    grade: float
    ceiling: float
    radius: float
    tightest: float
    climb_price: float  # negative where the way leads up, and so pays for falling
    pier_price: float
    curve_price: float

    @property
    def near(self) -> np.ndarray:
        return self.nearby[..., 1] > 0


@kernel(error_model="numpy", allocates=False)
def inside(obstacles: np.ndarray, i: int, x: float, z: float, reach: float) -> bool:
    """Whether a point is within `reach` of an obstacle: centre, heading, half length, half width and rounding."""
    x, z = x - obstacles[i, 0], z - obstacles[i, 1]
    along = max(0.0, abs(x * obstacles[i, 2] + z * obstacles[i, 3]) - obstacles[i, 4])
    across = max(0.0, abs(x * obstacles[i, 3] - z * obstacles[i, 2]) - obstacles[i, 5])
    reach += obstacles[i, 6]
    return bool(along * along + across * across < reach * reach)


@kernel(error_model="numpy", allocates=False, fastmath={"contract"})
def walk(land: Land, rows: np.ndarray, first: int, last: int, bound: float) -> bool:
    """Fill in the state of rows `first` to `last`, or return False once their cost, less the length, passes `bound`.

    A line that is barred or misses the range of heights only pays for that, unless the bound is `STRICT`.
    """
    height, half = land.height, land.half
    per_cell, per_square, per_ceiling = 1 / land.cell, 1 / land.spacing, 1 / land.ceiling
    rivers, banned, nearby, obstacles = land.rivers, land.banned, land.nearby, land.obstacles
    i = first - 1
    x, z, dx, dz, along = rows[i, X], rows[i, Z], rows[i, DX], rows[i, DZ], rows[i, ALONG]
    low, high, floor, owed, cost = rows[i, LOW], rows[i, HIGH], rows[i, FLOOR], rows[i, OWED], rows[i, COST]
    roomy, is_masked = False, len(rivers) + len(banned) > 0
    for i in range(first, last + 1):
        turn, length, kind = rows[i, TURN], rows[i, LENGTH], rows[i, KIND]
        probes = max(1, math.ceil(length / land.probe))
        pace, grade, turned = length / probes, land.grade, 0
        cos, sin, shortening = 1.0, 0.0, 1.0
        if kind >= STUB:
            grade = 0.0
            if turn != 0.0:
                side = math.copysign(1.0, turn)
                u, v = x + half * (dx - side * dz) - land.origin_x, z + half * (dz + side * dx) - land.origin_z
                corner = height_at(height, 1.0, u * per_cell, v * per_cell)
                low = max(low, corner) if corner == corner else high + 1.0
                dx, dz = side * dz, -side * dx
        turn = 0.0 if kind >= STUB else turn / probes
        leap = land.leap if turn == 0.0 or land.leap > 2 else 1  # a curve needs coarser ground than a straight
        while probes:
            # Open ground under a deck with height to spare is probed less often.
            paces = min(probes, leap) if roomy else 1
            if turn != 0.0 and paces != turned:
                cos, sin, turned = math.cos(turn * paces / 2), math.sin(turn * paces / 2), paces
                shortening = 2 * sin / (turn * paces)
            probes -= paces
            run = pace * paces
            chord, rise = run * shortening, run * grade
            dx, dz = dx * cos + dz * sin, dz * cos - dx * sin
            x, z = x + dx * chord, z + dz * chord
            dx, dz = dx * cos + dz * sin, dz * cos - dx * sin
            along += run
            u, v = (x - land.origin_x) * per_cell, (z - land.origin_z) * per_cell
            du, dv = half * per_cell * dz, half * per_cell * dx
            ground = height_at(height, 1.0, u, v)
            left, right = height_at(height, 1.0, u + du, v - dv), height_at(height, 1.0, u - du, v + dv)
            top, barred = max(ground + land.lift, max(left, right)), False
            if is_masked or not ((left > land.sea) & (right > land.sea)):
                top = -math.inf
                for across in range(-1, 2):
                    under = left if across > 0 else right if across else ground + land.lift
                    if not under > land.sea:
                        # Only the centre line need be dry near an end, which the first two obstacles mark.
                        at_end = False
                        for end in range(2):
                            at_end |= inside(obstacles, end, x, z, 5 * half)
                        barred = barred or not at_end
                        continue
                    row = np.uint32((v - across * dv) * land.thinning + 0.5)
                    col = np.uint32((u + across * du) * land.thinning + 0.5)
                    if len(rivers) and rivers[row, col]:
                        under += land.river
                    if len(banned) and kind != LEAD and banned[row, col]:
                        barred = True
                    top = max(top, under)
            u, v = (x - land.west) * per_square, (z - land.north) * per_square
            roomy = (high - low > 0.7 * land.ceiling) & (ground > land.sea + 3.0)
            if not (0.0 <= v < nearby.shape[0] - 1 and 0.0 <= u < nearby.shape[1] - 1 and ground > land.sea):
                barred = True
            elif kind != LEAD:
                row, col, reach = np.uint32(v + 0.5), np.uint32(u + 0.5), CORNER * half if kind == ACROSS else 0.0
                for obstacle in range(np.int64(nearby[row, col, 0]), nearby[row, col, 1]):
                    roomy = False
                    barred |= inside(obstacles, obstacle, x, z, reach)
                    barred |= inside(obstacles, obstacle, x - dx * chord / 2, z - dz * chord / 2, reach)
            breach = 10.0
            if not barred:
                owed = max(0.0, owed + top - floor - rise)
                floor = top
                cost += max(0.0, land.climb_price * max(-rise, floor - low))
                low, high = max(low - rise, floor), min(high + rise, ground + land.ceiling)
                pier = low - ground + owed
                cost += run * (1.0 + land.pier_price * pier * (1.0 + pier * per_ceiling))
                breach = low - high
            if breach > 0.0:
                if bound == STRICT:
                    return False
                cost += BREACH_PRICE * breach
                low = high = (low + high) / 2
            if cost - along > bound:
                return False
        rows[i, X], rows[i, Z], rows[i, DX], rows[i, DZ], rows[i, ALONG] = x, z, dx, dz, along
        rows[i, LOW], rows[i, HIGH], rows[i, FLOOR], rows[i, OWED], rows[i, COST] = low, high, floor, owed, cost
    return True


@kernel(error_model="numpy", allocates=False, inner=True)
def distance(x: float, z: float) -> float:
    """Several times as quick as `math.hypot`. A power would be slow to compile."""
    return math.sqrt(x * x + z * z)


@kernel(error_model="numpy", allocates=False, inner=True)
def bending_price(turn: float, radius: float, easy_radius: float) -> float:
    """What a curve costs for how far and how tightly it turns, in curves."""
    tightness = easy_radius / radius
    return abs(turn) * (0.4 + tightness * tightness)


@kernel(error_model="numpy", allocates=False, inner=True)
def distance_to(rows: np.ndarray, i: int, x: float, z: float) -> float:
    """From a point to the centre line of step `i`."""
    turn, length = rows[i, TURN], rows[i, LENGTH]
    x, z = x - rows[i, X], z - rows[i, Z]
    behind, left = -(x * rows[i, DX] + z * rows[i, DZ]), x * rows[i, DZ] - z * rows[i, DX]
    if turn == 0.0 or rows[i, KIND] >= STUB:
        behind -= min(max(behind, 0.0), length)
        return distance(behind, left)
    radius = length / abs(turn)
    outward = radius - math.copysign(1.0, turn) * left
    angle = min(max(math.atan2(behind, outward), 0.0), abs(turn))
    behind, outward = behind - radius * math.sin(angle), outward - radius * math.cos(angle)
    return distance(behind, outward)


@kernel(error_model="numpy", allocates=False, inner=True)
def _step_at(rows: np.ndarray, first: int, last: int, along: float) -> int:
    """The first step from `first` on that ends at or after `along`, or `last`."""
    while first < last:
        middle = np.uint32((first + last) >> 1)
        is_past = rows[middle, ALONG] >= along
        first, last = first if is_past else middle + 1, np.int64(middle) if is_past else last  # type: ignore[assignment]
    return last


@kernel(error_model="numpy", allocates=False, inner=True)
def _last_near(rows: np.ndarray, first: int, last: int, x: float, z: float, reach: float) -> int:
    """The last of these steps that may come within `reach` of a point. Under `first` if none does."""
    while last >= first:
        away = distance(x - rows[last, X], z - rows[last, Z]) - reach
        if away <= rows[last, LENGTH]:
            break
        # The line cannot be near again until it has run as far as it is away.
        last = _step_at(rows, first - 1, last - 1, rows[last, ALONG] - away)
    return last


@kernel(error_model="numpy", allocates=False, inner=True)
def crowds(apart: float, rows: np.ndarray, i: int, others: np.ndarray, last: int, total: float) -> bool:
    """Whether step `i` comes too near to steps 1 to `last` of `others`.

    With a `total` length, the others are the rest of the same line, walked from its far end.
    """
    turn, length = rows[i, TURN], rows[i, LENGTH]
    corner = CORNER * apart / 2
    if rows[i, KIND] >= STUB:
        turn = 0.0
    # Most of the line is far from all of this step, and need be passed over only once.
    along = total - rows[i, ALONG] + length if total > 0.0 else rows[i, ALONG]
    j = first = last = min(last, _step_at(others, np.int64(0), last + 1, along - 2 * apart) - 1)  # type: ignore[arg-type]
    reach = apart + corner + length + max(3.0, length / 4)
    while True:
        j = _last_near(others, np.int64(1), j, rows[i, X], rows[i, Z], reach)  # type: ignore[arg-type]
        if j < 1:
            break
        first, j = j, j - 1
    first, behind = max(first, 1), 0.0
    while True:
        ahead, left = -behind, 0.0
        if turn != 0.0:
            angle = turn * behind / length
            ahead, left = -math.sin(angle) * length / turn, (1 - math.cos(angle)) * length / turn
        x = rows[i, X] + ahead * rows[i, DX] + left * rows[i, DZ]
        z = rows[i, Z] + ahead * rows[i, DZ] - left * rows[i, DX]
        along = total - rows[i, ALONG] + behind if total > 0.0 else rows[i, ALONG] - behind
        room = max(3.0, min(behind, length - behind) / 2)
        j = _step_at(others, first, last + 1, along - 2 * apart) - 1
        while True:
            j = _last_near(others, first, j, x, z, apart + corner + room)
            if j < first:
                break
            slab = others[j, KIND] == ACROSS or rows[i, KIND] == ACROSS
            room = min(room, distance_to(others, j, x, z) - apart - (corner if slab else 0.0))
            if room < 0.0:
                return True
            j -= 1
        if behind >= length:
            return False
        behind = min(length, behind + max(1.5, room))
