"""Weighted A* over position and heading, from any of many ports to any of many others."""

import math
from typing import NamedTuple

import numpy as np

from pipeline import kernel
from pipeline.stages.roads.alignment.guide import HAIRPIN, still_to_pay
from pipeline.stages.roads.alignment.limits import VERGES
from pipeline.stages.roads.alignment.steps import (
    ANGLE,
    BRIDGE,
    COST,
    HIGH,
    KIND,
    LEFT,
    LENGTH,
    LOW,
    OFF,
    OPEN,
    RUN,
    TURN,
    WIDEST_BANK,
    Land,
    X,
    Y,
    Z,
    advance,
    bank_between,
    node_at,
)
from pipeline.stages.roads.search.heap import pop, push
from pipeline.stages.roads.search.tangent import arc_line_arc

# A step's links. JUMP is a far ancestor, BEGUN the pose that its move began at, SLOT its place among the closed poses,
# and GOAL the target at which it arrives, or -1. It is ROUGH while the ground has been tried only at its end.
PARENT, JUMP, DEPTH, BEGUN, SLOT, GOAL, ROUGH, LINKS = range(8)
TURNS = np.array([0.0, 0.1, -0.1, 0.3, -0.3, 0.72, -0.72, 0.72, -0.72, 0.0])
TIGHT, HAIRPINS, SPAN = 5, 7, 9  # the first of each kind of move in TURNS
ROOM = 400  # rows that one pose's moves may take
AFTERTHOUGHTS = 150  # poses that are still tried after the first arrival


class Tuning(NamedTuple):
    """Lengths and costs are in metres. A pose is queued by its cost and `greed` times the guide's.

    It waits `boredom` longer for each pose that has been tried near it, and `haste` longer for each metre by which it
    is over `lag` behind the foremost. The search gives up after `patience` poses that get no further.
    """

    stride: float
    greed: float
    boredom: float
    haste: float
    lag: float
    patience: float
    hairpin_price: float
    off_price: float  # what the guide is taken to miss, for each metre of road that a pose's cut or fill stands for
    reach: float  # from which a pose tries to arrive at a goal


@kernel(error_model="numpy", allocates=False, inline="always")
def _hash(a: int, b: int, c: int) -> int:
    return ((a * 2654435761 ^ b * 40503 * 65599 ^ c * 2246822519) * 0x2545F4914F6CDD1D >> 31) & 0x3FFFFFFF


@kernel(error_model="numpy", allocates=False, inline="always")
def _link(links: np.ndarray, step: int, parent: int, begun: int) -> None:
    """Jumps follow the skew-binary numbers, so that any ancestor is a few of them away."""
    far = links[parent, JUMP]
    even = links[parent, DEPTH] - links[far, DEPTH] == links[far, DEPTH] - links[links[far, JUMP], DEPTH]
    links[step, PARENT], links[step, JUMP] = parent, links[far, JUMP] if even else parent
    links[step, DEPTH], links[step, BEGUN], links[step, GOAL] = links[parent, DEPTH] + 1, begun, -1


@kernel(error_model="numpy", allocates=False)
def _crowds(steps: np.ndarray, links: np.ndarray, step: int, apart: float) -> bool:
    """Whether the move that ends in `step` comes too near the line behind it."""
    begun = links[step, BEGUN]
    while step != begun:
        parent, probes = links[step, PARENT], int(steps[step, LENGTH] / apart) + 1
        for probe in range(probes):
            back = probe / probes
            x, z = (
                steps[step, X] + back * (steps[parent, X] - steps[step, X]),
                steps[step, Z] + back * (steps[parent, Z] - steps[step, Z]),
            )
            run, old = steps[step, RUN] - back * steps[step, LENGTH], parent
            while links[old, PARENT] >= 0:
                to_x, to_z, older = x - steps[old, X], z - steps[old, Z], links[old, PARENT]
                free = math.sqrt(to_x * to_x + to_z * to_z) - apart - WIDEST_BANK
                if steps[old, RUN] - steps[links[old, JUMP], RUN] < free:
                    old = links[old, JUMP]
                    continue
                by_x, by_z = steps[older, X] - steps[old, X], steps[older, Z] - steps[old, Z]
                t = min(max((to_x * by_x + to_z * by_z) / (by_x * by_x + by_z * by_z), 0.0), 1.0)
                room = apart + bank_between(steps[step, Y] - steps[old, Y])
                along = run - steps[old, RUN] + t * steps[old, LENGTH]
                if along > 1.7 * room and (to_x - t * by_x) ** 2 + (to_z - t * by_z) ** 2 < room * room:
                    return True
                old = older
        step = parent
    return False


@kernel(error_model="numpy", allocates=False, inline="always")
def _left(land: Land, nodes: np.ndarray, to_pay: np.ndarray, steps: np.ndarray, step: int) -> float:
    u, v = (steps[step, X] - land.west) / land.spacing, (steps[step, Z] - land.north) / land.spacing
    return still_to_pay(nodes, to_pay, u, v, steps[step, ANGLE])


@kernel(error_model="numpy", allocates=False, inline="always")
def _refine(land: Land, steps: np.ndarray, links: np.ndarray, pose: int, tuning: Tuning) -> bool:
    """Take the rough move that ends in `pose` again, over all its ground. False if no road can."""
    pieces = links[pose, DEPTH] - links[links[pose, BEGUN], DEPTH]
    for step in range(pose - pieces + 1, pose + 1):
        if not advance(
            land, steps, links[step, PARENT], step, steps[step, TURN], steps[step, LENGTH], OPEN, land.probe
        ):
            return False
    steps[pose, COST] += tuning.hairpin_price * (pieces > 1)
    links[pose, ROUGH] = 0
    return True


@kernel(error_model="numpy", allocates=False)
def _arrive(land: Land, steps: np.ndarray, links: np.ndarray, pose: int, count: int, goal: np.ndarray) -> int:
    """Write the steps from `pose` to a goal, from row `count` on. Returns the last, or -1."""
    here = steps[pose, X], steps[pose, Z], math.sin(steps[pose, ANGLE]), math.cos(steps[pose, ANGLE])
    there = goal[X], goal[Z], -math.sin(goal[ANGLE]), -math.cos(goal[ANGLE])
    least, parts, radius = math.inf, (0.0, 0.0, 0.0), 0.0
    for choice in range(8):
        side, end_side, wide = 1.0 - 2 * (choice & 1), 1.0 - (choice & 2), land.radius * (1.0 + 0.4 * (choice & 4))
        first, straight, second = arc_line_arc(here, side, there, end_side, wide)
        price = straight + (first + second) * (wide + land.curve_price * land.radius**2 / wide)
        if straight >= 0.0 and max(first, second) < 3.3 and price < least:
            least, parts, radius = price, (side * first, straight, end_side * second), wide
    if not least < math.inf:
        return -1
    last = pose
    for part in range(3):
        length = parts[1] if part == 1 else abs(parts[part]) * radius
        pieces = math.ceil(length / (0.72 * radius)) if length > 1e-6 else 0
        for _ in range(min(pieces, 40)):
            turn = 0.0 if part == 1 else parts[part] / pieces
            if not advance(land, steps, last, count, turn, length / pieces, OPEN, land.probe):
                return -1
            _link(links, count, last, pose)
            last, count = count, count + 1
    # A vertical curve into the port, and rests at the ends, take some of the height that the grade allows.
    spare = min(land.grade**2 * land.vertical / 2 + goal[OFF], 0.3 * (steps[last, HIGH] - steps[last, LOW]))
    if last == pose or steps[last, LOW] + spare > goal[HIGH] or steps[last, HIGH] - spare < goal[LOW]:
        return -1
    missed = abs(steps[last, Y] - goal[Y])
    steps[last, COST] += goal[COST] + land.earth_price * missed * missed * (1 + missed / 4) / land.grade
    return last


@kernel(error_model="numpy", allocates=False, inline="always")
def _retrace(steps: np.ndarray, links: np.ndarray, last: int, goals: np.ndarray, goal: int, root: int) -> int:
    """Write after row `last` the way back along a line of goals, from `goal` to its `root`. Returns the last row."""
    for i in range(goal, root, -1):
        row = last + 1
        steps[row, X], steps[row, Y], steps[row, Z] = goals[i - 1, X], goals[i - 1, Y], goals[i - 1, Z]
        steps[row, ANGLE], steps[row, TURN] = steps[last, ANGLE] - goals[i, TURN], -goals[i, TURN]
        steps[row, LENGTH], steps[row, KIND] = goals[i, LENGTH], goals[i, KIND]
        steps[row, RUN], steps[row, COST] = steps[last, RUN] + goals[i, LENGTH], steps[last, COST]
        _link(links, row, last, links[last, BEGUN])
        last = row
    return last


@kernel(error_model="numpy", allocates=False, inline="always")
def _likeliest(land: Land, steps: np.ndarray, pose: int, goals: np.ndarray, tuning: Tuning) -> tuple[int, int]:
    """The two goals within reach that look cheapest from a pose, or -1."""
    first, second, least, next_least = -1, -1, math.inf, math.inf
    for i in range(len(goals)):
        to_x, to_z = steps[pose, X] - goals[i, X], steps[pose, Z] - goals[i, Z]
        if to_x * to_x + to_z * to_z < tuning.reach * tuning.reach:
            away = math.sqrt(to_x * to_x + to_z * to_z)
            facing = (to_x * math.sin(goals[i, ANGLE]) + to_z * math.cos(goals[i, ANGLE])) / (away + 1e-9)
            rise = max(goals[i, LOW] - steps[pose, HIGH], steps[pose, LOW] - goals[i, HIGH])
            if rise > land.grade * (away + 3 * land.radius * (1 - facing) + land.radius):
                continue
            guess = goals[i, COST] + tuning.greed * away + 3 * land.radius * (1 - facing)
            guess += land.radius * (_hash(i, pose, 1) & 255) / 64  # so that no one goal has every try
            if guess < least:
                first, second, least, next_least = i, first, guess, least
            elif guess < next_least:
                second, next_least = i, guess
    return first, second


@kernel(error_model="numpy", allocates=False)
def explore(
    land: Land,
    nodes: np.ndarray,
    to_pay: np.ndarray,
    by_target: np.ndarray,
    goals: np.ndarray,
    ports: int,
    tuning: Tuning,
    steps: np.ndarray,
    links: np.ndarray,
    seeds: int,
    closed: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> tuple[int, int]:
    """From the first `seeds` of `steps` to one of `goals`. Returns the last step, and the count of poses tried.

    The goals are the stubs of so many `ports`, and then any line that an earlier search began from that end.
    If the last step has no GOAL, it is the nearest that the search came.
    """
    stride, greed = tuning.stride, tuning.greed
    size: int = np.int64(0)  # type: ignore[assignment]  # a plain 0 would compile callees twice
    count, tried, best, arrival, deadline = seeds, 0, 0, math.inf, tuning.patience
    nearest, milestone = math.inf, math.inf
    square, apart = 0.75 * stride, 2 * land.half + VERGES + 0.3
    for seed in range(seeds):
        links[seed, PARENT], links[seed, JUMP], links[seed, DEPTH], links[seed, BEGUN] = -1, seed, 0, seed
        links[seed, SLOT], links[seed, GOAL], links[seed, ROUGH] = -1, -1, 0
        steps[seed, LEFT] = _left(land, nodes, to_pay, steps, seed)
        size = push(keys, values, size, steps[seed, COST] + greed * steps[seed, LEFT], seed)
    while size and count < len(steps) - ROOM - (len(goals) - ports) and tried < deadline:
        key, pose = keys[0], values[0]
        size = pop(keys, values, size)
        x, z, slot = steps[pose, X], steps[pose, Z], links[pose, SLOT]
        if slot >= 0 and closed[slot]:
            continue
        # Boredom empties dead ends, and haste keeps one hard spot from reopening the whole way behind it.
        area = _hash(int(x / square / 6), int(z / square / 6), 0) & (len(visits) - 1)
        left = steps[pose, LEFT]
        wait = tuning.boredom * visits[area] + tuning.haste * max(left - nearest - tuning.lag, 0.0)
        bearable = key - 0.8 * wait + 4.0
        is_due = steps[pose, COST] + greed * left <= bearable
        if is_due and links[pose, ROUGH] and not _refine(land, steps, links, pose, tuning):
            continue
        if steps[pose, COST] + greed * left > bearable:
            size = push(keys, values, size, steps[pose, COST] + greed * left + wait, pose)
            continue
        if _crowds(steps, links, pose, apart):
            continue
        if slot >= 0:
            closed[slot] = True
        visits[area] += 1
        tried += 1
        if left < nearest:
            nearest = left
            if not arrival < math.inf:
                best = pose
                if left < milestone - stride:
                    milestone, deadline = left, tried + tuning.patience
        row, col = node_at(land, steps[pose, X], steps[pose, Z])

        if by_target[row, col]:
            for goal in _likeliest(land, steps, pose, goals, tuning):
                last = _arrive(land, steps, links, pose, count, goals[goal]) if goal >= 0 else -1
                if last < 0 or steps[last, COST] >= arrival:
                    continue
                root = min(goal, ports)
                last = _retrace(steps, links, last, goals, goal, root)
                if not _crowds(steps, links, last, apart):
                    # A line that cost more than the guide expects of it may yet be bettered further on.
                    more = AFTERTHOUGHTS * (1 + 3 * (goal > ports and goals[goal, COST] > greed * left)) + tried // 8
                    deadline = min(deadline, tried + more) if arrival < math.inf else tried + more
                    links[last, GOAL], best, arrival, count = root, last, steps[last, COST], last + 1

        may_span = False
        for move in range(len(TURNS)):
            if (HAIRPINS <= move < SPAN and not nodes[row, col, HAIRPIN]) or (move == SPAN and not may_span):
                continue
            turn = TURNS[move]
            length = max(stride, 2 * abs(turn) * land.radius) if move < TIGHT else abs(turn) * land.radius
            length, kind = (3 * stride, BRIDGE) if move == SPAN else (length, OPEN)
            last, fits, rough = pose, True, 0 < move < SPAN  # Few moves are ever taken up.
            for piece in range(4 if HAIRPINS <= move < SPAN else 1):
                fits = fits and advance(
                    land, steps, last, count + piece, turn, length, kind, length if rough else land.probe
                )
                if fits:
                    _link(links, count + piece, last, pose)
                    last = count + piece
            if move == 0:
                may_span = land.span > 0.0 and (not fits or steps[last, OFF] > 0.4 * land.fill)
            if not fits:
                continue
            steps[last, COST] += tuning.hairpin_price * (HAIRPINS <= move < SPAN)
            heading = int(steps[last, ANGLE] % (2 * math.pi) * 32 / (2 * math.pi))
            label = heading + 32 * int(5 * steps[last, OFF] / (land.cut + land.fill + 0.1) + 8.5)
            slot = _hash(int(steps[last, X] / square), int(steps[last, Z] / square), label) & (len(closed) - 1)
            left = _left(land, nodes, to_pay, steps, last)
            if closed[slot] or not left < math.inf:
                continue
            left += tuning.off_price * land.price[row, col] * abs(steps[last, OFF]) / land.grade
            steps[last, LEFT], links[last, SLOT], links[last, ROUGH], count = left, slot, rough, last + 1
            size = push(keys, values, size, steps[last, COST] + greed * left, last)
    return best, tried
