"""A river's line in plan."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.chance import noise_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import River

STEP = 2.0  # m between points
MOST_POINTS = 20_000
WAVELENGTH = 14.0  # widths from one bend to the next on the same side
CLIMB = 0.9  # m up the valley's side that a bend may reach
SPUR = 2.0  # m of ground that a river cuts through before it bends round
ABOUT_TURN = -0.9  # the cosine of the sharpest corner
CAPTURE = 10.0  # m from another river's bank within which a river turns to join it


@dataclass(frozen=True, eq=False)
class Line:
    """Points of (x, z), downstream, with the river's width at each."""

    plan: np.ndarray
    widths: np.ndarray

    @property
    def length(self) -> float:
        return Polyline(self.plan).length

    @property
    def stations(self) -> np.ndarray:
        return Polyline(self.plan).stations

    @property
    def rights(self) -> np.ndarray:
        return Polyline(self.plan).tangents[:, ::-1] * [-1, 1]

    @property
    def turns_back(self) -> bool:
        headings = Polyline(self.plan).headings
        return bool(((headings[1:] * headings[:-1]).sum(axis=1) < ABOUT_TURN).any())

    def first(self, count: int) -> Line:
        return Line(self.plan[:count], self.widths[:count])

    def then(self, plan: np.ndarray) -> Line:
        """Carried on through more points, as wide as it ends."""
        return Line(np.vstack([self.plan, plan]), np.r_[self.widths, np.full(len(plan), self.widths[-1])])

    def evened(self) -> Line:
        line = Polyline(self.plan)
        stations = line.even_stations(max(STEP, line.length / MOST_POINTS))
        return Line(line.at(stations), np.interp(stations, line.stations, self.widths))

    def smoothed(self, reach: float) -> Line:
        """Averaged over so many metres, with its ends left where they are."""
        even = self.evened()
        return even._along(even._averaged(reach), reach)

    def smoothed_in_valley(self, reach: float, terrain: Heightfield) -> Line:
        """Smoothed, but less so wherever that would lay it through a spur."""
        even = self.evened()
        loose, tight = even._averaged(reach), even._averaged(reach / 3)
        spur = np.nan_to_num(base_at(terrain, *loose.T) - base_at(terrain, *tight.T))
        sigma = reach / 2 / even.stations[1]
        share = np.clip((ndimage.maximum_filter1d(spur, int(2 * sigma) * 2 + 1) - SPUR) / SPUR, 0, 1)
        share = ndimage.gaussian_filter1d(share, sigma, mode="nearest")[:, None]
        return even._along(loose + share * (tight - loose), reach)

    def _along(self, plan: np.ndarray, reach: float) -> Line:
        widths = ndimage.gaussian_filter1d(self.widths, 3 * reach / self.stations[1], mode="nearest")
        return Line(plan, widths).evened()

    def _averaged(self, reach: float) -> np.ndarray:
        sigma = reach / self.stations[1]
        pad = min(int(4 * sigma) + 1, len(self.plan) - 1)
        padded = np.pad(self.plan, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
        return np.asarray(ndimage.gaussian_filter1d(padded, sigma, axis=0, radius=pad)[pad:-pad])

    def across(self, terrain: Heightfield, offsets: np.ndarray) -> np.ndarray:
        """The base ground so many metres to the right of each point. `offsets` is (any, point)."""
        x, z = np.moveaxis(self.plan + offsets[..., None] * self.rights, -1, 0)
        return base_at(terrain, x, z)


def meandering(line: Line, terrain: Heightfield, swing: float, seed: int) -> Line:
    """Swung from side to side by up to `swing` widths, where the ground is nearly level along and across."""
    stations, pace = line.stations, np.maximum(line.widths, 5.0)
    waves = np.cumsum(np.gradient(stations) / (WAVELENGTH * pace))
    drift, size = (noise_at(seed, np.c_[waves / 1.5, np.full_like(waves, row)], 2) for row in (0.0, 7.0))
    wanted = swing * pace * np.clip(0.9 + size, 0.2, 1.4) * np.sin(2 * np.pi * (waves + 0.5 * drift))
    shares = np.linspace(0, 1, 9)[:, None]
    heights = line.across(terrain, shares * (wanted + np.sign(wanted) * line.widths / 2))
    room = (np.logical_and.accumulate(np.abs(heights - heights[0]) <= CLIMB).sum(axis=0) - 1).clip(0) / 8
    ends = np.clip(np.minimum(stations, stations[-1] - stations) / (4 * pace) - 0.25, 0, 1)
    offsets = ndimage.gaussian_filter1d(wanted * room, 6.0 / stations[1]) * ends
    return Line(line.plan + offsets[:, None] * line.rights, line.widths)


def up_to_confluence(line: Line, rivers: tuple[River, ...]) -> tuple[Line, River | None]:
    """The line as far as the first of the rivers that it comes near, and on into that one's middle."""
    reach, (x, z) = CAPTURE + float(line.widths.max()) / 2, line.plan.T
    met = [near for river in rivers if len((near := beside(river, x, z, reach)).index)]
    if not met:
        return line, None
    near = min(met, key=lambda each: each.index[0])
    trunk = Polyline(near.river.points)
    confluence = trunk.at(near.read(trunk.stations)[:1] + 0.8 * near.distance[0])
    return line.first(near.index[0] + 1).then(confluence[:, ::2]), near.river
