"""One arc of a road over the ground, with the range of heights that the road can have at its end."""

import math
from typing import NamedTuple

import numpy as np

from pipeline import kernel
from pipeline.stages.geometry.base_ground import base_height_at
from pipeline.stages.geometry.ground import height_at
from pipeline.stages.roads.alignment.limits import (
    BANK,
    FREEBOARD,
    HAIRPIN_GRADE,
    OVER_WATER,
    REST_SLOPE,
    VERGES,
    earth_range,
)

# A step's columns. Y follows the ground as nearly as the grade lets it, and is OFF it by so much. RUN is the length so
# far, which was RESTED at the end of the last rest. The last GENTLE metres were fit for one.
# TURN, LENGTH and KIND are those of the step itself, and LEFT is the guess at what is still to pay.
X, Z, ANGLE, Y, OFF, LOW, HIGH, COST, RUN, RESTED, GENTLE, TURN, LENGTH, KIND, LEFT, COLUMNS = range(16)
OPEN, STUB, BRIDGE = 0.0, 1.0, 2.0
BARRED, DRY, WET, ASKEW = 0, 1, 2, 3  # ASKEW is over inland water at one edge of the road and not at the other
SKEW_PRICE = 3.0  # times the price of a bridge, for a metre that is askew or over a road; so bridges cross square on
TALL = 8.0  # m over dry ground at which a bridge costs twice as much
WIDEST_BANK = 8.0  # m; roads further apart than their verges and this are not in each other's way at any height


class Land(NamedTuple):
    """The ground, the guide's grid over it, and the limits that the search keeps. A mask that is absent is empty.

    `floors[patch[row, col]]` holds the least height of a bridge over the rivers and lakes round a node.
    The discs that may reach a node of the grid are `listed[first[node] : first[node + 1]]`.
    Any step may stand `viaduct` metres higher than fill reaches, on a bridge that follows its curve.
    Only then may it pass over another road.
    """

    height: np.ndarray
    floors: np.ndarray
    patch: np.ndarray
    banned: np.ndarray
    discs: np.ndarray
    first: np.ndarray
    listed: np.ndarray
    price: np.ndarray
    cell: float
    origin_x: float
    origin_z: float
    sea: float
    west: float
    north: float
    spacing: float
    probe: float
    half: float
    sheer: float
    grade: float
    rest_grade: float
    rest_length: float
    rest_every: float
    cut: float
    fill: float
    radius: float
    vertical: float
    span: float
    viaduct: float
    earth_price: float
    climb_price: float
    curve_price: float
    bridge_price: float


_earth_range = kernel(error_model="numpy", allocates=False, inline="always")(earth_range)


@kernel(error_model="numpy", allocates=False, inline="always")
def bank_between(rise: float) -> float:
    """The room that two roads need for a difference in height, beyond their verges."""
    return min(max(BANK * abs(rise) - (VERGES - 1.0), 0.0), WIDEST_BANK)


@kernel(error_model="numpy", allocates=False, inline="always")
def node_at(land: Land, x: float, z: float) -> tuple[int, int]:
    """The nearest row and column of the guide; -1 on its rim and beyond."""
    row, col = int((z - land.north) / land.spacing + 0.5), int((x - land.west) / land.spacing + 0.5)
    return (row, col) if 0 < row < land.price.shape[0] - 1 and 0 < col < land.price.shape[1] - 1 else (-1, -1)


@kernel(error_model="numpy", allocates=False, inline="always")
def clearance(land: Land, node: int, x: float, y: float, z: float, margin: float) -> float:
    """The least height at which a road clears the discs here: -inf for none, and inf if no bridge may pass them."""
    least = -math.inf
    for k in range(land.first[node], land.first[node + 1]):
        i = land.listed[k]
        room = land.discs[i, 2] + margin
        room += 0.0 if math.isnan(land.discs[i, 3] - y) else bank_between(land.discs[i, 3] - y)
        if (x - land.discs[i, 0]) ** 2 + (z - land.discs[i, 1]) ** 2 < room * room:
            least = max(least, land.discs[i, 4] if land.viaduct else math.inf)
            if least == math.inf:
                break
    return least


@kernel(error_model="numpy", allocates=False, inline="always")
def section(land: Land, x: float, z: float, dx: float, dz: float, half: float) -> tuple[int, float, float, float]:
    """What lies across the road here, the ground's triangles at its middle, the least height that water allows, and
    the side slope."""
    found, middle, fall, floor, skew = DRY, 0.0, 0.0, land.sea + FREEBOARD, 0
    for side in range(-1, 2):
        u, v = x + side * half * dz - land.origin_x, z - side * half * dx - land.origin_z
        ground = height_at(land.height, land.cell, u, v)
        if math.isnan(ground):
            return BARRED, 0.0, 0.0, 0.0
        row, col = int(v / land.cell + 0.5), int(u / land.cell + 0.5)
        if land.banned.size and land.banned[row, col]:
            return BARRED, 0.0, 0.0, 0.0
        if ground <= land.sea:
            found, floor = WET, max(floor, land.sea + OVER_WATER + 0.1)
        if len(land.floors):
            u = (u + land.origin_x - land.west) / land.spacing + 0.5
            v = (v + land.origin_z - land.north) / land.spacing + 0.5
            patch = land.patch[min(max(int(v), 0), len(land.patch) - 1), min(max(int(u), 0), land.patch.shape[1] - 1)]
            if patch >= 0:
                over = land.floors[patch, int(v % 1 * land.floors.shape[1]), int(u % 1 * land.floors.shape[1])]
                found, floor = WET if over > -math.inf else found, max(floor, over + 0.1)
                skew += side if over > -math.inf else 0
        fall += side * ground
        middle = middle if side else ground
    return ASKEW if skew else found, middle, floor, abs(fall) / (2 * half)


@kernel(error_model="numpy", allocates=False)
def advance(
    land: Land, steps: np.ndarray, source: int, to: int, turn: float, length: float, kind: float, probe: float
) -> bool:
    """Write into row `to` the step that follows `source`. False if no road can take it.

    The ground is tried every `probe` metres.
    A bridge is straight and finds its own length. It must leave the ground within `length`.
    """
    x, z, angle, y = steps[source, X], steps[source, Z], steps[source, ANGLE], steps[source, Y]
    low, high, cost, run = steps[source, LOW], steps[source, HIGH], steps[source, COST], steps[source, RUN]
    probes = max(math.ceil(length / probe), 1)
    gap, twist = length / probes, turn / probes
    chord = gap * (1.0 - twist * twist / 24.0)
    dx, dz = math.sin(angle + twist / 2), math.cos(angle + twist / 2)
    sin, cos = math.sin(twist), math.cos(twist)
    grade = land.grade * (HAIRPIN_GRADE if abs(turn) * 1.4 * land.radius > length or kind == BRIDGE else 1.0)
    cost += land.curve_price * (turn * land.radius) ** 2 / length
    rested, gentle = steps[source, RESTED], steps[source, GENTLE]
    aloft, off, taken = False, 0.0, 0
    while taken < probes or aloft:
        x, z, run, taken = x + chord * dx, z + chord * dz, run + gap, taken + 1
        row, col = node_at(land, x, z)
        if row < 0 or (aloft and taken * gap > land.span + length):
            return False
        found, facets, water, side_slope = section(land, x, z, dx, dz, land.half + 0.7)
        if found == BARRED or (kind != BRIDGE and found >= WET) or (kind == OPEN and side_slope > land.sheer):
            return False
        ground = base_height_at(land.height, land.cell, x - land.origin_x, z - land.origin_z)
        floor, ceiling = _earth_range(ground, facets, land.cut, land.fill)
        floor = max(floor, water)
        if kind == BRIDGE:
            landed = found == DRY and y < ceiling - 0.4 * land.fill
            if aloft and landed:
                aloft, probes = False, taken
            elif found >= WET or y > ceiling:
                aloft = True
            elif taken == probes and not aloft:
                return False
            ceiling = math.inf if aloft else ceiling
        banked, ceiling = ceiling, ceiling + land.viaduct * (kind == OPEN)
        resting = side_slope < REST_SLOPE and run - rested > land.rest_every
        rise = gap * min(grade, run / land.vertical, land.rest_grade if resting else grade)
        low, high = max(low - rise, floor), min(high + rise, ceiling)
        if low > high:
            return False
        followed = y if kind == BRIDGE else min(max(ground, y - rise), y + rise)
        before, y = y, min(max(followed, low), high)
        over = -math.inf if kind == STUB else clearance(land, row * land.price.shape[1] + col, x, y, z, 0.5)
        if over > high or over == math.inf:
            return False
        if over > -math.inf:
            low, y, cost = max(low, over), max(y, over), cost + gap * land.bridge_price * SKEW_PRICE
        off = y - ground
        gentle = gentle + gap if abs(y - before) < 1.01 * gap * land.rest_grade else 0.0
        rested = run if gentle >= land.rest_length else rested
        cost += gap * land.price[row, col] + max(land.climb_price * (before - y), 0.0)
        if aloft:
            cost += gap * land.bridge_price * (found == DRY) * (1 + off / TALL)
            cost += gap * land.bridge_price * SKEW_PRICE * (found == ASKEW)
        else:
            # A height that a limit forces here must have been gained on the way, in cut, on fill or on a viaduct.
            cost += land.earth_price * abs(off) * (gap * (1 + abs(off) / 4) + 2 * abs(y - followed) / land.grade)
            cost += land.bridge_price * (gap * (y > banked) + (land.viaduct > 0) * max(y - followed, 0.0) / land.grade)
        dx, dz = dx * cos + dz * sin, dz * cos - dx * sin
    steps[to, X], steps[to, Z], steps[to, ANGLE], steps[to, Y], steps[to, OFF] = x, z, angle + turn, y, off
    steps[to, LOW], steps[to, HIGH], steps[to, COST], steps[to, RUN] = low, high, cost, run
    steps[to, RESTED], steps[to, GENTLE] = rested, gentle
    steps[to, TURN], steps[to, LENGTH], steps[to, KIND] = turn, taken * gap, kind
    return True


@kernel(error_model="numpy", allocates=False)
def ways_out(
    land: Land, ports: np.ndarray, reach: float, scratch: np.ndarray, stubs: np.ndarray, outs: np.ndarray
) -> None:
    """From each of `ports`, the end of its stub, and of a few curves `reach` long. Their cost is infinite if barred."""
    stub, bend, out = len(scratch) - 3, len(scratch) - 2, len(scratch) - 1
    for i in range(len(ports)):
        for column in range(COLUMNS):
            scratch[stub, column] = ports[i, column]
        if not advance(land, scratch, stub, stub, 0.0, ports[i, LENGTH], STUB, land.probe):
            continue
        for column in range(COLUMNS):
            stubs[i, column] = scratch[stub, column]
        for k in range(outs.shape[1]):
            turn = (k - outs.shape[1] // 2) * 0.75
            curve = max(abs(turn) * land.radius, 1.0)
            if advance(land, scratch, stub, bend, turn, curve, OPEN, land.probe) and (
                advance(land, scratch, bend, out, 0.0, max(reach - curve, 1.0), OPEN, land.probe)
                or advance(land, scratch, bend, out, 0.0, max(reach - curve, 1.0), BRIDGE, land.probe)
            ):
                for column in range(COLUMNS):
                    outs[i, k, column] = scratch[out, column]


@kernel(error_model="numpy", allocates=False)
def clearances(land: Land, points: np.ndarray, headings: np.ndarray, margin: float, found: np.ndarray) -> None:
    """The `clearance` at each point of (x, y, z), or inf if its road is on barred ground."""
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        row, col = node_at(land, x, z)
        barred = row < 0 or section(land, x, z, headings[i, 0], headings[i, 1], land.half + 0.2)[0] == BARRED
        found[i] = math.inf if barred else clearance(land, row * land.price.shape[1] + col, x, y, z, margin)


@kernel(error_model="numpy", allocates=False)
def list_discs(land: Land, counted: np.ndarray, tolls: np.ndarray, toll: np.ndarray) -> None:
    """Count the discs near each node, and give it the `tolls` of those that cover it. List them if there is room."""
    rows, cols = toll.shape
    for i in range(len(land.discs)):
        u, v = (land.discs[i, 0] - land.west) / land.spacing, (land.discs[i, 1] - land.north) / land.spacing
        room = land.discs[i, 2] / land.spacing
        reach = room + (0.5 if math.isnan(land.discs[i, 3]) else 0.5 + WIDEST_BANK) / land.spacing + 0.71
        for row in range(max(0, int(v - reach)), min(rows, int(v + reach) + 1)):
            for col in range(max(0, int(u - reach)), min(cols, int(u + reach) + 1)):
                away = math.hypot(col - u, row - v)
                if away < reach:
                    node = row * cols + col
                    if len(land.listed):
                        land.listed[land.first[node] + counted[node]] = i
                    counted[node] += 1
                    toll[row, col] = max(toll[row, col], tolls[i] * (away < max(room, 0.6)))
