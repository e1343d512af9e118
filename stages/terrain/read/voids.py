"""Finding the samples that are not ground, and filling the small gaps."""

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.patches import ACROSS_CORNERS, ACROSS_SIDES, names_at, patches
from pipeline.stages.terrain.read.sheet import Sheet

ALWAYS_VOID = (-9999, -32767, -32768)
# These are voids only where they stand far from the rest of the ground.
SUSPECT = (-999, -999.9, -999.99, -8888, -9998, -9999.9, -9999.99, -10000, -32766, -99999, 9999, 32767, 65535, 99999)
FAR = 300.0  # m
ABSURD = 999_998.0  # m

SHEER = 20.0  # m; in a survey, a wall this tall all round a floor at 0 is the edge of the data
ABRUPT = 5.0  # times the step behind it that a wall is, where a slope is not
TERRACES = 8  # a map of no more heights than this was drawn by hand, walls and all

EDGE_SHARE = 0.1  # a void on the map's edge is a collar unless it is this much smaller still
BATCH = 200_000  # samples filled by one solve


def void_undeclared(values: Sheet, notes: list[str]) -> None:
    """In place: NaN for infinities and for the numbers that programs write where they have no height."""
    marks = np.array(ALWAYS_VOID + SUSPECT, np.float32)
    low, high = np.inf, -np.inf
    found: set[float] = set()
    for part in values:
        extreme = part[(part <= max(marks[marks < 0])) | (part >= min(marks[marks > 0]))]
        if len(extreme):
            marked = np.unique(extreme[np.isin(extreme, marks) | (np.abs(extreme) > ABSURD)])
            found.update(marked.tolist())
            part = np.where(np.isin(part, marked), np.nan, part)
        low, high = np.fmin(low, np.fmin.reduce(part, axis=None)), np.fmax(high, np.fmax.reduce(part, axis=None))
    voids = sorted(mark for mark in found if mark in ALWAYS_VOID or not low - FAR < mark < high + FAR)
    if voids:
        values.change(lambda part: np.where(np.isin(part, voids), np.nan, part))
        listed = ", ".join(f"{mark:g}" for mark in voids[:4])
        notes.append(f"Samples of {listed} are taken as voids, though the file does not declare them.")


def refuse_pits(values: Sheet, mark: float, metres: float, sheer: float) -> None:
    """Programs fill with `mark` where they have no height, but it is also a height. Walls round it leave it in doubt.

    One value is `metres` tall. Walls of `sheer` metres count if most of the rim has them; taller ones round any patch.
    """
    floor, (down, across) = np.float32(mark), (1 + side // 512 for side in values.shape)
    count = values.count(float(floor))
    sparse = (values[row : row + 1][0, ::across] for row in range(0, values.shape[0], down))
    if not count or len(np.unique(np.concatenate(list(sparse)))) <= TERRACES:
        return
    inside, walls = map(np.concatenate, zip(*(_walls(values, rows, mark) for rows in values.strips), strict=True))
    walls *= metres
    walled = len(walls) and np.median(walls) > sheer
    if not walled and (walls > FAR).any():
        patch = names_at((part == floor for part in values), ACROSS_SIDES, *np.divmod(inside, values.shape[1]))
        walled = (2 * np.bincount(patch, walls > FAR) > np.bincount(patch)).any()
    if walled:
        sea = f" if they are the sea, terrain.sea_level={mark * metres:g};" if walls.max() <= FAR else ""
        raise InputError(
            f"{count:,} samples are exactly {mark:g}, behind walls of up to {walls.max():,.0f} m, as where "
            f"data is missing. If they are voids, set terrain.nodata={mark:g};{sea} if they are ground, "
            "terrain.nodata=none."
        )


def _walls(values: Sheet, rows: slice, mark: float) -> tuple[np.ndarray, np.ndarray]:
    """Each step off the floor from these rows: the flat index where it starts, and its height, or 0 for a slope."""
    top, width = max(rows.start - 2, 0), values.shape[1]
    near = values[top : rows.stop + 2]
    inside, outward = _rim(near == np.float32(mark))
    rim, beyond = near.flat[inside + outward], near.flat[inside + 2 * outward]
    inside, drop = inside + top * width, np.abs(rim - mark)
    known = np.isfinite(rim) & (inside >= rows.start * width) & (inside < rows.stop * width)
    return inside[known], np.where(drop < ABRUPT * np.abs(beyond - rim), 0, drop)[known]


def _rim(floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step off the floor that has another sample beyond it: the flat index where it starts, and its stride."""
    flat, starts, strides = floor.ravel(), [], []
    for stride, count in ((floor.shape[1], floor.shape[0]), (1, floor.shape[1])):
        at = np.flatnonzero(flat[:-stride] != flat[stride:])
        start, sign = np.where(flat[at], at, at + stride), np.where(flat[at], 1, -1)
        beyond = start // stride % count + 2 * sign
        within = (beyond >= 0) & (beyond < count)
        starts.append(start[within])
        strides.append(sign[within] * stride)
    return np.concatenate(starts), np.concatenate(strides)


def fill_small(height: Sheet, largest: int, notes: list[str]) -> tuple[int, int]:
    """In place: fill each void of at most `largest` samples. Returns the samples filled, and those left."""
    total = sum(int(np.count_nonzero(np.isnan(part))) for part in height)
    if not total:
        return 0, 0
    on_edge, width = min(largest * EDGE_SHARE, min(height.shape) - 1), height.shape[1]
    filled = voids = 0
    waiting = np.zeros((3, 0), np.int64)  # holes, the name of each one's void, and the row by which that has ended
    for strip in patches(map(np.isnan, height), ACROSS_CORNERS):
        small = (strip.sizes <= np.where(strip.on_edge, on_edge, largest)) & (strip.names > 0)
        holes = np.flatnonzero(small[strip.labels] if small.any() else ())
        labels = strip.labels.flat[holes]
        waiting = np.hstack([waiting, [holes + strip.rows.start * width, strip.names[labels], strip.ends[labels]]])
        ended = waiting[2] == strip.rows.stop
        if ended.any():
            voids, filled = voids + _fill(height, *waiting[:2, ended]), filled + int(ended.sum())
            waiting = waiting[:, ~ended]
    if filled:
        notes.append(f"Small voids were filled: {voids:,}, of {filled:,} samples in all.")
    if left := total - filled:
        notes.append(
            f"Large voids and collars are out of bounds: {left:,} samples, {left / height.size:.2%} of the map."
        )
    return filled, left


def _fill(height: Sheet, holes: np.ndarray, names: np.ndarray) -> int:
    """`holes` are flat indices in order, which make up the whole of each void named. Returns how many those are."""
    width = height.shape[1]
    rows = slice(max(holes[0] // width - 1, 0), holes[-1] // width + 2)
    _, void, sizes = np.unique(names, return_inverse=True, return_counts=True)
    near, batches = height[rows], (np.cumsum(sizes) // BATCH)[void]
    for batch in np.unique(batches):
        _stretch_over(near, holes[batches == batch] - rows.start * width)
    height[rows] = near
    return len(sizes)


def _stretch_over(height: np.ndarray, holes: np.ndarray) -> None:
    """Make each hole the mean of its neighbours, as a membrane would lie: it can be neither a pit nor a spike."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    rows, cols = np.divmod(holes, height.shape[1])
    neighbours, known = np.zeros(len(holes)), np.zeros(len(holes))
    links = []
    for row, col in ((rows - 1, cols), (rows + 1, cols), (rows, cols - 1), (rows, cols + 1)):
        inside = np.flatnonzero((row >= 0) & (row < height.shape[0]) & (col >= 0) & (col < height.shape[1]))
        beside = height[row[inside], col[inside]]
        neighbours[inside] += 1
        known[inside] += np.nan_to_num(beside)
        linked = inside[np.isnan(beside)]
        links.append([linked, np.searchsorted(holes, row[linked] * height.shape[1] + col[linked])])
    pairs = np.concatenate(links, axis=1)
    adjacent = sparse.csc_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(holes), len(holes)))
    height[rows, cols] = spsolve(sparse.diags_array(neighbours, format="csc") - adjacent, known)
