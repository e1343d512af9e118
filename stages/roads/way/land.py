"""The ground that a deck may pass over, and that a town may stand on."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline import Tiled
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, marked_at
from pipeline.stages.model.heightfield import Heightfield


def place_text(point: ArrayLike) -> str:
    x, z = np.asarray(point, dtype=np.float64)
    return f"[{round(x, 1):g},{round(z, 1):g}]"


@dataclass(frozen=True)
class Land:
    """A terrain, less its water, voids, keep-out mask and `closed` areas. A way may cross `unbuilt` areas.

    `names` says what to call a closed area in a message.
    """

    terrain: Heightfield
    closed: Sequence[Area] = ()
    unbuilt: Sequence[Area] = ()
    names: Sequence[str] = ()

    def closing(self, areas: Mapping[str, Area]) -> Land:
        """This land less further areas, by name."""
        return replace(self, closed=[*self.closed, *areas.values()], names=[*self.names, *areas])

    def ground(self, points: np.ndarray) -> np.ndarray:
        return ground_at(self.terrain, points[..., 0], points[..., 1])

    def on_river(self, points: np.ndarray) -> np.ndarray:
        return marked_at(self.terrain, "river", points[..., 0], points[..., 1])

    def for_way(self, points: np.ndarray) -> np.ndarray:
        """The ground under points (x, z), or NaN where no deck may pass. A deck bridges rivers."""
        free = dry_at(self.terrain, points[..., 0], points[..., 1]) & ~_covered(self._closed, points)
        return np.where(free, self.ground(points), np.nan)

    def for_plots(self, points: np.ndarray) -> np.ndarray:
        """The ground under points (x, z), or NaN where nothing may be built."""
        barred = self.on_river(points) | _covered(self._unbuilt, points)
        return np.where(barred, np.nan, self.for_way(points))

    def with_closed_masked(self) -> Heightfield:
        """The terrain, with the closed areas added to its keep-out mask."""
        if not self.closed:
            return self.terrain
        terrain, along = self.terrain, self.terrain.coordinates()
        mask = Tiled.zeros(terrain.shape, bool) if vars(terrain)["keep_out"] is None else terrain.tiled("keep_out")
        for area in self.closed:
            grown = area.grown(terrain.cell).shape  # so that an area between samples still counts
            west, north, east, south = grown.bounds
            cols = slice(*np.searchsorted(along["x"], [west, east]).tolist())
            rows = slice(*np.searchsorted(along["z"], [north, south]).tolist())
            marked = mask[rows, cols] | shapely.intersects_xy(grown, along["x"][cols], along["z"][rows, None])
            mask = mask.patched({(rows.start, cols.start): Tiled.of(marked)})
        return terrain.replaced(keep_out=mask)

    def fault(self, point: np.ndarray) -> str | None:
        """Why a way can neither start nor end at this point, if there is a reason."""
        if not ((point >= 0) & (point <= self.terrain.extent)).all():
            return f"is off the map, which runs from [0,0] to {place_text(self.terrain.extent)} in metres"
        if np.isnan(self.ground(point)):
            return "is in a void, where the terrain has no ground"
        if marked_at(self.terrain, "keep_out", *point):
            return "is in the terrain's keep-out mask"
        if not dry_at(self.terrain, *point):
            return f"is in the sea or a lake: the ground there is at {self.ground(point):.1f} m"
        inside = shapely.intersects_xy(self._closed, *point)
        return f"is inside {self.names[inside.argmax()]}" if inside.any() else None

    @functools.cached_property
    def _closed(self) -> np.ndarray:
        return _shapes(self.closed)

    @functools.cached_property
    def _unbuilt(self) -> np.ndarray:
        return _shapes(self.unbuilt)


def _shapes(areas: Sequence[Area]) -> np.ndarray:
    shapes = np.array([area.shape for area in areas], dtype=object)
    shapely.prepare(shapes)
    return shapes


def _covered(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each point is in any of the shapes. For speed, only those within its bounds are tried."""
    x, z = points[..., 0], points[..., 1]
    found = np.zeros(x.shape, dtype=bool)
    for shape, (west, north, east, south) in zip(shapes, shapely.bounds(shapes), strict=True):
        near = (west <= x) & (x <= east) & (north <= z) & (z <= south)
        found[near] |= shapely.intersects_xy(shape, x[near], z[near])
    return found
