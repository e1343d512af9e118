"""The flow over a terrain's overview, and the streams that it makes."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pipeline.stages.geometry.drainage import drain
from pipeline.stages.geometry.water import in_lake, nearest_sample, sea_level_of
from pipeline.stages.model.heightfield import Heightfield

TILT = 0.01  # how far heights move toward their surroundings', so that level ground drains to its lower side
LEAST_CATCHMENT = 6  # samples
FLATTEST = 0.01  # rise over run
WETNESS = (4.0, 11.0)  # the logarithm of catchment over slope, in metres, on dry ground and in a marsh


@dataclass(frozen=True, eq=False)
class Stream:
    """`samples` run from its source to an outlet, along any stream that it joins. It drains `area` m² before that."""

    samples: np.ndarray
    area: float


class Flow:
    """Samples are numbered row by row. Water ends in the sea, the terrain's own lakes, a void or the map's edge."""

    def __init__(self, terrain: Heightfield, samples: int) -> None:
        self.grid, self._extent = terrain.overview(samples), terrain.extent
        height, along = self.grid.height, self.grid.coordinates()
        known = np.nan_to_num(height, nan=float(np.nanmean(height)))
        routed = height + np.float32(TILT) * (ndimage.uniform_filter(known, 9) - known)
        routed[height <= sea_level_of(terrain)] = np.nan
        for lake in terrain.lakes:
            routed[in_lake(lake, along["x"], along["z"][:, None]) & (height <= lake.level)] = np.nan
        self.drainage = drain(routed)
        self.depth = np.nan_to_num(self.drainage.spill[self.drainage.basin].reshape(height.shape) - routed).clip(0)

    def area(self, samples: np.ndarray) -> np.ndarray:
        """The square metres that drain through each."""
        return self.drainage.count[samples] * self.grid.cell**2

    def samples_at(self, plan: np.ndarray) -> np.ndarray:
        return np.asarray(np.ravel_multi_index(nearest_sample(self.grid, *plan.T), self.grid.shape))

    def plan(self, samples: np.ndarray) -> np.ndarray:
        """The (x, z) of those that have ground. The overview's last row and column stand for the map's edge."""
        samples = samples[np.isfinite(self.grid.height.flat[samples])]
        at = np.stack(np.unravel_index(samples, self.grid.shape)[::-1], axis=1)
        return np.where(at == np.subtract(self.grid.shape[::-1], 1), self._extent, at * self.grid.cell)

    def onward(self, sample: int) -> np.ndarray:
        """The samples from this one to its outlet."""
        receiver, path = self.drainage.receiver, [sample]
        while (to := int(receiver[path[-1]])) != path[-1]:
            path.append(to)
        return np.array(path)

    def streams(self, source: float) -> Iterator[Stream]:
        """The largest first. At a fork, a stream is its larger branch, up to where it has `source` of its water."""
        receiver, count = self.drainage.receiver, self.drainage.count
        donors = np.flatnonzero((count >= LEAST_CATCHMENT) & (receiver != np.arange(len(receiver))))
        donors = donors[np.lexsort((-count[donors], receiver[donors]))]
        targets = receiver[donors]
        waiting = [(-int(count[each]), int(each)) for each in donors[receiver[targets] == targets]]
        heapq.heapify(waiting)
        while waiting:
            _, at = heapq.heappop(waiting)
            water = int(count[at])
            while True:
                first, last = targets.searchsorted(np.array([at, at + 1], targets.dtype))
                if first == last or count[donors[first]] < source * water:
                    break
                at = int(donors[first])
                for other in donors[first + 1 : last]:
                    heapq.heappush(waiting, (-int(count[other]), int(other)))
            yield Stream(self.onward(at), water * self.grid.cell**2)

    def wetness(self) -> np.ndarray:
        """The topographic wetness index of each sample, from 0 on a crest to 1 in a marsh."""
        height, cell = self.grid.height, self.grid.cell
        slope = np.fmax(np.hypot(*np.gradient(height, cell)), FLATTEST)
        catchment = ndimage.gaussian_filter(self.drainage.count.reshape(height.shape).astype(np.float32), 1.0) * cell
        index = ndimage.gaussian_filter(np.log(catchment / slope), 1.0)
        return np.clip((index - WETNESS[0]) / (WETNESS[1] - WETNESS[0]), 0, 1)
