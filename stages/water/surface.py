"""A river's surface, bed and banks along its line."""

import numpy as np
from scipy import ndimage

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.geometry.water import sea_level_of, still_level_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import River
from pipeline.stages.water.line import Line

HOLD = 1.5  # m from the water's edge at which the ground must still hold it
EASE = 6.0  # m along the river over which its fall is evened
RAPIDS = 10.0  # m of run for each metre that a river must drop to the water that it ends in
BANK_RUN, BANKS = 1.5, (2.0, 30.0)  # run over rise of a bank, and the metres that it may take
DEPTH = (0.4, 0.08, 2.0)  # m: the least, what each metre of width adds, and the most
MARKED_FREEBOARD = 0.1  # m from the edge of a mask down to its water


def dug_river(terrain: Heightfield, name: str, line: Line, trunk: River | None, freeboard: float) -> River:
    """A river that lies `freeboard` under its lower bank, and cuts through whatever rises in its way."""
    heights = line.across(terrain, np.array([[-1.0], [-0.5], [0.0], [0.5], [1.0]]) * (line.widths / 2 + HOLD))
    levels = _falling(terrain, line, np.fmin.reduce(heights) - freeboard, trunk)
    banks = np.clip(BANK_RUN * np.nan_to_num(np.fmax.reduce(heights) - levels), *BANKS)
    banks = _eased(line, ndimage.maximum_filter1d(banks, 5))
    return _river(terrain, name, line, levels, _depths(line), banks, trunk)


def marked_river(terrain: Heightfield, name: str, line: Line, trunk: River | None) -> River:
    """A river that fills a mask to its edges. Its bed is dug only if the terrain has none."""
    edges = np.fmin.reduce(line.across(terrain, np.array([[-0.5], [0.5]]) * line.widths))
    middle = base_at(terrain, *line.plan.T)
    levels = _falling(terrain, line, np.where(np.isnan(edges), middle, edges) - MARKED_FREEBOARD, trunk)
    depths = _depths(line) * (middle > levels - MARKED_FREEBOARD).any()
    return _river(terrain, name, line, levels, depths, np.zeros(len(levels)), trunk)


def still_water(terrain: Heightfield, plan: np.ndarray) -> np.ndarray:
    """The level of the sea or the lake that each (x, z) is in; -inf on land."""
    level = still_level_at(terrain, *plan.T)
    return np.where(ground_at(terrain, *plan.T) <= level + 1e-3, level, -np.inf)


def _eased(line: Line, values: np.ndarray) -> np.ndarray:
    return np.asarray(ndimage.gaussian_filter1d(values, EASE / line.stations[1], mode="nearest"))


def _depths(line: Line) -> np.ndarray:
    return np.minimum(DEPTH[0] + DEPTH[1] * line.widths, DEPTH[2])


def _falling(terrain: Heightfield, line: Line, highest: np.ndarray, trunk: River | None) -> np.ndarray:
    """Levels that never rise, are at most `highest` where they can be, and meet each lake and the mouth."""
    met = still_water(terrain, line.plan)
    if trunk:
        near = beside(trunk, *line.plan.T)
        met[near.index] = near.read(trunk.points[:, 1])
    floor = np.maximum(np.maximum.accumulate(met[::-1])[::-1], sea_level_of(terrain))
    levels = np.maximum(np.nan_to_num(highest, nan=float(np.nanmax(highest))), floor)
    levels = np.minimum.accumulate(np.where(np.isfinite(met), floor, levels))
    stations = line.stations
    for entry in np.flatnonzero(np.diff(np.isfinite(met).astype(int)) > 0):
        drop = levels[entry] - levels[entry + 1]
        levels[: entry + 1] -= np.maximum(drop - (stations[entry + 1] - stations[: entry + 1]) / RAPIDS, 0)
    return np.minimum.accumulate(np.maximum(np.minimum(levels, _eased(line, levels)), floor))


def _river(
    terrain: Heightfield,
    name: str,
    line: Line,
    levels: np.ndarray,
    depths: np.ndarray,
    banks: np.ndarray,
    trunk: River | None,
) -> River:
    end, reach = line.plan[-1], line.widths[-1] + 2 * terrain.cell
    if trunk:
        mouth = trunk.id
    elif np.isfinite(level := still_water(terrain, end[None])[0]):
        mouth = "sea" if level == terrain.sea_level else "lake"
    else:
        around = end + reach * np.array([[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]])
        mouth = "edge" if np.isnan(ground_at(terrain, *around.T)).any() else "land"
    points = np.insert(line.plan, 1, levels, axis=1)
    return River(name, points.round(3), line.widths.round(3), depths.round(3), banks.round(3), mouth)
