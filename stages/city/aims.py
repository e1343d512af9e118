"""Where a mover should head from each cell: some cells downhill, or back onto its network."""

import numpy as np
from numpy.typing import NDArray

from pipeline import BuildError, kernel
from pipeline.stages.city.cells import Cell, Flags
from pipeline.stages.city.flood import steps_to
from pipeline.stages.city.results import Floods

Aims = NDArray[np.int8]
"""(row, col, 2): the columns and rows from each cell to its aim."""

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))


def aims(steps: NDArray[np.integer], ahead: int) -> Aims:
    """For each cell of a flood, a cell up to `ahead` steps downhill. Zero at the goal and off the network.

    The whole rectangle between a cell and its aim is open, so the line is clear from any point of the cell.
    """
    padded = np.full((steps.shape[0] + 2, steps.shape[1] + 2), -1, np.int32)
    padded[1:-1, 1:-1] = steps
    found = np.zeros((*padded.shape, 2), np.int8)
    _aim_all(padded.ravel(), padded.shape[1], ahead, found.reshape(-1, 2))
    return found[1:-1, 1:-1]


@kernel(allocates=False)
def _aim_all(steps: NDArray[np.int32], stride: int, ahead: int, found: Aims) -> None:
    for cell in range(len(steps)):
        here = steps[cell]
        if here <= 0:
            continue
        most = min(ahead, here)
        best = 0
        for side in range(4):
            across, down = SIDES[side]
            forward = across + down * stride
            run = 0
            while run < most and steps[cell + (run + 1) * forward] == here - run - 1:
                run += 1
            if run == 0:
                continue
            # Where the straight run ends short, widen it to one side while the whole strip is downhill too.
            turn, hand = 0, 1
            for way in (1, -1):
                sideways = way * (down + across * stride)
                strips = 0
                while run + strips < most:
                    first = cell + (strips + 1) * sideways
                    clear = steps[first] >= 0
                    for along in range(1, run + 1):
                        clear = clear and steps[first + along * forward] >= 0
                    if not clear or steps[first + run * forward] != here - run - strips - 1:
                        break
                    strips += 1
                if strips > turn:
                    turn, hand = strips, way
            score = (run + turn) * (ahead + 1) + run  # the farthest, and of those the straightest
            if score > best:
                best = score
                found[cell, 0] = run * across + turn * hand * down
                found[cell, 1] = run * down + turn * hand * across
            if run == most:
                break


def way_back(network: Flags, ground: Flags, ahead: int) -> Aims:
    """Aims that lead to the nearest cell of a network, over open `ground`; from inside a wall, they lead out first."""
    over_ground = steps_to(ground | network, np.flatnonzero(network))
    found = aims(over_ground, ahead)
    found += aims(steps_to(np.ones_like(network), np.flatnonzero(over_ground >= 0)), ahead)
    return found


def descend(steps: NDArray[np.integer], start: Cell) -> NDArray[np.int64]:
    """The cells [col, row] of a shortest way from `start` down to the goal, turning only where it must."""
    rows, cols = steps.shape
    col, row = start
    if steps[row, col] < 0:
        raise ValueError(f"there is no way from col {col}, row {row}")
    path, heading = [(col, row)], SIDES[0]
    for left in range(int(steps[row, col]) - 1, -1, -1):
        heading = next(
            (across, down)
            for across, down in (heading, *SIDES)
            if 0 <= col + across < cols and 0 <= row + down < rows and steps[row + down, col + across] == left
        )
        col, row = col + heading[0], row + heading[1]
        path.append((col, row))
    return np.array(path)


def walk_from(flood_fields: Floods, start: Cell) -> NDArray[np.int64]:
    """The cells [col, row] that the walking flood follows from `start` to the destination farthest from it."""
    if "walk" not in flood_fields.mover:
        raise BuildError("A walk through the city needs city.movers.walk.")
    floods = flood_fields.distance[:, flood_fields.mover.tolist().index("walk")]
    return descend(floods[floods[:, start[1], start[0]].argmax()], start)
