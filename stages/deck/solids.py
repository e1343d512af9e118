"""Exact questions about many boxes at once: which lie near, what is underfoot along a line, and what is overhead."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import axes_of

BUCKET = 16.0  # m; about a piece's length


def spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts [2, 3], the owners [0, 0, 1, 1, 1] and the ranks [0, 1, 0, 1, 2]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def matches(keys: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of indices at which `keys` equals the sorted `among`."""
    first = np.searchsorted(among, keys)
    key, rank = spread(np.searchsorted(among, keys, side="right") - first)
    return key, first[key] + rank


def _buckets(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, last = (np.floor(corner[:, ::2] / BUCKET).astype(np.int64) for corner in (low, high))
    cols, rows = (last - first + 1).T
    owner, rank = spread(cols * rows)
    row, col = np.divmod(rank, cols[owner])
    return owner, ((first[owner, 1] + row) << 32) + first[owner, 0] + col


@dataclass(frozen=True)
class Traces:
    """The stretches of lines that pass over or under a box's top, sorted by line. Distances are in plan."""

    line: np.ndarray
    box: np.ndarray
    enter: np.ndarray
    leave: np.ndarray
    above: np.ndarray  # the top's plane over the line's start
    gain: np.ndarray  # how fast the top rises away from the line

    def __getitem__(self, chosen: np.ndarray) -> Traces:
        return Traces(*(column[chosen] for column in vars(self).values()))

    @property
    def middle_height(self) -> np.ndarray:
        return self.above + self.gain * (self.enter + self.leave) / 2


@dataclass(frozen=True)
class Solids:
    """A box set as arrays. Each question takes `among`, a mask of the boxes to consider."""

    center: np.ndarray
    half: np.ndarray
    axes: np.ndarray
    reach: np.ndarray
    tag: np.ndarray
    part: np.ndarray

    @classmethod
    def of(cls, boxes: xr.Dataset) -> Solids:
        half, axes = boxes["size"].values / 2, axes_of(boxes["rotation"].values)
        reach = np.einsum("ni,nij->nj", half, np.abs(axes))
        return cls(boxes["center"].values, half, axes, reach, boxes["tag"].values, boxes["part"].values)

    def tops(self, box: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The middle of each box's top, and the vectors from there to the top's +x and +z edges."""
        arms = self.axes[box] * self.half[box, :, None]
        return self.center[box] + arms[:, 1], arms[:, 0], arms[:, 2]

    def near(self, low: np.ndarray, high: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a region, given by its corners, and a box whose bounds meet it. Sorted by region."""
        # Bounds are cut to the regions' own, so that a huge or far box costs nothing.
        box_low = np.maximum(self.center - self.reach, low.min(axis=0, initial=np.inf))
        box_high = np.minimum(self.center + self.reach, high.max(axis=0, initial=-np.inf))
        kept = np.flatnonzero(among & (box_low <= box_high).all(axis=1))
        boxes, box_keys = _buckets(box_low[kept], box_high[kept])
        regions, region_keys = _buckets(low, high)
        order = np.argsort(box_keys, kind="stable")
        entry, found = matches(region_keys, box_keys[order])
        region, box = regions[entry], kept[boxes[order]][found]
        for axis in range(3):
            meet = (low[:, axis][region] <= box_high[:, axis][box]) & (box_low[:, axis][box] <= high[:, axis][region])
            region, box = region[meet], box[meet]
        pairs = np.sort(region * len(among) + box)
        return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(among), 1))

    def trace(self, start: np.ndarray, end: np.ndarray, among: np.ndarray, below: float, above: float) -> Traces:
        """Where each line crosses, in plan, the top of a box that is between `below` under it and `above` over it."""
        low, high = np.minimum(start, end) - [0, below, 0], np.maximum(start, end) + np.array([0, above, 0])
        line, box = self.near(low, high, among & (self.axes[:, 1, 1] > 0.1))
        axes, half = self.axes[box], self.half[box]
        run = plan_lengths(end - start)
        offset = np.einsum("nij,nj->ni", axes, start[line] - self.center[box])
        pace = np.einsum("nij,nj->ni", axes, ((end - start) / run[:, None])[line])
        up = axes[:, :, 1]
        over, gain = (half[:, 1] - offset[:, 1]) / up[:, 1], -pace[:, 1] / up[:, 1]
        enter, leave = np.zeros(len(line)), run[line]
        for axis in (0, 2):
            first, last = _within(
                offset[:, axis] + over * up[:, axis], pace[:, axis] + gain * up[:, axis], half[:, axis]
            )
            enter, leave = np.maximum(enter, first), np.minimum(leave, last)
        traces = Traces(line, box, enter, leave, over, gain)[enter < leave]
        return traces[(traces.middle_height >= -below) & (traces.middle_height <= above)]

    def sweep(
        self, middle: np.ndarray, side: np.ndarray, ahead: np.ndarray, among: np.ndarray, below: float, above: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Move flat rectangles, `middle` ± `side` ± `ahead`, straight up from `below` under their place to `above`.

        Returns each rectangle and box that meet, with the lifts at which they first and last touch.
        """
        reach = np.abs(side) + np.abs(ahead)
        sheet, box = self.near(middle - reach - [0, below, 0], middle + reach + [0, above, 0], among)
        # In the box's own frame its axes are the unit vectors, which makes the twelve separating axes cheap.
        axes, half = self.axes[box], self.half[box].T
        offset, u, v = (
            np.einsum("nij,nj->in", axes, vector)
            for vector in (middle[sheet] - self.center[box], side[sheet], ahead[sheet])
        )
        one, zero = np.ones(len(box)), np.zeros(len(box))
        normals = [(one, zero, zero), (zero, one, zero), (zero, zero, one), np.cross(u, v, axis=0)]
        normals += [n for x, y, z in (u, v) for n in ((zero, z, -y), (-z, zero, x), (y, -x, zero))]
        stacked = np.array(normals)

        def along(vector: np.ndarray) -> np.ndarray:
            return np.einsum("ain,in->an", stacked, vector)

        radius = np.abs(along(u)) + np.abs(along(v)) + np.einsum("ain,in->an", np.abs(stacked), half)
        first, last = _within(along(offset), along(axes[:, :, 1].T), radius)
        first, last = first.max(axis=0), last.min(axis=0)
        meet = (first <= last) & (last >= -below) & (first <= above)
        return sheet[meet], box[meet], first[meet], last[meet]


def plan_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 2])


def _within(offset: np.ndarray, pace: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of t over which |offset + t * pace| <= radius."""
    pace = np.where(np.abs(pace) < 1e-18, 1e-18, pace)
    middle, span = -offset / pace, (radius + 1e-9) / np.abs(pace)
    return middle - span, middle + span


def uncovered(
    runs: np.ndarray, line: np.ndarray, enter: np.ndarray, leave: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What is left of lines of length `runs` when stretches are taken out: the line, start and end of each rest."""
    # All lines are laid end to end, with a stretch over each space between them, so that one pass does them all.
    origin = np.r_[0.0, np.cumsum(runs + 1.0)]
    enters = np.r_[origin - 1.0, origin[line] + np.clip(enter, 0.0, runs[line])]
    leaves = np.r_[origin, origin[line] + np.clip(leave, 0.0, runs[line])]
    order = np.argsort(enters, kind="stable")
    first, last = np.maximum.accumulate(leaves[order])[:-1], enters[order][1:]
    first, last = first[last - first > 1e-6], last[last - first > 1e-6]
    rest = np.searchsorted(origin, first, side="right") - 1
    return rest, first - origin[rest], last - origin[rest]
