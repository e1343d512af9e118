"""The moves that the search can make from a pose."""

import math

import numpy as np

from pipeline import kernel
from pipeline.stages.geometry.ground import height_at
from pipeline.stages.roads.search.steps import (
    ACROSS,
    DX,
    DZ,
    FIXED,
    FLOOR,
    KIND,
    LENGTH,
    LOW,
    OPEN,
    OWED,
    STUB,
    TURN,
    Land,
    X,
    Z,
    bending_price,
    distance,
    distance_to,
)
from pipeline.stages.roads.search.tangent import arc_line_arc
from pipeline.stages.roads.way.request import Search

HEADINGS = 32
NOTCH = 2 * math.pi / HEADINGS
SHARP = 3 * NOTCH
# The first of each kind of move. 0 is a straight; odd moves turn left or climb, and even ones turn right or fall.
GENTLE, EASY, FOLLOW, TIGHT, HAIRPINS, REACHES, MOVES = 1, 3, 5, 7, 9, 11, 15
MOST_STEPS = 8  # in one move


def landing_steps(search: Search) -> np.ndarray:
    """Turn, length and kind of the steps of a hairpin to the left, with a piece in line before and after it."""
    hairpin, lead = search.hairpin, search.spacing
    quarter = math.pi / 2
    landing = [(0, lead, FIXED), (0, hairpin.stub, STUB), (quarter, hairpin.across, ACROSS)]
    landing += [(quarter, hairpin.stub, STUB), (0, lead, FIXED)]
    return np.array(landing)


@kernel(error_model="numpy", allocates=False, inner=True)
def lay_move(
    rows: np.ndarray,
    at: int,
    move: int,
    stride: float,
    land: Land,
    landing: np.ndarray,
    x: float,
    z: float,
    dx: float,
    dz: float,
) -> int:
    """Write a move's steps after row `at` and return the last, or `at` if there is no such move.

    The stop to reach is at (x, z), on the heading (dx, dz), or on any if that is zero.
    """
    side = 1.0 if move & 1 else -1.0
    radius = land.tightest
    if move < HAIRPINS:
        turn, length = 0.0, stride
        if FOLLOW <= move < TIGHT:
            # Steer for the place, two strides on, where the ground has risen or fallen at the grade.
            x, z, dx, dz = rows[at, X] - land.origin_x, rows[at, Z] - land.origin_z, rows[at, DX], rows[at, DZ]
            wanted = height_at(land.height, land.cell, x, z) + side * 2 * stride * land.grade
            wanted += -rows[at, OWED] / 2 if side > 0 else (rows[at, LOW] - rows[at, FLOOR]) / 2
            x, z = x + 2 * stride * dx, z + 2 * stride * dz
            left = height_at(land.height, land.cell, x + 2 * dz, z - 2 * dx)
            right = height_at(land.height, land.cell, x - 2 * dz, z + 2 * dx)
            turn = (wanted - (left + right) / 2) / ((left - right) / 4 + 1e-9) / (1.5 * stride)
            if not 1e-3 < abs(turn) < SHARP:
                return at
            length = max(stride, abs(turn) * radius)
        elif move >= TIGHT:
            turn, length = side * SHARP, SHARP * radius
        elif move >= GENTLE:
            turn = side * (NOTCH if move < EASY else SHARP)
            length = max(stride if move < EASY else stride / 2, abs(turn) * land.radius)
        rows[at + 1, TURN], rows[at + 1, LENGTH], rows[at + 1, KIND] = turn, length, OPEN
        return at + 1
    if move < REACHES:
        for i in range(len(landing)):
            row = at + 1 + i
            rows[row, TURN], rows[row, LENGTH], rows[row, KIND] = side * landing[i, 0], landing[i, 1], landing[i, 2]
        return at + len(landing)

    # An arc, the tangent that it shares with a circle at the stop, and an arc on that circle.
    free = dx == 0.0 and dz == 0.0
    if free and move >= REACHES + 2:
        return at
    end_side = 0.0 if free else side if move < REACHES + 2 else -side
    pose = rows[at, X], rows[at, Z], rows[at, DX], rows[at, DZ]
    first, straight, second = arc_line_arc(pose, side, (x, z, dx, dz), end_side, radius)
    if straight < 4.0:
        return at
    if max(first, second) > 2.0:
        return at
    for part in range(3):
        turn = side * first if part == 0 else 0.0 if part == 1 else end_side * second
        if part == 1 or abs(turn) > 1e-8:
            at += 1
            rows[at, TURN], rows[at, LENGTH], rows[at, KIND] = turn, straight if part == 1 else abs(turn) * radius, OPEN
    return at


@kernel(error_model="numpy", allocates=False, inner=True)
def blocks_a_stop(rows: np.ndarray, i: int, stops: np.ndarray, leg: int, room: float) -> bool:
    """Whether step `i` takes the room that the line will need at a later stop, well apart from the next one."""
    for later in range(leg + 1, len(stops)):
        x, z = stops[later, 0], stops[later, 1]
        if distance(x - stops[leg, 0], z - stops[leg, 1]) > 3 * room and distance_to(rows, i, x, z) < room:
            return True
    return False


@kernel(error_model="numpy", allocates=False, inner=True)
def price_of_turns(land: Land, rows: np.ndarray, at: int, end: int) -> float:
    """For the steps after `at`. Less than the full price of a curve, since tidying merges most of them."""
    price = 0.0
    for i in range(at + 1, end + 1):
        if rows[i, TURN] != 0.0:
            bending = bending_price(rows[i, TURN], rows[i, LENGTH] / abs(rows[i, TURN]), land.radius)
            begins = rows[i, TURN] * rows[i - 1, TURN] <= 0.0
            price += land.curve_price * (0.05 * begins + 0.6 * bending)
    return price
