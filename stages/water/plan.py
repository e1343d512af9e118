"""A terrain's lakes and rivers, laid one after another so that each river may join an earlier one."""

import functools
import itertools
import re

import numpy as np
import shapely

from pipeline import BuildError, InputError
from pipeline.stages.geometry.chance import seed_for
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import sea_level_of, still_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import River
from pipeline.stages.water.config import Course, Rivers
from pipeline.stages.water.flow import Flow
from pipeline.stages.water.lakes import Hollows
from pipeline.stages.water.line import STEP, Line, meandering, up_to_confluence
from pipeline.stages.water.surface import dug_river, marked_river, still_water
from pipeline.stages.water.trace import branches

WIDENING = 0.4  # the power of its catchment by which a river widens
HACK = 0.3  # a stream's catchment over the square of its length
SHORTEST = 10.0  # widths
ROUNDING = 8.0  # m, at least, over which a stream's steps from sample to sample are smoothed
MOST_LAKES = 200
TRIES = 20  # streams looked at for each river wanted
MOUTHS = ("sea", "lake", "edge", "land")


def with_water(terrain: Heightfield, config: Rivers) -> Heightfield:
    planner = _Planner(terrain, config)
    if config.lake_area is not None:
        planner.keep_large_hollows(config.lake_area)
    if vars(terrain)["river"] is not None and not terrain.rivers:
        planner.follow_mask()
    for name, course in config.courses.items():
        _check(terrain, name, course)
    # The longest first, so that a tributary finds its trunk whichever is listed first.
    for name, course in sorted(config.courses.items(), key=lambda each: -Polyline(np.array(each[1].points)).length):
        planner.follow_course(name, course)
    if config.count:
        planner.follow_streams()
    return planner.land


def _check(terrain: Heightfield, name: str, course: Course) -> None:
    key = f"rivers.courses.{name}"
    if not re.fullmatch(r"\w[\w-]{0,63}", name) or name in (*MOUTHS, *(river.id for river in terrain.rivers)):
        taken = ", ".join((*MOUTHS, *(river.id for river in terrain.rivers)))
        raise InputError(f"{key}: an id has up to 64 letters, digits, _ and -, and is none of {taken}.")
    if len(set(map(tuple, course.points))) < 2:
        raise InputError(f"{key}.points needs two or more different [x,z], from the source downstream.")
    for x, z in course.points:
        if np.isnan(ground_at(terrain, x, z)):
            wide, deep = terrain.extent
            raise InputError(
                f"{key}.points: [{x:g},{z:g}] is in a void or off the map, which ends at [{wide:g},{deep:g}]."
            )


class _Planner:
    def __init__(self, terrain: Heightfield, config: Rivers) -> None:
        self.land, self._terrain, self._config = terrain, terrain, config
        self._kept: set[int] = set()

    @functools.cached_property
    def _flow(self) -> Flow:
        return Flow(self._terrain, self._config.samples)

    @functools.cached_property
    def _hollows(self) -> Hollows:
        return Hollows(self._terrain, self._flow)

    def keep_large_hollows(self, area: float) -> None:
        large = self._hollows.large(area, self._config.lake_depth)
        if len(large) > MOST_LAKES:
            raise InputError(
                f"rivers.lake_area={area:g} would keep {len(large):,} hollows as lakes, and the limit is {MOST_LAKES}. "
                "Raise it, or rivers.lake_depth."
            )
        self._keep(large)

    def follow_mask(self) -> None:
        laid: list[River] = []
        for line, joined in branches(self.land):
            trunk = None if joined is None else laid[joined]
            line = line if trunk is None else line.first(-1).then(_nearest(trunk, line.plan[-1]))
            line = self._on_map(line.smoothed(max(1.5 * self.land.cell, float(np.median(line.widths)) / 2)))
            laid.append(marked_river(self.land, _name_of(line), line, trunk))
        self.land = self.land.replaced(rivers=tuple(laid))

    def follow_course(self, name: str, course: Course) -> None:
        key, plan = f"rivers.courses.{name}", _spline(np.array(course.points))
        stations = Polyline(plan).stations
        if course.width is None:
            widths = self._widths(HACK * (stations + 0.2 * stations[-1]) ** 2)
        else:
            widths = np.interp(stations, stations[[0, -1]], np.broadcast_to(course.width, 2))
        line = self._ashore(self._on_map(Line(plan, widths)))
        if len(line.plan) < 2:
            raise InputError(f"{key} rises in the sea. List its points from the source downstream.")
        self._keep(self._hollows.under(line.plan, self._config.deepest_cut))
        _require_downhill(key, self.land, line.plan, self._config.deepest_cut)
        line, trunk = up_to_confluence(self._run_on(line), self.land.rivers)
        if line.length < max(2 * line.widths.max(), 4 * STEP) or len(line.plan) < 4:
            raise InputError(f"{key} meets {trunk.id if trunk else 'its end'} as soon as it rises. Move its points.")
        if not shapely.is_simple(shapely.linestrings(line.plan)) or line.turns_back:
            raise BuildError(
                f"{key} crosses itself, between its points or as it runs on downhill from the last. List them from the "
                "source downstream, and end it in the sea, a lake or another river, or at the map's edge."
            )
        self._add(name, line, trunk)

    def follow_streams(self) -> None:
        flow, config, found = self._flow, self._config, 0
        for stream in itertools.islice(flow.streams(config.source), TRIES * config.count):
            plan = flow.plan(stream.samples)
            if len(plan) < 4:
                continue
            widths = self._widths(np.minimum(flow.area(stream.samples[: len(plan)]), stream.area))
            line = Line(plan, widths).smoothed_in_valley(self._rounding, self.land)
            line, trunk = up_to_confluence(line, self.land.rivers)
            if line.length < SHORTEST * line.widths.max() or len(line.plan) < 8:
                continue
            name = _name_of(line)
            line = meandering(line.evened(), self.land, config.meander, seed_for(0, name))
            self._add(name, line, trunk)
            if (found := found + 1) == config.count:
                return
        raise BuildError(
            f"rivers.count={config.count}, but the terrain has only {found} streams long enough to be rivers. "
            "Lower it, or give rivers.courses."
        )

    @property
    def _rounding(self) -> float:
        return max(1.5 * self._flow.grid.cell, ROUNDING)

    def _widths(self, areas: np.ndarray) -> np.ndarray:
        least, most = sorted(self._config.widths)
        return np.clip(self._config.width * (areas / 1e6) ** WIDENING, least, most)

    def _on_map(self, line: Line) -> Line:
        return Line(np.clip(line.plan, 0, self.land.extent), line.widths).evened()

    def _ashore(self, line: Line) -> Line:
        """As far as its first point in the sea."""
        at_sea = np.flatnonzero(ground_at(self.land, *line.plan.T) <= sea_level_of(self.land))
        return line.first(at_sea[0] + 1) if len(at_sea) else line

    def _run_on(self, line: Line) -> Line:
        """From its end down the terrain's own flow, unless it ends in the sea or a lake."""
        if np.isfinite(still_water(self.land, line.plan[-1:])[0]):
            return line
        onward = self._flow.plan(self._flow.onward(int(self._flow.samples_at(line.plan[-1:])[0])))
        if len(onward) <= 3:
            return line.then(onward[-1:]).evened()
        stream = Line(onward, np.ones(len(onward))).smoothed(self._rounding)
        return line.then(stream.plan[stream.stations > self._rounding]).evened()

    def _keep(self, hollows: list[int]) -> None:
        new = [number for number in hollows if number not in self._kept]
        self._kept.update(new)
        self.land = self.land.replaced(lakes=(*self.land.lakes, *map(self._hollows.lake, new)))

    def _add(self, name: str, line: Line, trunk: River | None) -> None:
        line = self._on_map(line.smoothed(max(0.7 * float(line.widths.max()), 2 * STEP)))
        self._keep(self._hollows.under(line.plan, self._config.deepest_cut))
        river = dug_river(self.land, name, line, trunk, self._config.freeboard)
        self.land = self.land.replaced(rivers=(*self.land.rivers, river))


def _name_of(line: Line) -> str:
    """By its source, which no other river shares."""
    return "river_{:.0f}_{:.0f}".format(*line.plan[0])


def _nearest(river: River, at: np.ndarray) -> np.ndarray:
    line = Polyline(river.points[:, ::2])
    return line.at(line.station_of(at[None]))


def _spline(points: np.ndarray) -> np.ndarray:
    from scipy.interpolate import Akima1DInterpolator

    line = Polyline(points[np.r_[True, Polyline(points).runs > 0]])
    return np.asarray(Akima1DInterpolator(line.stations, line.points, method="makima")(line.even_stations(STEP)))


def _require_downhill(key: str, land: Heightfield, plan: np.ndarray, deepest_cut: float) -> None:
    surface = np.maximum(ground_at(land, *plan.T), still_level_at(land, *plan.T))
    cut = surface - np.minimum.accumulate(surface)
    worst = int(np.argmax(cut))
    where = "[{:.0f},{:.0f}]".format(*plan[worst])
    if np.isnan(cut[worst]):
        raise BuildError(f"{key} crosses a void at {where}. Move its points.")
    if cut[worst] > deepest_cut:
        raise BuildError(
            f"{key} runs uphill: it would be cut {cut[worst]:.1f} m deep at {where}, and rivers.deepest_cut is "
            f"{deepest_cut:g}. List its points from the source downstream, move them, or raise that."
        )
