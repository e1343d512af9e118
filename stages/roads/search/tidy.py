"""Turns the search's many small turns into long straights and few, wide curves.

A stretch of line is a polygon with a radius at each corner. A window of a few corners slides along it, and within the
window trial edits are kept if they cost less and keep every limit. Landings stay where they are.
"""

import functools
import math

import numpy as np

from pipeline import kernel
from pipeline.stages.roads.search.steps import (
    ALONG,
    BREACH_PRICE,
    COLUMNS,
    COST,
    DX,
    DZ,
    HIGH,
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
    crowds,
    distance_to,
    walk,
)

WINDOW = 5  # corners
TRIALS = 160  # in one window
LONG = 64  # steps, past which the first sweep gives place to quick ones
QUICK_TRIALS = (20, 60)  # in one window of each of those
WIDEST = 60.0  # the widest curve, in tightest radii
SHARPEST = 2.4  # radians at one corner
LINGER = 40.0  # m for which a deck that is left higher at a window's end is taken to stay so
RADIUS, ANGLE, TANGENT, LEAST, EDGE = 2, 3, 4, 5, 6  # a corner's columns, after x and z; EDGE leads to the next


def reverse(rows: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The same steps from the other end, which has this `state`, not yet walked."""
    back = np.vstack([state, rows[:0:-1]])
    back[0, [X, Z, DX, DZ]] = rows[-1, [X, Z, DX, DZ]] * (1, 1, -1, -1)
    back[1:, TURN] *= -1
    corners = np.flatnonzero(back[:, KIND] >= STUB).reshape(-1, 3)
    back[corners, TURN] = back[np.roll(corners, 1, axis=1), TURN]
    return back


def walked(land: Land, rows: np.ndarray) -> np.ndarray:
    walk(land, rows, 1, len(rows) - 1, math.inf)
    return rows


def tidy(land: Land, rows: np.ndarray, goal: np.ndarray, waypoints: np.ndarray, sweeps: int) -> np.ndarray:
    """A line with the same ends and landings, still through the waypoints. `goal` is the state at its far end."""
    # A long line has many corners that go at the first try, so they are not worth a full sweep.
    for trials in (*QUICK_TRIALS, *[TRIALS] * (sweeps - 1)) if len(rows) > LONG and sweeps > 1 else [TRIALS] * sweeps:
        before, rows = len(rows), _swept(land, rows, goal, waypoints, trials)
        if len(rows) >= before and trials == TRIALS:
            break
    return rows


def _swept(land: Land, rows: np.ndarray, goal: np.ndarray, waypoints: np.ndarray, trials: int) -> np.ndarray:
    scratch = *np.zeros((2, WINDOW + 2, EDGE + 1)), np.zeros((2 * WINDOW + 2, COLUMNS))
    free, back = not goal[[DX, DZ]].any(), walked(land, reverse(rows, goal))
    kinds, turns = rows[:, KIND].tolist(), rows[:, TURN].tolist()
    done = np.empty((2 * len(rows) + 4 * WINDOW, COLUMNS))
    done[0] = rows[0]
    base = end = taken = corners = calls = 0
    while base < end or taken < len(rows) - 1:
        # The window runs from `base` to `end`, and takes in all the straight after its last corner.
        ahead = taken + 1
        while ahead < len(rows) and kinds[ahead] == OPEN and (corners < WINDOW or not turns[ahead]):
            corners += bool(turns[ahead])
            ahead += 1
        if ahead == taken + 1 and corners < WINDOW:
            # The stretch is over: pass on what is left of it, and the steps that are fixed.
            while ahead < len(rows) and kinds[ahead] != OPEN:
                ahead += 1
            corners = 0
        done[end + 1 : end + ahead - taken] = rows[taken + 1 : ahead]
        end, taken = end + ahead - taken - 1, ahead - 1
        if corners:
            chosen = _trials()[calls % 16 * TRIALS :][: trials * (corners + 1) // (WINDOW + 1)]
            rest, window = len(rows) - 1 - taken, done[base : end + 1].copy()
            # Few windows come near the rest of the line, so each is first tried as if it did not.
            for wary in (False, True):
                done[base : end + 1] = window
                last, left = _improve(
                    land, done, base, end, back, rest, free and not rest, wary, waypoints, chosen, *scratch
                )
                if last >= 0:
                    break
            end, corners, calls = last, left, calls + 1
            if corners == WINDOW:
                base += 1 + int(np.flatnonzero(done[base + 1 : end + 1, TURN])[1])
                corners -= 2
        else:
            walk(land, done, base + 1, end, math.inf)
            base = end
    return done[: end + 1]


@functools.cache
def _trials() -> np.ndarray:
    """Numbers from 0 to 1, but for how far to slide and by what factor to change a radius."""
    trials = np.random.default_rng(0).random((16 * TRIALS, 8))
    trials[:, 2] = np.where(trials[:, 2] > 0.85, 0.0, 0.02 ** trials[:, 2])
    trials[:, 6] = 8.0 ** (1.6 * trials[:, 6] - 0.6)
    return trials


@kernel(error_model="numpy", allocates=False, inner=True)
def _lay(
    corners: np.ndarray, count: int, tightest: float, rows: np.ndarray, base: int, end_dx: float, end_dz: float
) -> int:
    """Write the steps of a polygon after row `base`, with radii shrunk to fit. Returns the last row, or -1."""
    dx, dz = rows[base, DX], rows[base, DZ]
    for i in range(count + 1):
        next_x, next_z = corners[i + 1, 0] - corners[i, 0], corners[i + 1, 1] - corners[i, 1]
        corners[i, EDGE] = math.sqrt(next_x * next_x + next_z * next_z)
        # The ends' own headings stand in for the outer edges', whose rounding would grow from window to window.
        if i == 0:
            next_x, next_z = dx, dz
        elif i == count and (end_dx != 0.0 or end_dz != 0.0):
            next_x, next_z = end_dx, end_dz
        corners[i, ANGLE] = math.atan2(next_x * dz - next_z * dx, next_x * dx + next_z * dz)
        if abs(corners[i, ANGLE]) > SHARPEST or corners[i, EDGE] < 1e-9:
            return -1
        tangent = math.tan(abs(corners[i, ANGLE]) / 2) if i else 0.0
        corners[i, LEAST] = tightest * tangent
        corners[i, TANGENT] = min(max(corners[i, RADIUS], tightest), WIDEST * tightest) * tangent
        dx, dz = next_x, next_z
    corners[count + 1, TANGENT] = corners[count + 1, LEAST] = corners[count + 1, ANGLE] = 0.0
    for i in range(count + 1):
        room = corners[i, EDGE] - corners[i, LEAST] - corners[i + 1, LEAST]
        wanted = corners[i, TANGENT] + corners[i + 1, TANGENT] - corners[i, LEAST] - corners[i + 1, LEAST]
        if room < -1e-7:
            return -1
        if wanted > max(room, 0.0):
            for j in range(i, i + 2):
                corners[j, TANGENT] += (corners[j, LEAST] - corners[j, TANGENT]) * (1 - max(room, 0.0) / wanted)
    for i in range(count + 1):
        straight, angle = corners[i, EDGE] - corners[i, TANGENT] - corners[i + 1, TANGENT], corners[i + 1, ANGLE]
        if straight > 1e-7:
            base += 1
            rows[base, TURN], rows[base, LENGTH], rows[base, KIND] = 0.0, straight, OPEN
        if abs(angle) > 1e-10:
            base += 1
            corners[i + 1, RADIUS] = corners[i + 1, TANGENT] / math.tan(abs(angle) / 2)
            rows[base, TURN], rows[base, LENGTH], rows[base, KIND] = angle, corners[i + 1, RADIUS] * abs(angle), OPEN
    return base


@kernel(error_model="numpy", allocates=False, inner=True)
def _edit(corners: np.ndarray, count: int, free: bool, trial: np.ndarray, edited: np.ndarray) -> int:
    """One trial edit, chosen by a row of `_trials`. Returns the new count of corners, or -1.

    Corners `first` and `last` slide along the edges outside them, so that the headings at the window's ends stay,
    and those between them go. Or the two meet where those edges cross, or one corner only changes its radius.
    """
    first = 1 + int(trial[0] * count)
    span = 0 if trial[1] < 0.15 else 1 if trial[1] < 0.6 else 2 if trial[1] < 0.85 else 3 + int(trial[7] * 2)
    last = min(first + span, count + free)
    x, z = corners[first, 0], corners[first, 1]
    in_x, in_z = x - corners[first - 1, 0], z - corners[first - 1, 1]
    after = min(last + 1, count + 1)
    out_x, out_z = corners[after, 0] - corners[last, 0], corners[after, 1] - corners[last, 1]
    over_x, over_z = corners[last, 0] - x, corners[last, 1] - z
    between = math.sqrt(over_x * over_x + over_z * over_z)
    slide = trial[2] * (2 * trial[3] - 1) * (1 + between / corners[first - 1, EDGE])
    other = trial[2] * (2 * trial[4] - 1) * (1 + between / corners[min(last, count), EDGE])
    cross = in_x * out_z - in_z * out_x
    meet = last == first
    if meet:
        slide = 0.0
    elif trial[5] < 0.2 and abs(cross) > 1e-9:
        meet, slide = True, (over_x * out_z - over_z * out_x) / cross
        other = (over_x * in_z - over_z * in_x) / cross
    if slide <= -1.0 or other >= 1.0:
        return -1
    size = 0
    for i in range(count + 2):
        if i <= first or i > last or (i == last and not meet):
            for column in range(3):
                edited[size, column] = corners[i, column]
            if first <= i <= last:
                edited[size, 0] += slide * in_x if i == first else other * out_x
                edited[size, 1] += slide * in_z if i == first else other * out_z
                if meet or trial[5] > 0.6:
                    edited[size, RADIUS] *= trial[6]
            size += 1
    return size - 2


@kernel(error_model="numpy", allocates=False)
def _improve(
    land: Land,
    rows: np.ndarray,
    base: int,
    end: int,
    back: np.ndarray,
    rest: int,
    free: bool,
    wary: bool,
    waypoints: np.ndarray,
    trials: np.ndarray,
    corners: np.ndarray,
    edited: np.ndarray,
    kept: np.ndarray,
) -> tuple[int, int]:
    """Lay the rows after `base` again, to the place of row `rest` of `back`. Returns the last row and the corners.

    Unless it is `wary`, it checks only the outcome against the rest of the line. The last row is -1 if that fails.
    """
    walk(land, rows, base + 1, end, math.inf)
    count: int = np.int64(0)  # type: ignore[assignment]  # a plain 0 would compile callees twice
    corners[0, 0], corners[0, 1] = rows[base, X], rows[base, Z]
    for i in range(base + 1, end + 1):
        if rows[i, TURN] != 0.0:
            count += 1
            corners[count, RADIUS] = rows[i, LENGTH] / abs(rows[i, TURN])
            tangent = corners[count, RADIUS] * math.tan(abs(rows[i, TURN]) / 2)
            corners[count, 0], corners[count, 1] = (
                rows[i, X] - tangent * rows[i, DX],
                rows[i, Z] - tangent * rows[i, DZ],
            )
    corners[count + 1, 0], corners[count + 1, 1] = rows[end, X], rows[end, Z]
    end_dx, end_dz = (0.0, 0.0) if free else (rows[end, DX], rows[end, DZ])

    # The first pass prices the window as it stands, and the last lays the best again.
    best, passed, kept_end, is_edited = math.inf, 0, base, False
    for attempt in range(-1, len(trials) + 1):
        given = attempt < 0 or attempt == len(trials)
        size = count if given else _edit(corners, count, free, trials[attempt], edited) if count else -1
        polygon = corners if given else edited
        last = _lay(polygon, size, land.tightest, rows, base, end_dx, end_dz) if size >= 0 else -1
        if last < 0:
            if given:
                return end, count
            continue
        cost = 0.0
        for i in range(1, size + 1):
            bending = bending_price(polygon[i, ANGLE], max(polygon[i, RADIUS], land.tightest), land.radius)
            cost += land.curve_price * (1 + bending)
        # Steps that the edit left alone, at the front of the window, need no walking.
        length, same = rows[base, ALONG], base
        for i in range(base + 1, last + 1):
            length += rows[i, LENGTH]
            change = abs(rows[i, LENGTH] - kept[i - base, LENGTH]) + abs(rows[i, TURN] - kept[i - base, TURN])
            if same == i - 1 and i < kept_end and change < 1e-12:
                same = i
                for column in range(COLUMNS):
                    rows[i, column] = kept[i - base, column]
        if not walk(land, rows, same + 1, last, math.inf if given else best - cost - length):
            continue
        cost += rows[last, COST] + LINGER * land.pier_price * (
            max(0.0, rows[last, LOW] - back[rest, LOW]) + rows[last, OWED]
        )
        cost += BREACH_PRICE * max(0.0, rows[last, LOW] - back[rest, HIGH], back[rest, LOW] - rows[last, HIGH])
        if not given and cost > best - 0.01:
            continue
        passes = 0
        for waypoint in range(len(waypoints)):
            for i in range(base + 1, last + 1):
                if distance_to(rows, i, waypoints[waypoint, 0], waypoints[waypoint, 1]) < land.half / 3:
                    passes |= 1 << (waypoint & 31)
        if given:
            passed, end = passes, last
        barred = passed & ~passes != 0
        is_checked = not given if wary else is_edited and attempt == len(trials)
        for i in range(base + 1, last + 1 if is_checked else base):
            for others, before, total in ((rows, i - 1, 0.0), (back, rest, rows[last, ALONG] + back[rest, ALONG])):
                barred = barred or crowds(land.apart, rows, i, others, before, total)
        if barred and given:
            return -1, count
        if not barred:
            corners, edited = polygon, edited if given else corners
            count, best, kept_end, is_edited = size, cost, last, attempt >= 0
            for i in range(base + 1, last + 1):
                for column in range(COLUMNS):
                    kept[i - base, column] = rows[i, column]
    return end, count
