"""The strip of ground that is levelled for a street in a level: its heading, and its fall."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import shapely

from pipeline import Key, Range
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.water import dry_at, water_at, water_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.street.street import Street, beside, spaced

STEP = 3.0  # m between the samples of the ground
LANE = 8.0  # m from the place's node to the street's first joint
VERGE = 2.0  # m of levelled ground round the plots
SPARE = 0.85  # share of its class's cut and fill that the lane may use
FREEBOARD = 0.5  # m over the water
OUTWARD = 0.3  # m of mean cut or fill that is sooner dug than turn the street's gate away from the map's middle


@dataclass(frozen=True)
class Levelling:
    steepest: Annotated[float, Range(ge=0, le=0.1)]
    most_moved: Annotated[float, Range(gt=0)]


LevellingConfig = Annotated[Levelling, Key("street")]


@dataclass(frozen=True, eq=False)
class Bench:
    """It begins at the node `at` and at its `level`, and from the first plots on it rises at `grade`."""

    street: Street
    at: np.ndarray
    heading: np.ndarray
    level: float
    grade: float = 0.0

    @property
    def half(self) -> float:
        return self.street.frontage + self.street.plot_depth + VERGE

    @property
    def reach(self) -> tuple[float, float]:
        """How far from the node its full width begins and ends."""
        return LANE + max(self.street.first_plot - VERGE, 0.0), LANE + self.street.length + VERGE

    @property
    def brink(self) -> float:
        """Where it leaves the level, which is at a joint of the street."""
        stations = self.street.stations
        return LANE + float(stations[int(np.searchsorted(stations[:-1], self.street.first_plot))])

    def line(self, along: Sequence[float] | np.ndarray) -> np.ndarray:
        """Points (x, y, z) of its centre line."""
        stations = np.asarray(along, dtype=np.float64)
        return np.insert(beside(self.at, self.heading, stations, 0.0), 1, self.height(stations), axis=-1)

    def height(self, along: np.ndarray) -> np.ndarray:
        return self.level + self.grade * np.maximum(along - self.brink, 0.0)

    @property
    def shape(self) -> shapely.Geometry:
        ends = beside(self.at, self.heading, np.array([0.0, *self.reach]), 0.0)
        neck, plots = shapely.LineString(ends), shapely.LineString(ends[1:])
        return neck.buffer(self.street.width, cap_style="flat") | plots.buffer(self.half, cap_style="flat")

    def as_ground(self, under: float) -> Heightfield:
        """Its surface, lowered by `under` and carried on to all sides."""
        west, north, east, south = self.shape.buffer(4 * STEP).bounds
        x, z = np.arange(west, east + 1), np.arange(north, south + 1)[:, None]
        along = (x - self.at[0]) * self.heading[0] + (z - self.at[1]) * self.heading[1]
        return Heightfield(self.height(along) - under, 1.0, origin=(west, north))


def best_bench(
    terrain: Heightfield,
    street: Street,
    node: np.ndarray,
    barred: shapely.Geometry,
    lane: RoadClass,
    levelling: Levelling,
    only: tuple[float, float] | None = None,
) -> Bench | None:
    """The one that moves the least earth, of those on dry and free ground, or on the `only` heading allowed.

    `node` is (x, y, z).
    """
    at, steepest = node[::2], min(levelling.steepest, street.rules.ramp_limit / 2, 0.8 * street.rules.crest)
    outward = math.atan2(*(at - terrain.extent / 2))
    best, least = None, math.inf
    for angle in [math.atan2(*only)] if only else np.arange(street.headings) * math.tau / street.headings:
        level = Bench(street, at, np.array(only or [math.sin(angle), math.cos(angle)]), float(node[1]))
        along = spaced(*level.reach, STEP)[:, None]
        x, z = np.moveaxis(beside(at, level.heading, along, spaced(-level.half, level.half, STEP)), -1, 0)
        if barred.intersects(level.shape) or not (dry_at(terrain, x, z) & ~water_at(terrain, x, z)).all():
            continue
        under_lane = base_at(terrain, *level.line(spaced(0, LANE, 1.0))[:, ::2].T) - level.level
        if under_lane.max() > SPARE * lane.max_cut or -under_lane.min() > SPARE * lane.max_fill:
            continue
        ground, run = base_at(terrain, x, z), np.maximum(along - level.brink, 0.0)
        grade = float(np.clip((run * (ground - level.level)).mean() / max((run**2).mean(), 1e-9), -steepest, steepest))
        bench = Bench(street, at, level.heading, level.level, round(grade, 4))
        moved = np.abs(bench.height(along) - ground)
        cost = moved.mean() + OUTWARD * (1 - math.cos(angle - outward)) / 2
        ashore = (bench.height(along) > water_level_at(terrain, x, z) + FREEBOARD / 2).all()
        if ashore and moved.max() <= levelling.most_moved and cost < least:
            best, least = bench, cost
    return best
