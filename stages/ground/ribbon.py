"""A strip that follows a line and is level across."""

import functools
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline.stages.geometry.polyline import Polyline

LONGEST = 2.0  # m between sections
TWIST = 0.01  # m by which the two triangles between sections may stray from the twisted surface
MITRE = 2.0  # widths; the longest section at a sharp corner
APART = 1e-3  # m; nearer points are one


def right_of(headings: np.ndarray) -> np.ndarray:
    """Unit (x, z) turned a quarter to the right, as (x, 0, z)."""
    return np.stack([-headings[..., 1], np.zeros(headings.shape[:-1]), headings[..., 0]], axis=-1)


def distinct(points: np.ndarray) -> np.ndarray:
    """Which points of a line do not repeat the one before, in plan."""
    return np.r_[True, Polyline(points).runs > APART]


def subdivided(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each step along the first axis split evenly into its count."""
    piece = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(piece)) - (np.cumsum(counts) - counts)[piece]) / counts[piece]
    between = values[piece] + (np.diff(values, axis=0)[piece].T * share).T
    return np.concatenate([between, values[-1:]])


@dataclass(frozen=True, eq=False)
class Ribbon:
    """Sections from `left` to `right`, (x, y, z), at `stations` along the centre line."""

    stations: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def along(cls, points: np.ndarray, width: float) -> Ribbon:
        line = Polyline(points[distinct(points)].astype(np.float64))
        square = (line.tangents * np.r_[line.headings, line.headings[-1:]]).sum(axis=1)
        half = right_of(line.tangents) * (width / 2 / np.maximum(square, 1 / MITRE))[:, None]
        left, right = (_unfolded(line.points + side * half, line.headings) for side in (-1, 1))
        twist = np.abs(line.grades * (Polyline(left).runs - Polyline(right).runs)) / 4
        counts = np.ceil(np.maximum(line.runs / LONGEST, np.minimum(twist / TWIST, 8)) - 1e-6).astype(int)
        return cls(*(subdivided(values, counts) for values in (line.stations, left, right)))

    @property
    def length(self) -> float:
        return float(self.stations[-1] - self.stations[0])

    @functools.cached_property
    def centre(self) -> np.ndarray:
        return (self.left + self.right) / 2

    def at(self, stations: ArrayLike) -> Ribbon:
        along = np.asarray(stations, dtype=np.float64)
        left, right = (
            np.stack([np.interp(along, self.stations, axis) for axis in edge.T], axis=-1)
            for edge in (self.left, self.right)
        )
        return Ribbon(along, left, right)

    def between(self, first: float, last: float) -> Ribbon:
        inner = self.stations[(self.stations > first + APART) & (self.stations < last - APART)]
        return self.at(np.r_[first, inner, last])

    def reversed(self) -> Ribbon:
        return Ribbon(self.stations[-1] - self.stations[::-1], self.right[::-1], self.left[::-1])

    def across(self, shares: ArrayLike) -> np.ndarray:
        """(section, share, xyz), where a share of -1 is the left edge and 1 the right."""
        return self.centre[:, None] + (self.right - self.centre)[:, None] * np.asarray(shares)[:, None]

    def rims(self) -> tuple[np.ndarray, np.ndarray]:
        """The two edges, each with the outside on its right."""
        return self.right, self.left[::-1]

    def triangles(self) -> np.ndarray:
        """(triangle, corner, xyz), facing up."""
        a, b, c, d = self.left[:-1], self.right[:-1], self.right[1:], self.left[1:]
        return np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3, 3)

    def outline(self) -> shapely.Geometry:
        ring = shapely.Polygon(np.concatenate(self.rims())[:, ::2])
        return shapely.make_valid(ring, method="structure", keep_collapsed=False)


def _unfolded(edge: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Inside a bend that is tighter than half the width, the edge waits where it would run backward."""
    plan = edge[:, ::2]
    if ((np.diff(plan, axis=0) * headings).sum(axis=1) < 0).any():
        for index, heading in enumerate(headings[:-1]):
            if (plan[index + 1] - plan[index]) @ heading < 0:
                plan[index + 1] = plan[index]
    return edge
