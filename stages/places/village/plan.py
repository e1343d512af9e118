"""A village's plan: its square, streets, buildings, gardens and gates. Nothing here knows of signs or colours."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import shapely

from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Site
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.allot import Allotment
from pipeline.stages.places.village.gates import Exit, cut_back, outline_of
from pipeline.stages.places.village.growth import (
    WAY_OUT,
    Extent,
    add_back_way,
    add_lanes,
    add_main_street,
    add_waterfront,
)
from pipeline.stages.places.village.harbour import Harbour, lay_harbour
from pipeline.stages.places.village.house import House, Measures
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.lattice import Grid, fit_grid, lay_grid, open_square
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import ring_of, unit, xz
from pipeline.stages.places.village.plots import Plots
from pipeline.stages.places.village.settings import HOUSE, LANE, Setting, Village

HILL = 0.13  # the usual slope from which a village is a hill village
DEPTH = 5.6  # m that a plot should have behind its front
CRAMPED = 0.6  # the share of the buildings under which another square is tried before a wider plan
SQUARE_STRAYS = (13.0, 22.0, 22.0, 34.0, 34.0, 50.0)  # m from the site, in the order tried
FAR_STRAYS = (80.0, 80.0, 120.0, 120.0, 170.0, 170.0)  # likewise, where the buildings fit round no nearer square


@dataclass(frozen=True, eq=False)
class Plan:
    """`yards` are the faces of the grid whose unbuilt parts are gardens."""

    setting: Setting
    grid: Grid
    network: Network
    houses: tuple[House, ...]
    yards: np.ndarray
    harbour: Harbour | None
    exits: tuple[Exit, ...]
    outline: shapely.Polygon


def _radii(site: Site) -> tuple[float, float]:
    """That which a village may fill, and that which it would on a plain."""
    size = np.sqrt(site.buildings)
    return min(site.room, 70 + 26 * size), 14 + 6.2 * size


def land_round(terrain: Heightfield, site: Site, keep_out: shapely.Geometry, config: Village) -> Land:
    room, radius = _radii(site)
    return Land(terrain, complex(*site.at), room + WAY_OUT + 10, radius, keep_out, config)


class Planner:
    """`counts` are the forms that the user has counted."""

    def __init__(
        self,
        terrain: Heightfield,
        site: Site,
        classes: Mapping[str, RoadClass],
        keep_out: shapely.Geometry,
        config: Village,
        measures: Measures,
        counts: Mapping[str, int],
    ) -> None:
        self.site, self.config, self.measures, self.counts = site, config, measures, counts
        self.at, size = complex(*site.at), np.sqrt(site.buildings)
        self.room, self.radius = _radii(site)
        self.land = land_round(terrain, site, keep_out, config)
        self.slope = self.land.slope
        self.grid = lay_grid(site.seed, self.at, self.room, self.land.contour, config.face, config.relaxation)
        self.square_radius = float(np.clip(9 + 0.75 * size, 10, 14.5) * np.interp(self.slope, [0.15, 0.45], [1, 0.78]))
        self.lane = classes[LANE]
        self._first_radius = self.radius * (1 + min(self.slope, 0.5))
        self._begun: dict[tuple[complex, float], tuple[Grid, Extent, Network]] = {}
        self.mains = [_serving_both(classes[name], self.lane) for name in config.main or (LANE,)]

    def plan(self) -> Plan | None:
        """The first plan that has all that is wanted, or else the best, which may have too few buildings."""
        best, wanted = None, self._merits(None)
        for strays in (SQUARE_STRAYS, FAR_STRAYS):
            for tried, plan in self._attempts(strays):
                if plan and (best is None or self._merits(plan) > self._merits(best)):
                    best = plan
                # Every building is worth a long search; a second gate or a harbour, a short one.
                enough = len(wanted) if tried < 1 else 3 if tried < 3 else 2
                if best and self._merits(best)[:enough] == wanted[:enough]:
                    break
            if best and self._merits(best)[:2] == wanted[:2]:
                break
        return best

    def _attempts(self, strays: Sequence[float]) -> Iterator[tuple[int, Plan | None]]:
        """Ever wider plans round each square, and how many squares were tried before. Cramped ones widen last."""
        wanted = self._merits(None)
        waiting: list[tuple[complex, np.ndarray, float]] = []
        firsts = ((centre, held, self._first_radius) for centre, held in self._squares_by_roads(strays))
        for tried, (centre, held, radius) in enumerate(chain(firsts, waiting)):
            for _ in range(4):
                yield tried, (plan := self._attempt(centre, held, min(radius, self.room)))
                if plan is None or self._merits(plan)[:2] == wanted[:2] or radius >= self.room:
                    break
                share, is_first = len(plan.houses) / self.site.buildings, radius == self._first_radius
                radius *= float(np.clip(1.1 / max(share, 0.1), 1.25, 1.8))
                if is_first and share < CRAMPED:
                    waiting.append((centre, held, radius))
                    break

    def _squares_by_roads(self, strays: Sequence[float]) -> Iterator[tuple[complex, np.ndarray]]:
        """Those that the widest road cannot leave come last, since that is soon known and a whole plan is dear."""
        later = []
        for centre, held in self._squares(strays):
            network = self._main_streets(centre, held, min(self._first_radius, self.room))[2]
            if any(street.limits == self.mains[0] for street in network.streets):
                yield centre, held
            elif network.streets:
                later.append((centre, held))
        yield from later

    def _merits(self, plan: Plan | None) -> tuple[int, ...]:
        """What matters, from the most down. With no plan, the best that there can be."""
        if plan is None:
            return self.site.buildings, 0, 1, 2, self._landing(self.at) is not None
        built = Counter(house.form for house in plan.houses)
        lacking = sum(count - built[name] for name, count in self.counts.items() if name != HOUSE)
        highest = any(plan.network.streets[way.street].limits == self.mains[0] for way in plan.exits)
        return (
            len(plan.houses),
            -lacking,
            highest,
            min(len(plan.exits), 2),
            plan.harbour is not None and self._landing(self.at) is not None,
        )

    def _squares(self, strays: Sequence[float]) -> Iterator[tuple[complex, np.ndarray]]:
        """A vertex near the site, and the corners of the faces round it. Level ground and five sides are liked."""
        grid, land = self.grid, self.land
        away = abs(grid.points - self.at)
        near = np.flatnonzero(away <= min(strays[-1], self.room - self.square_radius))
        near = near[away[near] > SQUARE_STRAYS[-1]] if strays is FAR_STRAYS else near
        round_them = grid.points[near, None] + self.square_radius * 1j ** np.arange(0, 4, 0.5)
        base, low, high = land.bounds(round_them, self.lane.max_cut, self.lane.max_fill)
        fit = (land.read(land.clearance, grid.points[near]) >= self.square_radius + 2) & (low < high).all(axis=1)
        sides, liked = np.bincount(grid.quads.ravel())[near], 4 if self.square_radius < 11.5 else 5
        costs = np.ptp(base, axis=1) - (high - low).min(axis=1) + 0.1 * away[near] + 1.2 * abs(sides - liked)
        for most in strays:
            if (within := fit & (away[near] <= most)).any():
                vertex = near[within][costs[within].argmin()]
                yield grid.points[vertex], np.unique(grid.quads[(grid.quads == vertex).any(axis=1)])
                fit &= abs(grid.points[near] - grid.points[vertex]) > max(9, most / 3 - 8)

    def _landing(self, centre: complex) -> complex | None:
        """The nearest low shore, if the village is large enough to reach it."""
        land = self.land
        if land.water is None:
            return None
        shore = land.points[(abs(land.shore - 7) <= 1) & (land.clearance >= 4)]
        drop = float(land.height(np.array(centre))) - land.water
        reach = min(45 + 12 * np.sqrt(self.site.buildings), self.room - 8)
        shore = shore[
            (land.height(shore) < land.water + 4) & (abs(shore - self.at) <= reach) & (drop < 0.17 * reach + 3)
        ]
        return complex(shore[abs(shore - centre).argmin()]) + 0.01 if len(shore) else None

    def _main_streets(self, centre: complex, held: np.ndarray, radius: float) -> tuple[Grid, Extent, Network]:
        """The square, and the first two streets from it."""
        if (centre, radius) not in self._begun:
            grid = open_square(self.grid, centre, held[self.grid.points[held] != centre], self.square_radius)
            extent = Extent(centre, radius, self.at, self.room, self._landing(centre))
            network = Network(self.land, centre, _hull(grid.points[held]), self.config.quay)
            for fork in (0.0, 2.0):
                network = add_main_street(network, grid, extent, self.mains, fork, 3) or network
            self._begun[centre, radius] = grid, extent, network
        return self._begun[centre, radius]

    def _attempt(self, centre: complex, held: np.ndarray, radius: float) -> Plan | None:
        config = self.config
        grid, extent, network = self._main_streets(centre, held, radius)
        if not network.streets:
            return None
        harbour = None
        if extent.landing is not None:
            coastal, extent = replace(extent, radius=radius * 0.75), replace(extent, landing=None)
            if (shore := add_waterfront(network, grid, coastal, self.lane)) and lay_harbour(
                shore.levelled(), config.jetty
            ):
                network, extent = shore, coastal
        for _ in range(2):
            leaving = sum(street.leads_out for street in network.streets)
            if leaving < 2 + (self.site.buildings >= 10) + (self.site.buildings >= 30 and self.slope < HILL):
                classes = self.mains if leaving < 2 or self.slope < HILL else [self.lane]
                network = add_main_street(network, grid, extent, classes, 1.2, 1) or network
        grid, network = _drawn_in(grid, network, held, config.door_reach - 0.8)
        network = add_lanes(network, grid, extent, self.lane)
        if sum(street.leads_out for street in network.streets) < 2:
            network = add_back_way(network, grid, extent, self.lane) or network
        network = network.levelled()
        if extent.landing is not None:
            harbour = lay_harbour(network, config.jetty)

        grid = fit_grid(grid, network.streets, held, config.setback + DEPTH, config.relaxation)
        plots = Plots(grid, network, config.setback, harbour.shape if harbour else shapely.Polygon())
        allotment = Allotment(self.site.id, plots, extent, config.forms, self.measures)
        houses = allotment.fill(self.site.buildings, self._counts(harbour is not None))
        yards = self._yards(grid, list(allotment.taken), allotment.inside)
        built = shapely.union_all(
            [
                *shapely.make_valid(shapely.polygons(xz(grid.points[grid.quads[yards]]))),
                network.plaza,
                plots.quays,
            ]
        ).buffer(0.5, quad_segs=1)
        network, exits = cut_back(network, houses, harbour, built)
        if not exits:
            return None
        setting: Setting = "harbour" if harbour else "hill" if self.slope >= HILL else "plain"
        return Plan(
            setting,
            grid,
            network,
            tuple(houses),
            yards,
            harbour,
            tuple(exits),
            outline_of(network.streets, built, exits),
        )

    def _counts(self, harbour: bool) -> dict[str, int]:
        """The user's counts, and the usual ones of other forms as far as those leave room."""
        spare = self.site.buildings - sum(self.counts.values())
        counts = {}
        for name, form in self.config.forms.items():
            usual = min(form.usual_count(self.site.buildings) * (harbour or form.near != "quay"), spare)
            counts[name] = self.counts.get(name, usual)
            spare -= 0 if name in self.counts else usual
        return {name: count for name, count in counts.items() if name != HOUSE}

    def _yards(self, grid: Grid, taken: list[int], inside: np.ndarray) -> np.ndarray:
        touching = np.isin(grid.quads, grid.quads[taken]).sum(axis=1)
        sloping = abs(self.land.read(self.land.uphill, grid.middles)) > 0.07
        kept = (touching >= 3) | ((touching > 0) & sloping) | ((touching == 2) & (grid.chance("yard") < 0.7))
        return np.flatnonzero(kept & inside)


def _hull(points: np.ndarray) -> np.ndarray:
    return ring_of(shapely.multipoints(xz(points)).convex_hull)


def _drawn_in(grid: Grid, network: Network, square: np.ndarray, reach: float) -> tuple[Grid, Network]:
    """With the vertices of the square within `reach` of its streets, so that doors can open on it."""
    points = grid.points.copy()
    gap, nearest = network.nearest(points[square])
    # Between two streets that part at a right angle or so, the corner houses close the square as it is.
    turns = np.angle(
        (points[square] - network.centre)[:, None] / network.tangents[network.points == network.centre]
    ) % (2 * np.pi)
    wide = turns.min(axis=1) + 2 * np.pi - turns.max(axis=1) > 2.2
    points[square] += unit(network.points[nearest] - points[square]) * np.maximum(gap - reach, 0) * wide
    return replace(grid, points=points), replace(network, square=_hull(points[square]))


def _serving_both(one: RoadClass, other: RoadClass) -> RoadClass:
    """The limits of a street that may come to be of either class."""
    return replace(
        one,
        width=max(one.width, other.width),
        max_grade=min(one.max_grade, other.max_grade),
        radius=max(one.radius, other.radius),
        max_cut=min(one.max_cut, other.max_cut),
        max_fill=min(one.max_fill, other.max_fill),
    )
