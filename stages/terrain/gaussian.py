"""A Gaussian blur whose cost does not grow with its width.

A Gaussian is two narrower ones in a row, and after the first so little detail is left that one sample in several
carries it all. So the first is worked out only at those samples, and the second fills the rest back in.
"""

import functools
import math

import numpy as np

from pipeline import kernel

REACH = 4.6  # standard deviations at which a Gaussian is cut off; 4e-6 of its weight lies beyond
STRIDE = 0.6  # standard deviations between the samples kept; the error from that is 2e-6 of the local relief
TAPS_AT_ONCE = 4
STRIP = 128  # rows transposed at a time, so that they stay in the processor's cache

Filter = tuple[np.ndarray, np.ndarray]
"""For each row made, the rows that it is made from and their weights."""


class Blur:
    """A Gaussian of `sigma` cells over some rows and columns of a map, which gives the same however the map is cut up.

    The edges extend outward; voids count for nothing and stay.
    """

    def __init__(self, shape: tuple[int, ...], sigma: float, rows: slice, cols: slice) -> None:
        (self._down, top), (self._across, left) = _chain(shape[0], sigma, rows), _chain(shape[1], sigma, cols)
        self.reads = top, left
        self._own = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in ((rows, top), (cols, left)))

    @staticmethod
    def halo(sigma: float) -> int:
        """About how far it reads, in cells."""
        return math.ceil(sigma * REACH * math.sqrt(2))

    def __call__(self, height: np.ndarray) -> np.ndarray:
        """Float32 heights, from those in the window that it `reads`."""
        if not self._down:
            return height.copy()
        blurred = self._weighed(height)
        if (near_a_void := np.isnan(blurred)).any():
            solid = ~np.isnan(height)
            weight = np.where(solid[self._own], self._weighed(solid), np.nan)
            np.copyto(blurred, self._weighed(np.where(solid, height, 0)) / weight, where=near_a_void)
        return blurred

    def _weighed(self, height: np.ndarray) -> np.ndarray:
        first, *rest = self._down
        rows = _apply(height, first)
        made = np.empty((len(rows), len(self._across[-1][0])), np.float32)
        for top in range(0, len(rows), STRIP):
            made[top : top + STRIP] = _apply(rows[top : top + STRIP].T, *self._across).T
        return _apply(made, *rest)


def blur(height: np.ndarray, sigma: float) -> np.ndarray:
    """All of an array."""
    rows, cols = height.shape
    return Blur(height.shape, sigma, slice(0, rows), slice(0, cols))(height)


def _chain(count: int, sigma: float, wanted: slice) -> tuple[list[Filter], slice]:
    """The parts of an axis's filters that make the wanted samples, and the samples that they read."""
    chain: list[Filter] = []
    for sources, weights in reversed(_filters(count, sigma)):
        read = slice(int(sources[wanted].min()), int(sources[wanted].max()) + 1)
        chain.insert(0, (sources[wanted] - read.start, weights[wanted]))
        wanted = read
    return chain, wanted


@functools.lru_cache(maxsize=4)
def _filters(count: int, sigma: float) -> list[Filter]:
    """What blurs `count` samples along one axis: one filter, or one that thins them and one that fills them in."""
    if sigma * REACH < 1:
        return []
    stride, samples = int(sigma * STRIDE), np.arange(count)
    if stride < 2:
        return [_gaussian(samples, sigma, count)]
    half = sigma / math.sqrt(2)
    beyond = math.ceil(half * REACH / stride)
    kept = np.arange(-beyond, count // stride + beyond + 2) * stride
    return [_gaussian(kept, half, count), _gaussian(samples / stride + beyond, half / stride, len(kept))]


def _gaussian(centers: np.ndarray, sigma: float, count: int) -> Filter:
    taps = TAPS_AT_ONCE * math.ceil((2 * sigma * REACH + 1) / TAPS_AT_ONCE)
    sources = np.ceil(centers - taps / 2).astype(np.intp)[:, None] + np.arange(taps)
    weights = np.exp(-0.5 * ((sources - centers[:, None]) / sigma) ** 2)
    return np.clip(sources, 0, count - 1), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _apply(rows: np.ndarray, *filters: Filter) -> np.ndarray:
    for sources, weights in filters:
        given = np.ascontiguousarray(rows, dtype=np.float32).view()
        given.flags.writeable = False  # one type, so one compilation
        rows = np.empty((len(sources), given.shape[1]), np.float32)
        _weigh_rows(given, sources, weights, rows)
    return rows


@kernel(allocates=False, fastmath={"contract"})
def _weigh_rows(rows: np.ndarray, sources: np.ndarray, weights: np.ndarray, made: np.ndarray) -> None:
    for i in range(len(made)):
        total = made[i]
        for col in range(len(total)):
            total[col] = 0.0
        for tap in range(0, sources.shape[1], TAPS_AT_ONCE):
            a, b = rows[sources[i, tap]], rows[sources[i, tap + 1]]
            c, d = rows[sources[i, tap + 2]], rows[sources[i, tap + 3]]
            wa, wb, wc, wd = weights[i, tap], weights[i, tap + 1], weights[i, tap + 2], weights[i, tap + 3]
            for col in range(len(total)):
                total[col] += wa * a[col] + wb * b[col] + wc * c[col] + wd * d[col]
