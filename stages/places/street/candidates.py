"""Ranked sites for a town: dry, roomy, low, and within a way's reach of the start."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pipeline import Key, Range
from pipeline.stages.geometry.water import sea_level_of
from pipeline.stages.places.street.heading import NO_DECK, choose_heading
from pipeline.stages.places.street.street import Street
from pipeline.stages.roads.way.land import Land

FINEST_STEP = 4.0  # m between samples, however small the map
SHORTLIST = 12  # sites whose streets are tried; more are only if none of these has room
LONGLIST = 100
DEEP_TRIED = 4  # sites on lower ground to which a way is sought
HEADINGS_TRIED = 3
GENTLE_SLOPE = 0.05  # a mean slope that costs 1
NO_LAND = 0.5  # the slope that water, voids and what lies past the edge count as, so that a site keeps away
LONG_WAY = 4000.0  # m of way that cost 1
FREEBOARD = 6.0  # m over the sea under which ground ranks lower
LOWNESS = 3.0  # the cost of standing as high as the start and not on the lowest ground


@dataclass(frozen=True)
class Search:
    reach: Annotated[float, Range(gt=0)]
    samples: Annotated[int, Range(ge=16, le=2048)]
    nearest: Annotated[float, Range(gt=0)]
    least_drop: Annotated[float, Range(ge=0, le=1)]
    verge: Annotated[float, Range(ge=0)]
    cliff: Annotated[float, Range(gt=0, lt=90)]


SearchConfig = Annotated[Search, Key("survey")]


@dataclass(frozen=True)
class Candidate:
    """`slope` is the mean round `at`. A `shallow` one lies hardly under the start, for a terrain that falls far."""

    at: np.ndarray
    heading: np.ndarray | None
    cost: float
    slope: float
    shallow: bool
    missing_plots: float = 0.0
    doubts: int = 0


def rank_sites(
    land: Land,
    street: Street,
    search: Search,
    start: np.ndarray,
    with_street: bool,
    reached: Callable[[np.ndarray], bool],
) -> list[Candidate]:
    """The best first. Without a street, a site needs only dry ground round it.

    Where the best lies hardly under the start, the lower ground is tried too, and goes first if a way is `reached`.
    """
    ranked = _ranked(land, street, start, with_street, promising_ground(land, street, search, start, deep=False))
    if not ranked or not ranked[0].shallow:
        return ranked
    lower = _ranked(land, street, start, with_street, promising_ground(land, street, search, start, deep=True))
    sound = (site for site in lower[:DEEP_TRIED] if site.doubts <= ranked[0].doubts)
    best = next((site for site in sound if reached(site.at)), None)
    return ranked if best is None else [best, *(site for site in ranked if not np.array_equal(site.at, best.at))]


def _ranked(
    land: Land, street: Street, start: np.ndarray, with_street: bool, ground: Iterable[Candidate]
) -> list[Candidate]:
    ranked: list[Candidate] = []
    for tried, site in enumerate(ground):
        if tried >= LONGLIST or (
            tried >= SHORTLIST and any(not (each.missing_plots or each.doubts) for each in ranked)
        ):
            break
        if not with_street:
            ranked.append(site)
        elif (best := choose_heading(land, street, site.at, start[None], HEADINGS_TRIED)) and best.doubts < NO_DECK:
            cost, missing = site.cost + best.cost, best.missing_plots
            ranked.append(replace(site, heading=best.heading, cost=cost, missing_plots=missing, doubts=best.doubts))
    return sorted(ranked, key=lambda site: (site.doubts, site.missing_plots > 0, site.cost))


def promising_ground(land: Land, street: Street, search: Search, start: np.ndarray, deep: bool) -> Iterator[Candidate]:
    """Points, cheapest first and well apart. With `deep`, none is shallow."""
    from scipy import ndimage

    ramp = street.rules.steepest_grade  # and not the limit at this grade, so that the grade seldom moves the town
    low, high = np.maximum(start - search.reach, 0), np.minimum(start + search.reach, land.terrain.extent)
    step = max(math.ceil((high - low).max() / search.samples), FINEST_STEP)
    # Whole metres, so that a site can be typed back as town.at.
    xs, zs = (np.arange(math.ceil(first), last + 1e-6, step) for first, last in zip(low, high, strict=True))
    if min(len(xs), len(zs)) < 3:
        return
    points = np.stack(np.meshgrid(xs, zs), axis=-1)
    ground = land.for_way(points)
    if np.isnan(ground).all():
        return
    from_start = np.linalg.norm(points - start, axis=-1)
    source = int(np.where(np.isnan(ground), np.inf, from_start).argmin())
    way = way_lengths(land, points, ground, source, ramp, math.tan(math.radians(search.cliff)))

    dry = land.for_plots(points)
    slope = np.pad(np.hypot(*np.gradient(dry, step))[1:-1, 1:-1], 1, constant_values=np.nan)
    reach = max(round(street.length / 2 / step), 1)
    mean_slope = ndimage.uniform_filter(np.nan_to_num(slope, nan=NO_LAND), 2 * reach + 1, mode="constant", cval=NO_LAND)
    verge = math.ceil(min(search.verge, (high - low).min() / 8) / step)
    inland = ndimage.minimum_filter(np.isfinite(ground), 2 * verge + 1, mode="constant", cval=False)
    usable = np.isfinite(way + slope + dry) & inland
    if not usable.any():
        return
    lowest = ground[usable].min()
    lowness = (ground - lowest) / max(ground.flat[source] - lowest, search.nearest * ramp)
    crowding = 10 * np.maximum(1 - from_start / search.nearest, 0)
    damp = 2 * np.maximum(1 - (ground - sea_level_of(land.terrain)) / FREEBOARD, 0)
    costs = np.where(usable, mean_slope / GENTLE_SLOPE + LOWNESS * lowness + way / LONG_WAY + crowding + damp, np.inf)
    fall = ground.flat[source] - ground
    shallow = (fall < search.least_drop * fall[usable].max()) & (fall[usable].max() > search.nearest * ramp)
    costs[shallow & deep] = np.inf

    apart = math.ceil(max(min(street.length, (high - low).min() / 6), (high - low).max() / 16) / step)
    while np.isfinite(costs.min()):
        row, col = np.unravel_index(costs.argmin(), costs.shape)
        around = slope[max(row - reach, 0) : row + reach + 1, max(col - reach, 0) : col + reach + 1]
        yield Candidate(
            points[row, col], None, float(costs[row, col]), float(np.nanmean(around)), bool(shallow[row, col])
        )
        costs[max(row - apart + 1, 0) : row + apart, max(col - apart + 1, 0) : col + apart] = np.inf


def way_lengths(
    land: Land, points: np.ndarray, ground: np.ndarray, source: int, ramp: float, cliff: float
) -> np.ndarray:
    """From one sample to every other, the least length of ramp that keeps to dry land and off cliffs."""
    from scipy.sparse import coo_array, csgraph

    index = np.arange(ground.size, dtype=np.int32).reshape(ground.shape)
    pairs = [(index[:, :-1], index[:, 1:]), (index[:-1], index[1:])]
    pairs += [(index[:-1, :-1], index[1:, 1:]), (index[:-1, 1:], index[1:, :-1])]
    here, there = (np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    plan, heights = points.reshape(-1, 2), ground.ravel()
    run, rise = np.hypot(*(plan[here] - plan[there]).T), np.abs(heights[here] - heights[there])
    # The midpoint catches a channel narrower than the step.
    passable = (rise <= run * cliff) & np.isfinite(land.for_way((plan[here] + plan[there]) / 2))
    lengths = np.maximum(run, rise / ramp)[passable]
    graph = coo_array((lengths, (here[passable], there[passable])), shape=(ground.size, ground.size))
    return np.asarray(csgraph.dijkstra(graph.tocsr(), directed=False, indices=source)).reshape(ground.shape)
