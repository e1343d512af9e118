"""Finding the samples that are not ground, and filling the small gaps."""

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.strips import strips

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


def void_undeclared(values: np.ndarray, notes: list[str]) -> None:
    """In place: NaN for infinities and for the numbers that programs write where they have no height."""
    marks = np.array(ALWAYS_VOID + SUSPECT, np.float32)
    low, high = np.inf, -np.inf
    found: set[float] = set()
    for rows in strips(*values.shape):
        part = values[rows]
        extreme = part[(part <= max(marks[marks < 0])) | (part >= min(marks[marks > 0]))]
        if len(extreme):
            marked = np.unique(extreme[np.isin(extreme, marks) | (np.abs(extreme) > ABSURD)])
            found.update(marked.tolist())
            part = np.where(np.isin(part, marked), np.nan, part)
        low, high = np.fmin(low, np.fmin.reduce(part, axis=None)), np.fmax(high, np.fmax.reduce(part, axis=None))
    voids = sorted(mark for mark in found if mark in ALWAYS_VOID or not low - FAR < mark < high + FAR)
    if voids:
        for rows in strips(*values.shape):
            values[rows][np.isin(values[rows], voids)] = np.nan
        listed = ", ".join(f"{mark:g}" for mark in voids[:4])
        notes.append(f"Samples of {listed} are taken as voids, though the file does not declare them.")


def refuse_pits(values: np.ndarray, mark: float, metres: float, sheer: float) -> None:
    """Programs fill with `mark` where they have no height, but it is also a height. Walls round it leave it in doubt.

    One value is `metres` tall. Walls of `sheer` metres count if most of the rim has them; taller ones round any patch.
    """
    floor = values == np.float32(mark)
    if not floor.any() or len(np.unique(values[:: 1 + len(values) // 512, :: 1 + values.shape[1] // 512])) <= TERRACES:
        return
    inside, outward = _rim(floor)
    rim, beyond = values.flat[inside + outward], values.flat[inside + 2 * outward]
    drop, known = np.abs(rim - mark), np.isfinite(rim)
    walls = np.where(drop < ABRUPT * np.abs(beyond - rim), 0, drop * metres)[known]
    walled = len(walls) and np.median(walls) > sheer
    if not walled and (walls > FAR).any():
        from scipy import ndimage

        patch = ndimage.label(floor)[0].flat[inside[known]]
        walled = (2 * np.bincount(patch, walls > FAR) > np.bincount(patch)).any()
    if walled:
        sea = f" if they are the sea, terrain.sea_level={mark * metres:g};" if walls.max() <= FAR else ""
        raise InputError(
            f"{int(floor.sum()):,} samples are exactly {mark:g}, behind walls of up to {walls.max():,.0f} m, as where "
            f"data is missing. If they are voids, set terrain.nodata={mark:g};{sea} if they are ground, "
            "terrain.nodata=none."
        )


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


def fill_small(height: np.ndarray, largest: int, notes: list[str]) -> tuple[int, int]:
    """In place: fill each void of at most `largest` samples. Returns the samples filled, and those left."""
    void = np.isnan(height)
    total = int(void.sum())
    if not total:
        return 0, 0
    from scipy import ndimage

    labels, count = ndimage.label(void, np.ones((3, 3)))
    del void
    parts = strips(*height.shape)
    sizes = np.zeros(count + 1, np.int64)
    for rows in parts:
        found, counts = np.unique(labels[rows][labels[rows] > 0], return_counts=True)
        sizes[found] += counts
    small = sizes <= largest
    on_edge = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    small[on_edge] = sizes[on_edge] <= min(largest * EDGE_SHARE, min(height.shape) - 1)
    small[0] = False
    holes = np.concatenate([np.flatnonzero(small[labels[rows]]) + rows.start * height.shape[1] for rows in parts])
    batches = (np.cumsum(sizes * small) // BATCH)[labels.ravel()[holes]]
    del labels
    for batch in np.unique(batches):
        _stretch_over(height, holes[batches == batch])
    if len(holes):
        notes.append(f"Small voids were filled: {int(small.sum()):,}, of {len(holes):,} samples in all.")
    if total > len(holes):
        share = (total - len(holes)) / height.size
        notes.append(
            f"Large voids and collars are out of bounds: {total - len(holes):,} samples, {share:.2%} of the map."
        )
    return len(holes), total - len(holes)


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
