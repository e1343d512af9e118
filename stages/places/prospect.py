"""Ranks a terrain's ground for places that choose their own site."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import shapely
from scipy import ndimage

from pipeline import Key, Range
from pipeline.stages.geometry.chance import noise_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Site

SIDE = 320  # the most samples a side
FINEST = 4.0  # m between samples
STEEPEST_HOME = 0.42  # mean rise over run of ground that is built on
APART = 0.22  # of the land's width: how far sites would like to lie from each other

type Setting = Literal["any", "shore", "plain", "hillside", "knoll"]


@dataclass(frozen=True)
class Siting:
    buildings: dict[str, Annotated[int, Range(ge=3, le=300)]]
    city_size: Annotated[int, Range(ge=16, le=1024)]
    reach: Annotated[float, Range(gt=0)]
    cliff: Annotated[float, Range(gt=0, lt=90)]
    chance: Annotated[float, Range(ge=0)]


SitingConfig = Annotated[Siting, Key("siting")]


class Prospect:
    """A coarse survey of the ground. A site's rank follows from its own ground, so that other places seldom move it."""

    def __init__(self, terrain: Heightfield, keep_out: shapely.Geometry, siting: Siting) -> None:
        self.siting = siting
        self.step = max(float(terrain.extent.max()) / SIDE, min(FINEST, float(terrain.extent.min()) / 16))
        self.x, self.z = np.meshgrid(*(np.arange(self.step / 2, side, self.step) for side in terrain.extent))
        height = ground_at(terrain, self.x, self.z)
        self.dry = dry_at(terrain, self.x, self.z) & ~shapely.intersects_xy(keep_out, self.x, self.z)
        self.free = self.dry & ~water_at(terrain, self.x, self.z)
        self.sea = height <= (-np.inf if terrain.sea_level is None else terrain.sea_level)
        self.height = np.nan_to_num(height, nan=float(np.nanmin(height)) if np.isfinite(height).any() else 0.0)
        self.slope = np.hypot(*np.gradient(self.height, self.step))
        self.regions = ndimage.label(self.dry & (self.slope < math.tan(math.radians(siting.cliff))))[0]

    @functools.cached_property
    def main_region(self) -> np.ndarray:
        return (self.regions == np.bincount(self.regions.ravel(), minlength=2)[1:].argmax() + 1) & self.dry

    @property
    def width(self) -> float:
        """The side of a square as large as the main region."""
        return math.sqrt(self.main_region.sum()) * self.step

    @functools.cached_property
    def _clear(self) -> np.ndarray:
        """Metres to water, a void, a keep-out area or the map's edge."""
        return (ndimage.distance_transform_edt(np.pad(self.free, 1))[1:-1, 1:-1] - 0.5) * self.step

    @functools.cached_property
    def _to_sea(self) -> np.ndarray:
        return ndimage.distance_transform_edt(~self.sea) * self.step if self.sea.any() else np.full_like(self.x, np.inf)

    def _mean(self, values: np.ndarray, radius: float) -> np.ndarray:
        return np.asarray(ndimage.uniform_filter(values, 2 * round(radius / self.step) + 1, mode="nearest"))

    def best(
        self, room: float, built_on: bool, setting: Setting, seed: int, others: Sequence[Site]
    ) -> tuple[float, float] | None:
        """The best site for a place of this radius, in the land that the others are in. None if there is none."""
        slope = self._mean(self.slope, 0.6 * room)
        usable = self._roomy(room, setting, others)
        if setting == "shore":
            usable &= (self._to_sea < 0.25 * room + 16 + self.step) & (self._clear >= self._to_sea - 2 * self.step)
        usable &= (slope < STEEPEST_HOME) | (not built_on)
        rank = self._suits(setting, slope, room)
        plan = np.stack([self.x.ravel(), self.z.ravel()], axis=1)
        rank += self.siting.chance * noise_at(seed, plan / max(self.width / 3, self.step), 2).reshape(rank.shape)
        rank -= np.maximum(1 - self._clear / (2 * room + 60), 0) * (setting != "shore")
        if others:
            gaps = np.min([np.hypot(self.x - o.at[0], self.z - o.at[1]) - o.room - room for o in others], axis=0)
            usable &= gaps > 20
            rank -= 3 * np.maximum(1 - gaps / min(APART * self.width, self.siting.reach / 2), 0)
            rank -= 3 * np.maximum(gaps / self.siting.reach - 1, 0)
        if not usable.any():
            return None
        chosen = np.where(usable, rank, -np.inf).argmax()
        return float(round(self.x.flat[chosen])), float(round(self.z.flat[chosen]))

    def admits(self, at: tuple[float, float], room: float, setting: Setting, others: Sequence[Site]) -> bool:
        """Whether a site that was chosen on other terms has room here, in the land that the others are in."""
        return bool(self._roomy(room, setting, others).flat[np.hypot(self.x - at[0], self.z - at[1]).argmin()])

    def _roomy(self, room: float, setting: Setting, others: Sequence[Site]) -> np.ndarray:
        return self._land_of(others) & (self._clear > (0.25 if setting == "shore" else 0.7) * room + 8)

    def _suits(self, setting: Setting, slope: np.ndarray, room: float) -> np.ndarray:
        if setting == "hillside":
            low, high = np.percentile(self.height[self.main_region], [5, 95])
            return -8 * np.abs(slope - 0.17) + np.clip((self.height - low) / max(high - low, 1.0), 0, 0.5)
        if setting == "knoll":
            return -3 * slope + np.clip((self.height - self._mean(self.height, 8 * room)) / room, -1, 1)
        return -6 * slope

    def _land_of(self, others: Sequence[Site]) -> np.ndarray:
        """The regions that hold other places, if they are of any size, or else the largest."""
        rows, cols = self.regions.shape
        held = [
            self.regions[min(int(z / self.step), rows - 1), min(int(x / self.step), cols - 1)]
            for x, z in (other.at for other in others)
        ]
        land = np.isin(self.regions, held) & (self.regions > 0)
        return land if land.sum() > self.main_region.sum() / 20 else self.main_region
