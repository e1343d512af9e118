"""Room on a picture for labels, so that none prints over another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])  # the best first
CHOICES, NEAR = 24, 400.0  # how many free places are tried for a clear one, and the pixels that they lie within
GAP, STEP = 8.0, 14.0  # pixels from a point to its label, and by which each further try stands off


class Spot(NamedTuple):
    """A label's `middle`, the point of its `edge` nearest to what it names, and whether it is `far` from that."""

    middle: np.ndarray
    edge: np.ndarray
    far: bool


class Room:
    """The rectangles that are taken within one of `size` at `corner`. All are in pixels."""

    def __init__(self, corner: ArrayLike, size: ArrayLike) -> None:
        self._low, self._high = np.asarray(corner, float), np.add(corner, size)
        self._middles, self._halves = np.empty((0, 2)), np.empty((0, 2))
        self._shunned = np.empty((0, 2))

    def shun(self, points: np.ndarray) -> None:
        """Points that a label covers only if it has nowhere else to go."""
        self._shunned = np.vstack([self._shunned, points])

    def take(self, middle: ArrayLike, size: ArrayLike) -> None:
        """One rectangle, or many."""
        self._middles = np.vstack([self._middles, middle])
        self._halves = np.vstack([self._halves, np.divide(size, 2)])

    def claim(self, middles: ArrayLike, size: ArrayLike) -> int | None:
        """Take the first of these places that is free, and return its index."""
        places, half = np.reshape(middles, (-1, 2)), np.divide(size, 2)
        inside = ((places - half >= self._low) & (places + half <= self._high)).all(axis=1)
        meets = (np.abs(places[:, None] - self._middles) < half + self._halves).all(axis=2).any(axis=1)
        if not len(free := np.flatnonzero(inside & ~meets)):
            return None
        near = self._shunned[(np.abs(self._shunned - places[free[0]]) < NEAR).all(axis=1)]
        chosen = next(
            (index for index in free[:CHOICES] if not (np.abs(near - places[index]) < half).all(axis=1).any()), free[0]
        )
        self.take(places[chosen], size)
        return int(chosen)

    def find(self, anchor: np.ndarray, size: ArrayLike, *, tries: int = 2, gap: float = GAP) -> Spot | None:
        """Take the free place nearest to a point."""
        reaches = np.repeat(gap + STEP * np.arange(tries), len(SIDES))[:, None]
        sides = np.tile(SIDES, (tries, 1))
        edges = anchor + reaches * sides / np.linalg.norm(sides, axis=1, keepdims=True)
        middles = edges + sides * np.divide(size, 2)
        chosen = self.claim(middles, size)
        return None if chosen is None else Spot(middles[chosen], edges[chosen], chosen >= len(SIDES))
