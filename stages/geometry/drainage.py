"""Where water runs over a grid of heights, in linear time.

Each sample drains to its steepest neighbour. The basins of the pits are then joined to the outlets by the least
spanning tree of their passes, and the way down from each pass is reversed (Cordonnier, Bovy and Braun, 2019).
"""

from dataclasses import dataclass

import numpy as np

from pipeline import kernel

DIAGONAL = np.float32(0.5**0.5)


@dataclass(frozen=True, eq=False)
class Drainage:
    """Flat arrays, a value a sample. Each drains to its `receiver`, which an outlet is to itself.

    `count` is the samples that drain through it, with itself, and in `order` it comes before its receiver. It lies in
    a `basin`, which would fill to that basin's `spill`.
    """

    receiver: np.ndarray
    count: np.ndarray
    order: np.ndarray
    basin: np.ndarray
    spill: np.ndarray


def drain(height: np.ndarray, sea_level: float = -np.inf) -> Drainage:
    """Water leaves at the grid's edge, into a void (NaN), and at or under `sea_level`."""
    cols = height.shape[1]
    flat = np.fmax(np.asarray(height, np.float32).ravel(), np.float32(-np.inf))
    receiver, basin, order, count = (np.empty(flat.size, np.int32) for _ in range(4))
    basins = _descend(flat, cols, np.float32(sea_level), receiver, basin)
    _label(receiver, basin)

    # Room for every pass that there could be. Only the pages that are written take memory.
    most = min(4 * flat.size, basins * basins)
    passes, heights = np.empty((most, 5), np.int32), np.empty(most, np.float32)
    found = _find_passes(flat, cols, basin, np.full(basins, -1, np.int32), passes, heights)
    spill = np.full(basins, -np.inf, np.float32)
    scratch = np.zeros((3, basins), np.int32)
    scratch[0] = np.arange(basins)
    _overflow(passes, heights, _rising(heights[:found]), scratch, receiver, spill)
    count.fill(1)
    _accumulate(receiver, np.zeros(flat.size, np.uint8), count, order)
    return Drainage(receiver, count, order, basin, spill)


def _rising(values: np.ndarray) -> np.ndarray:
    """The order of float32s, by radix sort: numpy's stable sort is one for 16 bits."""
    bits = values.view(np.uint32)
    keys = np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31))
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    return order[np.argsort((keys[order] >> 16).astype(np.uint16), kind="stable")]


@kernel(error_model="numpy", allocates=False)
def _descend(height: np.ndarray, cols: int, sea: np.float32, receiver: np.ndarray, basin: np.ndarray) -> int:
    """Set each receiver. Outlets are basin 0, each pit is a basin, and the rest are -1. Returns how many there are."""
    rows, basins = len(height) // cols, 1
    for row in range(rows):
        first = row * cols
        above, level, below = height[max(first - cols, 0) :], height[first:], height[first + cols :]
        to, own = receiver[first : first + cols], basin[first : first + cols]
        to[0] = to[cols - 1] = 0
        inner = 0 < row < rows - 1
        for col in range(cols - 2 if inner else 0):
            here = level[col + 1]
            best, step = np.float32(0), 0
            for fall, offset in (
                (here - level[col], -1),
                (here - level[col + 2], 1),
                (here - above[col + 1], -cols),
                (here - below[col + 1], cols),
                ((here - above[col]) * DIAGONAL, -cols - 1),
                ((here - above[col + 2]) * DIAGONAL, 1 - cols),
                ((here - below[col]) * DIAGONAL, cols - 1),
                ((here - below[col + 2]) * DIAGONAL, cols + 1),
            ):
                step = offset if fall > best else step
                best = fall if fall > best else best
            to[col + 1] = step
        for col in range(cols):
            if not (inner and 0 < col < cols - 1 and level[col] > sea):
                to[col], own[col] = 0, 0
            elif to[col] == 0:
                own[col] = basins
                basins += 1
            else:
                own[col] = -1
            to[col] += first + col
    return basins


@kernel(error_model="numpy", allocates=False)
def _label(receiver: np.ndarray, basin: np.ndarray) -> None:
    for start in range(len(basin)):
        at = np.uint32(start)  # unsigned, so that no index is tested for being negative
        while basin[at] < 0:
            at = np.uint32(receiver[at])
        found, at = basin[at], np.uint32(start)
        while basin[at] < 0:
            basin[at] = found
            at = np.uint32(receiver[at])


@kernel(error_model="numpy", allocates=False)
def _find_passes(
    height: np.ndarray, cols: int, basin: np.ndarray, latest: np.ndarray, passes: np.ndarray, heights: np.ndarray
) -> int:
    """The lowest pass between each two basins that touch: both basins, a sample of each, and a link.

    The links chain the passes of the later basin, from its `latest`. Returns how many there are.
    """
    found = 0
    for at in range(len(basin) - cols - 1):
        own = basin[np.uint32(at)]
        for other in (at + 1, at + cols - 1, at + cols, at + cols + 1):
            theirs = basin[np.uint32(other)]
            if own == theirs:
                continue
            top = max(height[np.uint32(at)], height[np.uint32(other)])
            late, early = max(own, theirs), min(own, theirs)
            index = latest[late]
            while index >= 0 and passes[index, 1] != early:
                index = passes[index, 4]
            if index < 0:
                index, found = found, found + 1
                passes[index, 0], passes[index, 1], passes[index, 4] = late, early, latest[late]
                latest[late] = index
            elif top >= heights[index]:
                continue
            heights[index] = top
            passes[index, 2], passes[index, 3] = (at, other) if own == late else (other, at)
    return found


@kernel(error_model="numpy", allocates=False)
def _overflow(
    passes: np.ndarray,
    heights: np.ndarray,
    rising: np.ndarray,
    scratch: np.ndarray,
    receiver: np.ndarray,
    spill: np.ndarray,
) -> None:
    """Kruskal's tree, whose leaves are then plucked: a leaf's one pass is its way out, and is the XOR of its passes."""
    parent, degree, held = scratch[0], scratch[1], scratch[2]
    for index in rising:
        a, b = passes[index, 0], passes[index, 1]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        if a != b:
            parent[max(a, b)] = min(a, b)
            for side in range(2):
                degree[passes[index, side]] += 1
                held[passes[index, side]] ^= index
    plucked, done = parent, 0
    for start in range(1, len(degree)):
        leaf = start
        while leaf > 0 and degree[leaf] == 1:
            index = held[leaf]
            side = 0 if passes[index, 0] == leaf else 1
            at, to = passes[index, 2 + side], passes[index, 3 - side]
            while True:
                onward, receiver[at] = receiver[at], to
                if onward == at:
                    break
                at, to = onward, at
            plucked[done], degree[leaf], done = leaf, 0, done + 1
            leaf = passes[index, 1 - side]
            degree[leaf] -= 1
            held[leaf] ^= index
    for turn in range(done - 1, -1, -1):
        leaf = plucked[turn]
        index = held[leaf]
        spill[leaf] = max(heights[index], spill[passes[index, 0] + passes[index, 1] - leaf])


@kernel(error_model="numpy", allocates=False)
def _accumulate(receiver: np.ndarray, waiting: np.ndarray, count: np.ndarray, order: np.ndarray) -> None:
    """From each source, run down for as long as no other donor is awaited."""
    for start in range(len(receiver)):
        waiting[np.uint32(receiver[start])] += receiver[start] != start
    done = 0
    for start in range(len(receiver)):
        at = np.uint32(start)
        while at <= start and waiting[at] == 0:
            order[np.uint32(done)], done = at, done + 1
            to = np.uint32(receiver[at])
            if to == at:
                break
            count[to] += count[at]
            waiting[to] -= 1
            at = to
