"""Where a way passes over itself."""

import numpy as np

from pipeline.stages.deck.shape import Rectangles, left_of
from pipeline.stages.geometry.polyline import Polyline

TOUCH = 1e-3  # m; rectangles that overlap by less than this only touch


def near_pairs(points: np.ndarray, reach: float, apart: float) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a line's points within `reach` of each other, though more than `apart` along the line."""
    along = Polyline(points).stations
    first = np.arange(len(points))
    second = np.searchsorted(along, along + apart, side="right")
    pairs = [np.zeros((2, 0), dtype=np.int64)]
    while (live := second < len(points)).any():
        first, second = first[live], second[live]
        spare = np.hypot(*(points[second] - points[first]).T) - reach
        pairs.append(np.stack([first, second])[:, spare <= 0])
        # The line cannot come within reach again before it has run the distance that it has to spare.
        second = np.maximum(second + 1, np.searchsorted(along, along[second] + spare))
    found = np.hstack(pairs)
    order = np.lexsort(found[::-1])
    return found[0, order], found[1, order]


def pick(rectangles: Rectangles, chosen: np.ndarray) -> Rectangles:
    return Rectangles(*(column[chosen] for column in vars(rectangles).values()))


def overlaps(rectangles: Rectangles, apart: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners (x, z) of every overlap of two rectangles that lie `apart` along the way, and the two indices.

    The rectangles are in the order of the way.
    """
    length = rectangles.ahead - rectangles.back
    middle = rectangles.at((rectangles.ahead + rectangles.back) / 2, 0.0)
    radius = np.hypot(length / 2, rectangles.half)
    first, second = near_pairs(middle, 2 * radius.max(), apart)
    run = np.r_[0.0, np.cumsum(length)]
    close = np.hypot(*(middle[first] - middle[second]).T) <= radius[first] + radius[second]
    close &= run[second] - run[first + 1] > apart
    first, second = first[close], second[close]
    if not len(first):
        return np.zeros((0, 2)), first, second

    corners, pairs = [], []
    for one, other in ((first, second), (second, first)):
        edges, box = pick(rectangles, one), pick(rectangles, other)
        ring = [edges.at(along, side * edges.half) for along, side in
                ((edges.back, -1), (edges.back, 1), (edges.ahead, 1), (edges.ahead, -1))]  # fmt: skip
        for begin, end in zip(ring, ring[1:] + ring[:1], strict=True):
            enter, leave = _clip(begin, end, box)
            inside = np.flatnonzero(enter <= leave)
            for share in (enter, leave):
                corners.append(begin[inside] + (end - begin)[inside] * share[inside, None])
                pairs.append(inside)
    pair = np.concatenate(pairs)
    order = np.argsort(pair, kind="stable")
    return np.vstack(corners)[order], first[pair[order]], second[pair[order]]


def _clip(begin: np.ndarray, end: np.ndarray, box: Rectangles) -> tuple[np.ndarray, np.ndarray]:
    """The shares of each segment at which it enters and leaves its rectangle."""
    enter, leave = np.zeros(len(begin)), np.ones(len(begin))
    for axis, low, high in ((box.heading, box.back, box.ahead), (left_of(box.heading), -box.half, box.half)):
        start, change = ((begin - box.origin) * axis).sum(1), ((end - begin) * axis).sum(1)
        change = np.where(np.abs(change) < 1e-12, 1e-12, change)
        one, other = (low + TOUCH - start) / change, (high - TOUCH - start) / change
        enter, leave = np.maximum(enter, np.minimum(one, other)), np.minimum(leave, np.maximum(one, other))
    return enter, leave
