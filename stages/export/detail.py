"""Which samples of a terrain a mesh needs.

The terrain is cut into square chunks, each the root of a quadtree. Every sample gets a rank: a byte that stands for the
largest tolerance at which it is still a vertex. One threshold on the ranks then gives a whole mesh without cracks.
"""

import functools
import itertools
import math

import numpy as np

from pipeline import Tiled, kernel

FINEST_ERROR = 0.001  # m, at rank 0
RANKS_PER_DOUBLING = 12
ALWAYS = 255
SLOPE_ALLOWANCE = 30.0  # An error is hard to see on a slope, where the deck also stands further from the ground.
SUBMERGED_ALLOWANCE = 100.0
EDGE_WEIGHT = 16.0  # The ground's edge may be out by a whole square, and a ragged edge is easy to see.
PROBES = 4  # steps across a square at which its error is measured, where nothing is built
BLOCK = 512  # cells along the side of a work item
MOST_HELD = 2**25  # ranks
PAVED, DUG = 1, 2  # bits that mark a sample
PAVED_ERROR = 0.008  # m; twice this is less than any road or floor lies over the ground
SMEAR = 0.03  # m of error that a metre's blur in the edge of bare earth counts as


def rank_of(error: float) -> int:
    return min(int(RANKS_PER_DOUBLING * math.log2(max(error / FINEST_ERROR, 1.0))), ALWAYS)


def error_of(rank: int) -> float:
    return FINEST_ERROR * 2 ** (rank / RANKS_PER_DOUBLING)


def chunk_cells(shape: tuple[int, ...]) -> int:
    """The cells along a chunk's side: about eight chunks across the terrain, within bounds."""
    return min(max(1 << ((max(shape) - 2) // 8).bit_length(), 64), 512)


def blocks_of(shape: tuple[int, ...], side: int) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """The first row and column of each square of `side` cells, by the block that it lies in."""
    blocks: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for top, left in itertools.product(*(range(0, length - 1, side) for length in shape)):
        blocks.setdefault((top // BLOCK, left // BLOCK), []).append((top, left))
    return blocks


@kernel(error_model="numpy", allocates=False)
def _square_errors(
    height: np.ndarray, marks: np.ndarray, cell: float, sea: float, side: int, step: int, errors: np.ndarray
) -> None:
    """How far the ground strays from the two triangles of each square of `side` cells, less the allowances."""
    rows, cols = height.shape
    share, whole = 1 / side, (side // step + 1) * (side // step + 1)
    for i in range(errors.shape[0]):
        for j in range(errors.shape[1]):
            top, left = i * side, j * side
            bottom, right = min(top + side, rows - 1), min(left + side, cols - 1)
            if top >= bottom or left >= right:
                continue
            a, b, c, d = height[top, left], height[top, right], height[bottom, left], height[bottom, right]
            worst, highest, ground, some, every = 0.0, -np.inf, 0, 0, PAVED | DUG
            for row in range(top, bottom + 1, step):
                v = (row - top) * share
                for col in range(left, right + 1, step):
                    u = (col - left) * share
                    h = height[row, col]
                    if h == h:
                        plane = (
                            a + u * (b - a) + v * (c - a) if u + v <= 1 else d + (1 - u) * (c - d) + (1 - v) * (b - d)
                        )
                        worst, highest, ground = max(worst, abs(h - plane)), max(highest, h), ground + 1
                        some, every = some | marks[row, col], every & marks[row, col]
            if some & PAVED and (worst > PAVED_ERROR or ground < whole):
                errors[i, j] = np.inf
            elif ground < whole:
                errors[i, j] = EDGE_WEIGHT * side * cell if ground else 0.0
            elif highest < sea:
                errors[i, j] = max(worst / SUBMERGED_ALLOWANCE, worst - (sea - highest))
            else:
                slope = math.hypot(b + d - a - c, c + d - a - b) / (2 * side * cell)
                errors[i, j] = worst / min(1 + SLOPE_ALLOWANCE * (slope * slope), SLOPE_ALLOWANCE)
                if some & ~every & DUG:
                    errors[i, j] = max(errors[i, j], SMEAR * side * cell)


def square_ranks(
    height: np.ndarray, marks: np.ndarray, cell: float, sea_level: float | None, chunk: int, cells: tuple[int, int]
) -> tuple[np.ndarray, ...]:
    """For squares of 2, 4, ... cells up to a chunk: the rank of each one's error, or of a worse one within it.

    They cover `cells`, which are whole chunks. One that would stray under a road or a floor is split at every level.
    """
    rows, cols = cells
    sea, is_plain = -np.inf if sea_level is None else float(sea_level), not (marks.any() or np.isnan(height).any())
    levels: list[np.ndarray] = []
    for side in (2 << level for level in range(chunk.bit_length() - 1)):
        errors = np.zeros((rows // side, cols // side), np.float32)
        # What a large square's few probes miss, the smaller squares in it have found.
        _square_errors(height, marks, cell, sea, side, max(side // PROBES, 1) if is_plain else 1, errors)
        np.log2(np.maximum(errors / np.float32(FINEST_ERROR), 1, out=errors), out=errors)
        ranks = np.where(np.isinf(errors), ALWAYS, np.minimum(errors * RANKS_PER_DOUBLING, ALWAYS - 1)).astype(np.uint8)
        if levels:
            for quarter in (levels[-1][row::2, col::2] for row in (0, 1) for col in (0, 1)):
                np.maximum(ranks, quarter, out=ranks)
        levels.append(ranks)
    return tuple(levels)


def sample_ranks(squares: list[np.ndarray]) -> Tiled:
    """Each sample's rank, on a grid padded to whole chunks. Many are worked out as they are read, and not held."""
    down, across = (2 * length + 1 for length in squares[0].shape)
    if down * across <= MOST_HELD:
        return Tiled.of(_ranks_in(squares, slice(0, down)))
    return Tiled.lazy_by_rows((down, across), np.uint8, functools.partial(_ranks_in, squares))


def _ranks_in(squares: list[np.ndarray], rows: slice) -> np.ndarray:
    """A square that splits brings in the middles of its sides. One beside it becomes a fan round its own middle."""
    chunk = 1 << len(squares)
    top, bottom = rows.start // chunk * chunk, -((1 - rows.stop) // chunk) * chunk
    ranks = np.full((bottom - top + 1, 2 * squares[0].shape[1] + 1), ALWAYS, np.uint8)
    for level, own in enumerate(squares):
        half, side = 1 << level, 2 << level
        first, last = top // side, bottom // side
        padded = np.pad(own[max(first - 1, 0) : last + 1], ((int(first == 0), int(last == len(own))), (1, 1)))
        across = ranks[::side, half::side] = np.maximum(padded[:-1, 1:-1], padded[1:, 1:-1])
        down = ranks[half::side, ::side] = np.maximum(padded[1:-1, :-1], padded[1:-1, 1:])
        middles = np.maximum(across[:-1], across[1:]), np.maximum(down[:, :-1], down[:, 1:])
        ranks[half::side, half::side] = np.maximum(*middles)
    return ranks[rows.start - top : rows.stop - top]


def threshold_for(ranks: Tiled, triangles: int) -> int:
    """The least threshold whose mesh has at most so many triangles, besides those that are always drawn.

    A planar mesh has under two for each vertex.
    """
    counts = sum(np.bincount(ranks[tile].ravel(), minlength=256) for tile in ranks.places().values())
    return int(np.count_nonzero(2 * np.cumsum(np.asarray(counts)[ALWAYS - 1 :: -1]) > triangles))


def fade_with_distance(squares: list[np.ndarray], cell: float, ends: np.ndarray, reach: float) -> None:
    """Lower the ranks in chunks more than `reach` from the line between two `ends`, the more the further they are."""
    chunk = (1 << len(squares)) * cell
    middles = (np.moveaxis(np.indices(squares[-1].shape)[::-1], 0, -1) + 0.5) * chunk - ends[0]
    line = ends[1] - ends[0]
    along = np.clip(middles @ line / max(line @ line, 1e-9), 0, 1)
    beyond = np.linalg.norm(middles - along[..., None] * line, axis=-1) - chunk / math.sqrt(2) - reach
    # The first step is large, so that the budget is spent near the way before any goes elsewhere.
    allowance = np.where(beyond > 0, 64 * (1 + np.abs(beyond) / reach), 1)
    loss = np.minimum(RANKS_PER_DOUBLING * np.log2(allowance), ALWAYS).astype(np.uint8)
    for own in squares:
        for part, lost in zip(np.split(own, len(loss)), loss, strict=True):
            part -= np.minimum(part, lost.repeat(len(part))) * (part < ALWAYS)


def exact_at(ranks: Tiled, chunk: int, cell: float, points: np.ndarray) -> Tiled:
    """The ranks with the cells under `points` (x, z) kept whole at every threshold."""
    last_row, last_col = np.array(ranks.shape) - 1
    rows, cols = np.clip(points[:, ::-1] // cell, 0, [last_row - 1, last_col - 1]).astype(np.int64).T
    half, exact = 1, []
    while half < chunk:
        side = 2 * half
        rows, cols = np.divmod(np.unique(rows // side * side * last_col + cols // side * side), last_col)
        for down, across in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            for steps in (0, 1, 2):  # The square's middle, the middle of a side, and the neighbour's middle.
                row, col = rows + half + steps * half * down, cols + half + steps * half * across
                inside = (row >= 0) & (row <= last_row) & (col >= 0) & (col <= last_col)
                exact.append((row[inside], col[inside]))
        half = side
    (rows, cols), tiles = np.hstack(exact), ranks.places()
    patches: dict[tuple[int, ...], Tiled] = {}
    for index, chosen in ranks.group(rows, cols).items():
        tile, (top, left) = ranks[tiles[index]], (part.start for part in tiles[index])
        tile[rows[chosen] - top, cols[chosen] - left] = ALWAYS
        patches[top, left] = Tiled.of(tile)
    return ranks.patched(patches)


@kernel(error_model="numpy", allocates=False)
def _triangulate(used: np.ndarray, stack: np.ndarray, triangles: np.ndarray) -> int:
    width = len(used)
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, width - 1
    waiting, count = 1, 0
    while waiting:
        waiting -= 1
        top, left, side = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        half, bottom, right = side // 2, top + side, left + side
        row, col = top + half, left + half
        if half and used[top, col] and used[bottom, col] and used[row, left] and used[row, right]:
            for quarter in range(4):
                stack[waiting, 0], stack[waiting, 1] = top + quarter // 2 * half, left + quarter % 2 * half
                stack[waiting, 2] = half
                waiting += 1
        elif half and (used[top, col] or used[bottom, col] or used[row, left] or used[row, right]):
            middle, last = row * width + col, top * width + left
            row, col = top, left
            for step in range(4 * side):
                edge = step // side
                row += (edge == 0) - (edge == 2)
                col += (edge == 1) - (edge == 3)
                if used[row, col] or (step + 1) % side == 0:
                    triangles[count, 0], triangles[count, 1], triangles[count, 2] = middle, last, row * width + col
                    last = row * width + col
                    count += 1
        else:
            north, south = top * width, bottom * width
            triangles[count, 0], triangles[count, 1], triangles[count, 2] = north + left, south + left, north + right
            count += 1
            triangles[count, 0], triangles[count, 1], triangles[count, 2] = south + left, south + right, north + right
            count += 1
    return count


def triangulate(used: np.ndarray) -> np.ndarray:
    """A chunk's triangles, facing up, as flat indices into `used`, which says of each sample whether it is a vertex."""
    triangles = np.empty((2 * used.size, 3), np.int32)
    return triangles[: _triangulate(used, np.empty((64, 3), np.int64), triangles)]
