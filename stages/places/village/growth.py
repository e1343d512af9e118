"""Grows a village's streets from its square: main streets that lead out, a waterfront, then lanes and loops."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import shapely

from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.beam import STEP
from pipeline.stages.places.village.lattice import Grid
from pipeline.stages.places.village.nearby import Nearby
from pipeline.stages.places.village.network import PATCH, Network, Street
from pipeline.stages.places.village.plane import dot, unit, xz
from pipeline.stages.places.village.trace import APART, JUNCTIONS_APART, LEAST_FORK, Aim, Line, Tips, fan, trace

WAY_OUT = 36  # m of a main street's line that are kept for its gate and the ground ahead of it
QUAY_INLAND = 7.0  # m from the water to the street along it
LEAST_LANE = 16  # m
BLOCK = 19.0  # m between streets that leave room for two rows of houses


@dataclass(frozen=True)
class Extent:
    """Where a village wants to be: within `radius` of its `heart`, which is the square and the way to any quay."""

    centre: complex
    radius: float
    site: complex
    room: float
    landing: complex | None = None

    @property
    def open_country(self) -> float:
        """How far from the square a street must get to be sure of leaving the village."""
        return min(self.radius * 1.3, self.room - abs(self.centre - self.site)) + WAY_OUT

    def remoteness(self, points: np.ndarray) -> np.ndarray:
        far = abs(points - self.centre)
        if self.landing is not None:
            way = self.landing - self.centre
            aside = abs(points - self.centre - way * np.clip(dot(points - self.centre, way) / abs(way) ** 2, 0, 1))
            far = np.minimum(np.minimum(far * 1.15, abs(points - self.landing) * 0.75), 2 * aside + 0.3 * self.radius)
        return np.where(abs(points - self.site) <= self.room, far, np.inf)


def add_main_street(
    network: Network, grid: Grid, extent: Extent, classes: Sequence[RoadClass], fork: float, tries: int
) -> Network | None:
    """One more street from the square to the open country, of the first of `classes` that gets there."""
    land, centre = network.land, network.centre
    headings = _free_headings(network, fork)
    rays = centre + np.exp(1j * headings)[:, None] * np.linspace(8, extent.open_country, 24)
    blocked = np.logical_or.accumulate(land.read(land.clearance, rays) < 4, axis=1).mean(axis=1)
    if extent.landing is not None:
        blocked += dot(np.exp(1j * headings), unit(extent.landing - centre)) > 0.6
    for limits in classes:
        left = np.ones(len(headings), dtype=bool)
        for _ in range(tries):
            if not left.any():
                break
            tips = _from_square(network, headings[left], limits, -8 * blocked[left])
            grown, line = _lead_out(network, grid, extent, tips, limits, _across_square(network))
            if grown:
                return grown
            if line is None:
                break
            left &= abs(np.angle(np.exp(1j * headings) / (line.points[1] - centre))) > 0.6
    return None


def add_back_way(network: Network, grid: Grid, extent: Extent, lane: RoadClass) -> Network | None:
    """A lane from another street to the open country, as far as can be from the ways out that there are."""
    ends = np.array([street.points[-1] for street in network.streets if street.leads_out])
    rank = -abs(network.points[:, None] - ends).min(axis=1)
    for index, tips in islice(_branches(network, lane, rank, set()), 8):
        if grown := _lead_out(network, grid, extent, tips, lane, network.halves[index] + PATCH)[0]:
            return grown
    return None


def _lead_out(
    network: Network, grid: Grid, extent: Extent, tips: Tips, limits: RoadClass, level_for: float
) -> tuple[Network | None, Line | None]:
    """The network with a street from these tips to the open country, and the line that was tried."""
    centre, far = network.centre, extent.open_country

    def worth(old: np.ndarray, new: np.ndarray, gap: np.ndarray) -> np.ndarray:
        before, after = abs(old - centre), abs(new - centre)
        if extent.landing is not None:  # The waterfront would close round a gate.
            gap = np.minimum(gap, abs(new - extent.landing) - 0.6 * extent.radius)
        return 2.5 * (after - before) / STEP * (before < far) - 2 * (1 - gap / np.minimum(after, 40)).clip(0, 1.5) - 0.1

    line = next(trace(network, grid, tips, Aim(limits, worth, 1.7 * far, level_for, most_turn=2.4)), None)
    if line is None or len(line.points) < WAY_OUT + 4 or abs(line.points[-1] - centre) < min(far - 6, 0.65 * far + 12):
        return None, line
    return network.joined_by(Street(line.points, limits, len(line.points) - WAY_OUT)), line


def add_waterfront(network: Network, grid: Grid, extent: Extent, lane: RoadClass) -> Network | None:
    """A street down to the shore and along it, and another along it the other way."""
    land = network.land
    assert extent.landing is not None and land.water is not None
    landing, top = extent.landing, land.water + network.quay

    def worth(old: np.ndarray, new: np.ndarray, gap: np.ndarray) -> np.ndarray:
        off = abs(land.read(land.shore, new) - QUAY_INLAND)
        along = np.where(abs(new - landing) < 0.75 * extent.radius + 8, 2.5 - 0.25 * off, -3)
        along -= np.clip(land.height(new) - top - 1, 0, 3)
        return np.where(off < 6, along, 2.0 * (abs(old - landing) - abs(new - landing)) / STEP) - 3 * np.isinf(
            extent.remoteness(new)
        )

    found = None
    for _ in range(2):
        starts = [tips for _, tips in islice(_branches(network, lane, abs(network.points - landing), set()), 5)]
        if found is None and len(headings := _free_headings(network, 1.15)):
            starts.insert(
                0, _from_square(network, headings, lane, 3 * dot(np.exp(1j * headings), unit(landing - network.centre)))
            )
        for tips in starts:
            level = _across_square(network) if tips["at"][0] == network.centre else 3 + PATCH
            aim = Aim(lane, worth, 1.6 * abs(landing - tips["at"][0]) + extent.radius + 10, level, most_turn=2.6)
            lines = (
                line
                for line in islice(trace(network, grid, tips, aim), 4)
                if (land.read(land.shore, line.points) < 12).sum() >= 14
            )
            if grown := _first_that_fits(network, lines, lane, quay=True):
                network = found = grown
                break
        if found is None:
            break
    return found


def add_lanes(network: Network, grid: Grid, extent: Extent, lane: RoadClass) -> Network:
    """Branch wherever there is room, from the middle outward."""

    def worth(old: np.ndarray, new: np.ndarray, gap: np.ndarray) -> np.ndarray:
        inside = np.maximum((extent.radius - extent.remoteness(new)) / 10 + 0.5, -1.5)
        return 1.3 * np.minimum(inside, np.interp(gap, [APART, BLOCK, 1.3 * BLOCK, 1.6 * BLOCK], [0, 1, 1, 0.7]))

    corners = Nearby(grid.points)
    tried: set[tuple[int, int, int]] = set()
    while True:
        remoteness = extent.remoteness(network.points)
        # A lane that leaves from a corner of the grid has edges to follow.
        rank = remoteness + 3 * np.minimum(corners.nearest(network.points)[0], 9)
        rank[np.isin(network.points, network.junctions)] -= 15
        for index, tips in _branches(network, lane, np.where(remoteness < extent.radius - 4, rank, np.inf), tried):
            aim = Aim(lane, worth, 110, network.halves[index] + PATCH, loops=True)
            lines = (line for line in islice(trace(network, grid, tips, aim), 5) if line.score > 1)
            if grown := _first_that_fits(network, lines, lane):
                network = grown
                break
        else:
            return network


def _first_that_fits(network: Network, lines: Iterable[Line], lane: RoadClass, quay: bool = False) -> Network | None:
    for points, joins, _ in lines:
        far = 2 * int(APART)
        sound = (
            len(points) > LEAST_LANE and not np.triu(abs(points[:-far, None] - points[far:]) < JUNCTIONS_APART).any()
        )
        if sound and (grown := network.joined_by(Street(points, lane, len(points), joins, quay))):
            return grown
    return None


def _across_square(network: Network) -> float:
    return float(shapely.distance(shapely.points(xz(network.centre)), shapely.linearrings(xz(network.square)))) + 3


def _free_headings(network: Network, fork: float) -> np.ndarray:
    """Those from the square that are at least `fork` from its streets."""
    headings = np.radians(np.arange(0, 360, 10))
    for taken in network.tangents[network.points == network.centre] if network.streets else ():
        headings = headings[abs(np.angle(np.exp(1j * headings) / taken)) >= fork]
    return headings


def _from_square(network: Network, headings: np.ndarray, limits: RoadClass, score: np.ndarray) -> Tips:
    if network.streets:
        y, low, high = (values[0] for values in network.bounds)
    else:
        y, low, high = network.land.bounds(np.array(network.centre), limits.max_cut, limits.max_fill)
    return fan(network.centre, headings, np.clip(y, low, high), low, high, score)


def _branches(
    network: Network, lane: RoadClass, rank: np.ndarray, tried: set[tuple[int, int, int]]
) -> Iterable[tuple[int, Tips]]:
    """Points from which a lane might leave, by `rank`, and the tips to start from. Each stretch is `tried` once."""
    points, land = network.points, network.land
    to_junction = Nearby(network.junctions).nearest(points, JUNCTIONS_APART)[0]
    inner = np.r_[False, network.owner[2:] == network.owner[:-2], False]
    fit = network.usable & inner & np.isfinite(rank) & ((to_junction >= JUNCTIONS_APART) | (to_junction == 0))
    fit &= abs(points - network.centre) > network.rim
    index = np.flatnonzero(fit)
    index, side = np.repeat(index, 2), np.tile([-1, 1], len(index))
    ahead = points[index] + 1j * side * network.tangents[index] * 14
    roomy = (network.nearest(ahead)[0] >= 12) & (
        land.read(land.clearance, ahead - (ahead - points[index]) / 2) > lane.width
    )
    wish, low, high = network.bounds
    for choice in np.flatnonzero(roomy)[np.argsort(rank[index[roomy]], kind="stable")]:
        at, street = index[choice], network.owner[index[choice]]
        stretch = (int(street), int(at - network.firsts[street]) // 7, int(side[choice]))
        if stretch not in tried:
            tried.add(stretch)
            forks = np.linspace(LEAST_FORK, np.pi - LEAST_FORK, 7)
            headings = np.angle(network.tangents[at]) + side[choice] * forks
            y = np.clip(wish[at], low[at], high[at])
            yield int(at), fan(points[at], headings, y, low[at], high[at], -abs(np.cos(forks)))
