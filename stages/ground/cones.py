"""The slopes round earthworks, as a floor and a ceiling for the ground."""

import math

import numpy as np

from pipeline import kernel

OVERRUN = 4.0  # m past its reach in which a slope that has not met the hill steepens until it does
BEHIND = 4.0  # how much further a point counts when it lies behind a rim
HELD_RUN = 0.5  # run over rise; a steeper fill is turning into a wall, and loses its shoulder


@kernel(error_model="numpy", allocates=False, inner=True)
def _eased(run: float, rounding: float) -> float:
    """0 before the run starts, then a parabola, then the run itself less half the rounding."""
    if run <= 0.0:
        return 0.0
    return run * run / (2.0 * rounding) if run < rounding else run - rounding / 2.0


@kernel(error_model="numpy", allocates=False)
def add_cones(
    banks: np.ndarray, cell: float, top: int, left: int, shoulder: float, rounding: float, bounds: np.ndarray
) -> None:
    """Tighten `bounds`, (row, col, 4): the highest fill, its fall from its rim, the lowest cut, and its rise."""
    rows, cols = bounds.shape[0], bounds.shape[1]
    for i in range(len(banks)):
        ax, ay, az = banks[i, 0, 0], banks[i, 0, 1], banks[i, 0, 2]
        bx, by, bz = banks[i, 1, 0], banks[i, 1, 1], banks[i, 1, 2]
        length = math.hypot(bx - ax, bz - az)
        dx, dz = (bx - ax) / length, (bz - az) / length
        onward = math.hypot(banks[i, 2, 0] - bx, banks[i, 2, 2] - bz)
        nx, nz = (banks[i, 2, 0] - bx) / onward, (banks[i, 2, 2] - bz) / onward
        grade = abs(by - ay) / length
        far = max(banks[i, 0, 5], banks[i, 1, 5]) + OVERRUN
        first_col = max(math.ceil((min(ax, bx) - far) / cell) - left, 0)
        last_col = min(math.floor((max(ax, bx) + far) / cell) - left, cols - 1)
        first_row = max(math.ceil((min(az, bz) - far) / cell) - top, 0)
        last_row = min(math.floor((max(az, bz) + far) / cell) - top, rows - 1)
        for row in range(first_row, last_row + 1):
            z = (row + top) * cell - az
            for col in range(first_col, last_col + 1):
                x = (col + left) * cell - ax
                along, aside = x * dx + z * dz, z * dx - x * dz
                if aside < 0.0:
                    aside *= -BEHIND
                past = max(-along, along - length, 0.0)
                squared = aside * aside + past * past
                if squared > far * far:
                    continue
                distance, t = math.sqrt(squared), min(max(along / length, 0.0), 1.0)
                if along > length:  # The wedge outside a bend is this piece's own.
                    past = max(min(past, (x + ax - bx) * nx + (z + az - bz) * nz), 0.0)
                beyond = max(distance - (banks[i, 0, 5] + t * (banks[i, 1, 5] - banks[i, 0, 5])), 0.0)
                # A piece gives way beside its neighbours, or each would level the shoulder of the next.
                slack, y = 2.0 * grade * past + beyond * beyond, ay + t * (by - ay)

                rise = (banks[i, 0, 4] + t * (banks[i, 1, 4] - banks[i, 0, 4])) * _eased(distance - shoulder, rounding)
                if y + rise + slack < bounds[row, col, 2]:
                    bounds[row, col, 2], bounds[row, col, 3] = y + rise + slack, rise
                run = banks[i, 0, 3] + t * (banks[i, 1, 3] - banks[i, 0, 3])
                if run > 0.0:
                    held = min(run / HELD_RUN, 1.0)
                    fall = _eased(distance - held * shoulder, held * rounding) / run
                    if y - fall - slack > bounds[row, col, 0]:
                        bounds[row, col, 0], bounds[row, col, 1] = y - fall - slack, fall
