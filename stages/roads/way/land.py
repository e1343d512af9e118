"""The ground that a town may stand on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, nearest_sample
from pipeline.stages.model.heightfield import Heightfield

Area = dict[str, Any]
"""Ground in plan: a `name`, a `center` [x, z], and a `size` [across, deep] and `yaw`, or a `radius`."""


def inside(area: Area, points: np.ndarray) -> np.ndarray:
    """Whether each point (x, z) is in the area."""
    dx, dz = points[..., 0] - area["center"][0], points[..., 1] - area["center"][1]
    sin, cos = np.sin(area["yaw"]), np.cos(area["yaw"])
    across, deep = area["size"]
    past_side = np.maximum(np.abs(dx * cos - dz * sin) - across / 2, 0)
    past_end = np.maximum(np.abs(dx * sin + dz * cos) - deep / 2, 0)
    return past_side**2 + past_end**2 <= area.get("radius", 0.0) ** 2


def inside_any(areas: Sequence[Area], points: np.ndarray) -> np.ndarray:
    found = np.zeros(points.shape[:-1], dtype=bool)
    low, high = (np.array([bound(points[..., 0]), bound(points[..., 1])]) for bound in (np.min, np.max))
    for area in areas:
        reach = np.hypot(*area["size"]) / 2 + area.get("radius", 0.0)
        if ((low - reach <= area["center"]) & (area["center"] <= high + reach)).all():
            found |= inside(area, points)
    return found


def place_text(point: ArrayLike) -> str:
    x, z = np.asarray(point, dtype=np.float64)
    return f"[{round(x, 1):g},{round(z, 1):g}]"


@dataclass(frozen=True)
class Land:
    """A terrain, less its water, voids, keep-out mask and `closed` areas. A way may cross `unbuilt` areas."""

    terrain: Heightfield
    closed: Sequence[Area] = ()
    unbuilt: Sequence[Area] = ()

    @property
    def extent(self) -> np.ndarray:
        """The map's far corner, (x, z)."""
        return (np.array(self.terrain.height.shape[::-1]) - 1) * self.terrain.cell

    def ground(self, points: np.ndarray) -> np.ndarray:
        return ground_at(self.terrain, points[..., 0], points[..., 1])

    def masked(self, name: str, points: np.ndarray) -> np.ndarray:
        """The terrain's `river` or `keep_out` mask at the sample nearest each point."""
        if (mask := getattr(self.terrain, name)) is None:
            return np.zeros(points.shape[:-1], dtype=bool)
        return mask[nearest_sample(self.terrain, points[..., 0], points[..., 1])]

    def for_way(self, points: np.ndarray) -> np.ndarray:
        """The ground under points (x, z), or NaN where no deck may pass. A deck bridges rivers."""
        free = dry_at(self.terrain, points[..., 0], points[..., 1]) & ~inside_any(self.closed, points)
        return np.where(free, self.ground(points), np.nan)

    def for_plots(self, points: np.ndarray) -> np.ndarray:
        """The ground under points (x, z), or NaN where nothing may be built."""
        return np.where(self.masked("river", points) | inside_any(self.unbuilt, points), np.nan, self.for_way(points))

    def with_closed_masked(self) -> Heightfield:
        """The terrain, with the closed areas added to its keep-out mask."""
        if not self.closed:
            return self.terrain
        cell, shape = self.terrain.cell, self.terrain.height.shape
        mask = self.terrain.keep_out.copy() if self.terrain.keep_out is not None else np.zeros(shape, dtype=bool)
        for area in self.closed:
            # Grown by a cell, so that an area between samples still counts.
            grown = {**area, "radius": area.get("radius", 0.0) + cell}
            reach = np.hypot(*area["size"]) / 2 + grown["radius"]
            cols, rows = (
                np.flatnonzero(np.abs(np.arange(count) * cell - middle) <= reach)
                for count, middle in zip(shape[::-1], area["center"], strict=True)
            )
            for band in np.array_split(rows, 1 + rows.size * cols.size // 1_000_000):
                mask[np.ix_(band, cols)] |= inside(grown, np.stack(np.meshgrid(cols, band), axis=-1) * cell)
        return replace(self.terrain, keep_out=mask)

    def fault(self, point: np.ndarray) -> str | None:
        """Why a way can neither start nor end at this point, if there is a reason."""
        if not ((point >= 0) & (point <= self.extent)).all():
            return f"is off the map, which runs from [0,0] to {place_text(self.extent)} in metres"
        if np.isnan(self.ground(point)):
            return "is in a void, where the terrain has no ground"
        if self.masked("keep_out", point):
            return "is in the terrain's keep-out mask"
        if not dry_at(self.terrain, *point):
            return f"is in the sea or a lake: the ground there is at {self.ground(point):.1f} m"
        return next((f"is inside {area['name']}" for area in self.closed if inside(area, point)), None)
