"""A line of points, measured in plan."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Polyline:
    """`points` are (x, z) or (x, y, z). A station is a distance along the line in plan."""

    points: np.ndarray

    @property
    def plan(self) -> np.ndarray:
        return self.points[:, :: self.points.shape[1] - 1]

    @functools.cached_property
    def runs(self) -> np.ndarray:
        """The length of each piece."""
        return np.hypot(*np.diff(self.plan, axis=0).T)

    @functools.cached_property
    def stations(self) -> np.ndarray:
        return np.r_[0.0, np.cumsum(self.runs)]

    @property
    def length(self) -> float:
        return float(self.stations[-1])

    @functools.cached_property
    def headings(self) -> np.ndarray:
        """The unit (x, z) along each piece."""
        return np.diff(self.plan, axis=0) / self.runs[:, None]

    @functools.cached_property
    def tangents(self) -> np.ndarray:
        """The unit (x, z) at each point, midway between the headings on its two sides."""
        both = np.r_[self.headings[:1], self.headings] + np.r_[self.headings, self.headings[-1:]]
        return both / np.hypot(*both.T)[:, None]

    @property
    def grades(self) -> np.ndarray:
        """The signed rise over run of each piece."""
        return np.diff(self.points[:, 1]) / self.runs

    def at(self, stations: ArrayLike) -> np.ndarray:
        """The points at these stations. Past an end, it is that end."""
        along = np.asarray(stations, dtype=np.float64)
        return np.stack([np.interp(along, self.stations, axis) for axis in self.points.T], axis=-1)

    def piece_at(self, stations: ArrayLike) -> np.ndarray:
        along = np.asarray(stations, dtype=np.float64)
        return np.clip(np.searchsorted(self.stations, along, side="right") - 1, 0, len(self.runs) - 1)

    def even_stations(self, spacing: float) -> np.ndarray:
        """From end to end, at most `spacing` apart."""
        return np.linspace(0.0, self.length, max(int(np.ceil(self.length / spacing)), 1) + 1)

    def station_of(self, plan: ArrayLike) -> np.ndarray:
        """The station nearest to each (x, z)."""
        import shapely

        return np.asarray(shapely.line_locate_point(shapely.LineString(self.plan), shapely.points(np.asarray(plan))))
