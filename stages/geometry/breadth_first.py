"""The breadth-first flood that the city's cells and the irregular grid's faces share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline import kernel

NO_WAY = -1
UNSEEN = -2


@kernel(error_model="numpy", allocates=False)
def _spread(steps: NDArray[np.int32], queue: NDArray[np.uint32], tail: int, offsets: NDArray[np.int32]) -> int:
    """Number the unseen nodes outward from the first `tail` in the queue. Returns how many are then numbered."""
    own_row = np.uint32(0xFFFFFFFF if len(offsets) > 1 else 0)
    head = 0
    while head < tail:
        # Unsigned indices spare the test for a negative one.
        node = queue[np.uint64(head)]
        head += 1
        further = steps[node] + 1
        for side in range(4):
            neighbour = np.uint32(node + offsets[node & own_row, side])
            if steps[neighbour] == UNSEEN:
                steps[neighbour] = further
                queue[np.uint64(tail)] = neighbour
                tail += 1
    return tail


def flood(steps: NDArray[np.int32], unseen: int, goals: NDArray[np.integer], offsets: NDArray[np.int32]) -> None:
    """Fill in flat `steps`, of which `unseen` are UNSEEN and the rest NO_WAY. Blocked goals are ignored.

    `offsets` leads from a node to its four neighbours: a row for each node, or one row for all. Goals are distinct.
    """
    goals = goals[steps[goals] == UNSEEN]
    steps[goals] = 0
    queue = np.empty(unseen, np.uint32)
    queue[: len(goals)] = goals
    if _spread(steps, queue, len(goals), offsets) < unseen:
        np.maximum(steps, NO_WAY, out=steps)


def graph_steps(neighbours: NDArray[np.integer], goals: ArrayLike, passable: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Steps from each node to the nearest goal, or -1. `neighbours` is (node, 4), with -1 where there is none."""
    if neighbours.shape != (len(passable), 4) or neighbours.max(initial=-1) >= len(passable):
        raise ValueError(f"expected four neighbours among {len(passable)} nodes for each, got {neighbours.shape}")
    offsets = np.where(neighbours < 0, 0, neighbours - np.arange(len(neighbours))[:, None])
    steps = np.where(passable, np.int32(UNSEEN), np.int32(NO_WAY))
    flood(steps, int(np.count_nonzero(passable)), np.unique(goals), np.ascontiguousarray(offsets, np.int32))
    return steps
