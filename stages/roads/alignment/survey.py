"""The coarse grid that guides a road's search: the price of the ground, and the cost still to pay from each node."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pipeline.stages.geometry.chance import noise_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import nearest_sample, sea_level_of, still_level_at, water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment import guide, steps
from pipeline.stages.roads.alignment.limits import HAIRPIN_GRADE, VERGES, rest_length, sheerest, vertical_radius
from pipeline.stages.roads.alignment.request import Ports, Request
from pipeline.stages.roads.alignment.wet import inland_water, nodes_near
from pipeline.stages.roads.search.spread import FORD_PRICE, NEIGHBOURS

ZIGZAG = 2.5  # more for each metre of length that a move steeper than the grade calls for, so that the guide slants
WALLS_BEGIN = 0.6  # the side slope from which a fill's own slope is slow to meet the ground
ALONGSIDE, ALONGSIDE_PRICE = 30.0, 1.5  # m from another road within which a metre costs so much more
CRAMPED_PRICE = 300.0  # m, for a port from which no simple curve leads away
SHEER_PRICE = 10.0  # for a metre across ground that is almost too steep for any road
HEMMED_PRICE = 2000.0  # m, for a way out that ends at a barred node, whose cost may come from the far side
OVERPASS, TALLEST_VIADUCT = 7.0, 30.0  # m over the highest fill
SHUNNED, SHUNNED_PRICE = 5.0, 20.0  # nodes round a place that stopped a search, and what zigzags cost more there
WAYS_OUT = 5  # curves tried from each port


@dataclass(frozen=True)
class Scope:
    """How widely and finely a survey looks, and the shares of the class's limits that the search may use."""

    room: float  # round the stops, in lengths of the shortest road that could join them
    nodes: int
    blur: float = 0.8  # of the guide's ground, in nodes
    grade: float = 0.985
    earth: float = 0.9
    sheer: float = 1.0  # times the steepest ground that a road would rather lie across
    overpasses: bool = False  # whether a bridge may carry any curve over the highest fill, far enough to clear a road
    viaduct: float = 0.0  # the class's tightest radii by which it may stand higher still, to turn on a cliff
    thrift: float = 1.0  # the share of their prices that walls, earth and bridges cost


@dataclass(frozen=True, eq=False)
class Exits:
    """The ports that a road can use: their indices, the steps at their stubs' ends, and the curves that lead on."""

    chosen: np.ndarray
    stubs: np.ndarray
    outs: np.ndarray


def least_length(terrain: Heightfield, stops: np.ndarray, kind: RoadClass) -> float:
    """A measure of a road between two stops, for sizing its search."""
    rise, run = np.nan_to_num(np.ptp(ground_at(terrain, *stops.T))), math.dist(*stops)
    return float(np.clip(rise / kind.max_grade / 2, run, 3 * run + 300.0))


def roaming(terrain: Heightfield, stops: np.ndarray, kind: RoadClass, scope: Scope) -> np.ndarray:
    """The two corners of the ground that a search between two stops may use."""
    margin = scope.room * (least_length(terrain, stops, kind) + 350.0)
    return np.array([stops.min(0) - margin, stops.max(0) + margin])


class Survey:
    def __init__(self, request: Request, scope: Scope) -> None:
        terrain, kind, search = request.terrain, request.kind, request.search
        corners = np.array([terrain.origin, terrain.origin + terrain.extent])
        low, high = np.clip(np.clip(roaming(terrain, request.stops, kind, scope), *request.bounds), *corners)
        finest = min(max(0.5 * kind.radius, 4.0, terrain.cell / 5), 16.0)
        spacing = max(finest, float(math.ceil(math.sqrt((high - low).prod() / scope.nodes))))
        x, z = (spacing * np.arange(low[axis] // spacing - 1, high[axis] // spacing + 3) for axis in (0, 1))
        self.x, self.z = x, z
        # Two samples more, so that the smooth base is the same as on the whole map.
        terrain = terrain.around((x[0], z[0]), (x[-1], z[-1]), margin=2)
        on_x, on_z = np.broadcast_arrays(np.clip(x, *corners[:, 0]), np.clip(z, *corners[:, 1])[:, None])
        ground, wet = ground_at(terrain, on_x, on_z), water_at(terrain, on_x, on_z)
        self.ground = np.where(wet, np.maximum(ground, still_level_at(terrain, on_x, on_z)), ground)
        self.barred = np.isnan(ground) | (x != on_x) | (z[:, None] != on_z)
        if terrain.keep_out is not None:
            self.barred |= terrain.keep_out[nearest_sample(terrain, on_x, on_z)]
        if wet.any():
            self.barred |= spacing * (ndimage.distance_transform_edt(wet) - 0.5) > search.longest_bridge / 2

        floors, patch = inland_water(terrain, x, z)
        wet_share = wet.astype(np.float64)
        wet_share[patch >= 0] = np.isfinite(floors).mean((1, 2))
        if (void := np.isnan(self.ground)).any():  # or the ground beside a void would pass for level
            nearest = ndimage.distance_transform_edt(void, return_distances=False, return_indices=True)
            self.ground = self.ground[*nearest]
        self.slope = np.nan_to_num(np.hypot(*np.gradient(self.ground, spacing)))
        # Cut and fill take a road through the smallest bumps.
        self.ground = ndimage.gaussian_filter(self.ground, scope.blur, mode="nearest", radius=1)
        walls = np.maximum(self.slope - WALLS_BEGIN, 0) / (1 - WALLS_BEGIN)
        price = 1 + scope.thrift * (search.slope_price * self.slope**2 + search.wall_price * walls)
        price += search.bridge_price * wet_share
        price += SHEER_PRICE * np.clip(3 * self.slope / (scope.sheer * sheerest(kind)) - 1.5, 0, 2) ** 2
        if request.sway.amount:
            price *= _sway(request, x, z)
        absent = np.zeros((0, 0), dtype=bool)
        absent.flags.writeable = False
        heights = ground_at(terrain, *request.stops.T)
        radius = max(1.08 * kind.radius, 0.56 * (kind.width + VERGES))
        # A wide road's cut and fill take up what falls between its probes, but no thin void or mask may.
        is_whole = terrain.keep_out is None and not np.isnan(terrain.height.min())
        finest_probe = max(1.5, 0.3 * kind.radius * is_whole)
        land = steps.Land(
            height=terrain.height,
            floors=floors,
            patch=patch,
            banned=absent if terrain.keep_out is None else terrain.keep_out,
            discs=np.array(request.discs, dtype=np.float64),
            first=np.zeros(price.size + 1, dtype=np.int64),
            listed=np.zeros(0, dtype=np.int64),
            price=price,
            cell=terrain.cell,
            origin_x=float(terrain.origin[0]),
            origin_z=float(terrain.origin[1]),
            sea=sea_level_of(terrain),
            west=float(x[0]),
            north=float(z[0]),
            spacing=spacing,
            probe=float(np.clip(terrain.cell * 0.7, finest_probe, min(4.0, max(0.4 * kind.radius, 2.5)))),
            half=kind.width / 2,
            sheer=scope.sheer * sheerest(kind),
            grade=scope.grade * kind.max_grade,
            rest_grade=0.95 * request.rest_grade,
            rest_length=rest_length(kind, request.rest_grade),
            rest_every=float(request.rest_every),
            cut=scope.earth * kind.max_cut,
            fill=scope.earth * kind.max_fill,
            radius=radius,
            vertical=float(vertical_radius(kind)),
            span=float(search.longest_bridge),
            viaduct=min(OVERPASS + scope.viaduct * radius, TALLEST_VIADUCT, float(search.longest_bridge))
            * scope.overpasses,
            earth_price=float(scope.thrift * search.earth_price),
            climb_price=math.copysign(search.climb_price, np.nan_to_num(heights[1] - heights[0])),
            curve_price=float(search.curve_price),
            bridge_price=float(scope.thrift * search.bridge_price),
        )
        self.toll = FORD_PRICE * self.barred
        self.land = self._with_discs(land, search.overpass_price) if len(land.discs) else land
        self.barred = self.toll > 0
        self.nodes = self._nodes(search.hairpin_price, land.viaduct if scope.viaduct else 0.0)

    def _nodes(self, hairpin_price: float, viaduct: float) -> np.ndarray:
        land, slope = self.land, self.slope
        # Across a hairpin the ground falls further than the road, which cut and fill must make up.
        arc = math.pi * land.radius
        fall = np.maximum(2 * land.radius * slope - arc * HAIRPIN_GRADE * land.grade, 0)
        hairpin = arc * (land.price * (1 - HAIRPIN_GRADE) + land.curve_price) + hairpin_price * land.radius
        hairpin += land.earth_price * fall * (1 + fall / 6) * (fall / land.grade + arc) / 2
        hairpin += land.bridge_price * np.clip(fall - land.cut - land.fill, 0, viaduct) / land.grade
        cramped = np.clip(4 * (fall / (land.cut + land.fill + viaduct + 0.1) - 0.8), 0, 3) ** 2
        hairpin = hairpin * np.clip(slope / land.grade - 1, 0, 1) * (1 + cramped)
        no_room = ndimage.maximum_filter(self.barred, 2 * math.ceil(land.radius / land.spacing) + 1)
        hairpin[no_room] = np.maximum(hairpin, CRAMPED_PRICE * (slope > land.grade))[no_room] * 3
        nodes = np.empty((*slope.shape, guide.COLUMNS))
        nodes[..., guide.GROUND], nodes[..., guide.PRICE], nodes[..., guide.BARRED] = (
            self.ground,
            land.price,
            self.toll,
        )
        nodes[..., guide.UP_Z], nodes[..., guide.UP_X] = np.gradient(self.ground)
        nodes[..., guide.HAIRPIN], nodes[..., guide.ZIGZAG] = hairpin, ZIGZAG + 2 * cramped
        nodes[..., guide.MOVES] = np.where(slope > land.grade, len(NEIGHBOURS), guide.NEAREST)
        return nodes

    def _with_discs(self, land: steps.Land, overpass_price: float) -> steps.Land:
        tolls = np.where(np.isfinite(land.discs[:, 4]) & (land.viaduct > 0), overpass_price + 1.0, FORD_PRICE)
        counted = np.zeros(land.price.size, dtype=np.int64)
        steps.list_discs(land, counted, tolls, self.toll)
        land = land._replace(first=np.r_[0, np.cumsum(counted)], listed=np.zeros(counted.sum(), dtype=np.int64))
        steps.list_discs(land, np.zeros_like(counted), tolls, self.toll)
        roads = land.discs[~np.isnan(land.discs[:, 3]), :2]
        land.price[nodes_near(self.x, self.z, roads, ALONGSIDE - land.spacing / 2)] += ALONGSIDE_PRICE
        return land

    def shun(self, at: np.ndarray) -> None:
        """Lead the guide away from an (x, z) that it thought passable, and that a search could not pass."""
        near = np.hypot(self.x - at[0], self.z[:, None] - at[1]) < SHUNNED * self.land.spacing
        self.nodes[near, guide.ZIGZAG] += SHUNNED_PRICE

    def exits(self, ports: Ports) -> Exits:
        rows = np.zeros((len(ports), steps.COLUMNS))
        rows[:, [steps.X, steps.Y, steps.Z]] = ports.at
        rows[:, steps.ANGLE], rows[:, steps.LENGTH] = np.arctan2(*ports.heading.T), ports.stub
        rows[:, steps.LOW] = rows[:, steps.HIGH] = rows[:, steps.Y] = ports.at[:, 1] + ports.grade * ports.stub
        rows[:, steps.COST] = ports.cost
        stubs, outs = np.full_like(rows, np.inf), np.full((len(ports), WAYS_OUT, steps.COLUMNS), np.inf)
        reach = max(2.5 * self.land.radius, min(1.5 * self.land.spacing, 40.0))
        steps.ways_out(self.land, rows, reach, np.empty((3, steps.COLUMNS)), stubs, outs)
        cramped = np.isinf(outs[..., steps.COST]).all(1)
        outs[cramped, 0] = stubs[cramped]
        outs[cramped, 0, steps.COST] += CRAMPED_PRICE
        outs[..., steps.COST] += np.abs(outs[..., steps.OFF]) / self.land.grade
        chosen = np.flatnonzero(np.isfinite(stubs[:, steps.COST]))
        return Exits(chosen, stubs[chosen], outs[chosen])

    def _corners(self, exits: Exits) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray], np.ndarray]:
        """For each node round the end of each way out: its exit, its row and column, and the cost from port to node."""
        land = self.land
        owner, _ = found = np.nonzero(np.isfinite(exits.outs[..., steps.COST]))
        outs = exits.outs[found]
        u, v = ((outs[:, [steps.X, steps.Z]] - (land.west, land.north)) / land.spacing).T[..., None]
        cols, rows = u.astype(int) + np.array([0, 1, 0, 1]), v.astype(int) + np.array([0, 0, 1, 1])
        away, barred = np.hypot(cols - u, rows - v), self.barred[rows, cols]
        # The corner across from two barred ones may lie beyond the barrier.
        beyond = barred[:, [1, 0, 0, 1]] & barred[:, [2, 3, 3, 2]] & (away > math.sqrt(0.5))
        cost = outs[:, steps.COST, None] + np.where(beyond, np.inf, land.spacing * away)
        return np.repeat(owner, 4), (rows.ravel(), cols.ravel()), cost.ravel()

    def to_pay(self, targets: Exits, backward: bool = False, bare: bool = False) -> np.ndarray:
        """The cost from each node to the cheapest of the targets, or with `bare`, only the length."""
        land, to_pay = self.land, np.full((*self.ground.shape, 2), np.inf)
        _, nodes, cost = self._corners(targets)
        np.minimum.at(to_pay, nodes, cost[:, None])
        keys, values = np.empty(3 * to_pay.size), np.empty(3 * to_pay.size, dtype=np.int64)
        climb_price = -land.climb_price if backward else land.climb_price
        priced = self.nodes.copy() if bare else self.nodes
        if bare:
            priced[..., [guide.PRICE, guide.HAIRPIN, guide.ZIGZAG]] = 1.0, 0.0, 0.0
        guide.spread_by_hand(priced, land.spacing, land.grade, climb_price, to_pay, keys, values)
        return to_pay

    def between(self, start: np.ndarray, end: np.ndarray) -> float:
        """About what a road between two (x, z) costs."""
        poses = np.zeros((2, 1, 1, steps.COLUMNS))
        poses[:, 0, 0, [steps.X, steps.Z]] = start, end
        source, target = (Exits(np.zeros(1, dtype=int), outs[0], outs) for outs in poses)
        _, nodes, cost = self._corners(source)
        return float((self.to_pay(target)[nodes].min(1) + cost).min())

    def costs_from(self, ports: Ports, to_pay: np.ndarray) -> np.ndarray:
        """About what a road from each port costs, with the port's own price."""
        exits, costs = self.exits(ports), np.full(len(ports), np.inf)
        owner, nodes, cost = self._corners(exits)
        np.minimum.at(costs, exits.chosen[owner], cost + to_pay[nodes].min(1) + HEMMED_PRICE * self.barred[nodes])
        return costs


def _sway(request: Request, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """A factor of 1 or more for each node. It is smooth, so is drawn at every fourth."""
    across = max(math.dist(*request.stops) / 2.5, 60.0)
    few = np.stack(np.meshgrid(x[::4], z[::4]), axis=-1)
    noise = noise_at(request.sway.seed, few.reshape(-1, 2) / across, 2).reshape(few.shape[:2])
    smooth = ndimage.uniform_filter(np.kron(noise, np.ones((4, 4))), 4)[: len(z), : len(x)]
    return np.asarray(np.exp(request.sway.amount * np.clip(3 * smooth + 1, 0, None)))
