"""Points that keep their spacing over an endless plane, of which any window can be had by itself.

One Poisson-disc pattern that wraps round is laid over the plane several times, each at a hashed offset. The first round
covers open ground, and later ones fill the gaps along its edges. Points of one round never crowd each other, so a point
depends only on earlier rounds, and on nothing further off than one spacing a round.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from pipeline import kernel
from pipeline.stages.geometry.chance import draw_at

PERIOD = 80  # spacings after which the pattern repeats
DARTS = 5  # a spacing, along each axis, thrown to make it
CELL = 0.7  # spacings; a cell holds one point at most, and all that are too near lie within two cells
BORDER = 2  # cells
SLACK = 1.0005  # so that the spacing survives single precision


@kernel(allocates=False, inline="always")
def _is_free(grid: np.ndarray, row: int, col: int, x: float, z: float, least: float) -> bool:
    for down in (0, -1, 1, -2, 2):
        for across in range(-2, 3):
            if (grid[row + down, col + across, 0] - x) ** 2 + (grid[row + down, col + across, 1] - z) ** 2 < least:
                return False
    return True


@kernel(allocates=False)
def _throw(darts: np.ndarray, grid: np.ndarray) -> None:
    """Keep each dart that is a unit from all before it, with its copies past the edges of the period."""
    side = len(grid)
    for index in range(len(darts)):
        x, z = darts[index, 0], darts[index, 1]
        if _is_free(grid, int(z / CELL) + BORDER, int(x / CELL) + BORDER, x, z, 1.0):
            for down in range(-1, 2):
                for across in range(-1, 2):
                    east, south = x + across * PERIOD, z + down * PERIOD
                    row, col = math.floor(south / CELL) + BORDER, math.floor(east / CELL) + BORDER
                    if 0 <= row < side and 0 <= col < side:
                        grid[row, col, 0], grid[row, col, 1] = east, south


@kernel(allocates=False)
def _unblocked(
    pattern: np.ndarray,
    shift: np.ndarray,
    spacing: float,
    box: np.ndarray,
    grid: np.ndarray,
    corner: np.ndarray,
    found: np.ndarray,
) -> int:
    """Put in `found` the pattern's points in the box that crowd none in the grid, and count them."""
    count, scale = 0, 1 / (CELL * spacing)
    first_x, last_x = (
        math.floor((box[0] / spacing - shift[0]) / PERIOD),
        math.floor((box[2] / spacing - shift[0]) / PERIOD),
    )
    first_z, last_z = (
        math.floor((box[1] / spacing - shift[1]) / PERIOD),
        math.floor((box[3] / spacing - shift[1]) / PERIOD),
    )
    for down in range(first_z, last_z + 1):
        for across in range(first_x, last_x + 1):
            for index in range(len(pattern)):
                x = (pattern[index, 0] + shift[0] + across * PERIOD) * spacing
                z = (pattern[index, 1] + shift[1] + down * PERIOD) * spacing
                if box[0] <= x < box[2] and box[1] <= z < box[3]:
                    row, col = int((z - corner[1]) * scale), int((x - corner[0]) * scale)
                    if _is_free(grid, row, col, x, z, spacing * spacing):
                        found[count, 0], found[count, 1] = x, z
                        count += 1
    return count


@functools.cache
def _pattern() -> np.ndarray:
    random, side = np.random.default_rng(0), PERIOD * DARTS
    darts = (np.column_stack(np.divmod(random.permutation(side**2), side)) + random.random((side**2, 2))) / DARTS
    grid = np.full((math.ceil(PERIOD / CELL) + 2 * BORDER,) * 2 + (2,), np.inf)
    _throw(darts, grid)
    return grid[((grid >= 0) & (grid < PERIOD)).all(axis=2)]


def reach_of(spacing: float, rounds: int) -> float:
    """How far off the ground can be that decides a point."""
    return (rounds - 1) * spacing * SLACK


def grown(box: np.ndarray, by: float) -> np.ndarray:
    return box + np.array([-by, -by, by, by])


def within(box: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, z = points.T
    return (x >= box[0]) & (x < box[2]) & (z >= box[1]) & (z < box[3])


def spaced_points(
    seed: int, spacing: float, box: np.ndarray, rounds: int, suits: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The (x, z) in a box of (west, north, east, south). `suits` says which of some points may be had."""
    apart = spacing * SLACK
    widest = grown(box, reach_of(spacing, rounds) + (BORDER + 1) * CELL * apart)
    corner, scale = widest[:2].copy(), 1 / (CELL * apart)
    cols, rows = np.ceil((widest[2:] - corner) * scale).astype(int)
    grid, found = np.full((rows, cols, 2), np.inf), np.empty((rows * cols, 2))
    shifts = PERIOD * draw_at(seed, "shift", np.arange(rounds)[:, None], np.arange(2))
    kept = []
    for done, shift in enumerate(shifts):
        part = grown(box, reach_of(spacing, rounds - done))
        points = found[: _unblocked(_pattern(), shift, apart, part, grid, corner, found)]
        if len(points):
            points = points[suits(points)]
            col, row = ((points - corner) * scale).astype(int).T
            grid[row, col] = points
            kept.append(points[within(box, points)])
    return np.concatenate([np.empty((0, 2)), *kept])
