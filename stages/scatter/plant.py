"""The plants and rocks of one tile. Its neighbours' are worked out too, as far as they matter, so it has no seam."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import shapely

from pipeline.stages.geometry.chance import draw_at, noise_at
from pipeline.stages.geometry.footprints import Footprint, covered_by
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import Shore, nearest_sample, water_at
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.scatter import Scatter
from pipeline.stages.scatter.crowd import Crowd
from pipeline.stages.scatter.keys import Layer
from pipeline.stages.scatter.spacing import grown, reach_of, spaced_points, within
from pipeline.stages.scatter.stencil import Stencil

NUDGE = 1e-3  # cells over which a slope is measured, so that it is the triangle's own
FACE = 45.0  # degrees; steeper ground that was dug or filled is a rock face or a wall
MOVED = 0.2  # m
FARTHEST = 400.0  # m; a sparse layer has fewer rounds, or each tile would read much of the map
FEW_ROUNDS = 3  # groves are thinned anyway, so their gaps need little filling
NOISE, FRINGE = 1 / 3, 0.22  # the standard deviation of the noise, and the range of it over which a grove thins out
YOUNG = 0.7  # the size of a plant on the fringe, beside one in the thick of it
AROUND = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])[:, None]


@dataclass(frozen=True)
class Rule:
    """A layer as it is planted. `foot` is the radius of the ground that the largest of it takes."""

    name: str
    layer: Layer
    foot: float
    variants: int
    rounds: int
    stencil: Stencil | None = None

    @property
    def tries(self) -> int:
        most = FEW_ROUNDS if self.layer.clumps else max(FEW_ROUNDS, int(FARTHEST / self.layer.spacing))
        return min(self.rounds, most)

    @property
    def water_reach(self) -> float:
        return max(each or 0.0 for each in self.layer.water or (0.0,))


@dataclass(frozen=True, eq=False)
class Patch:
    """A tile's `box` of (west, north, east, south), and all that lies within `halo_of` it."""

    box: np.ndarray
    ground: Ground
    footprints: tuple[Footprint, ...]
    rules: tuple[Rule, ...]

    @functools.cached_property
    def shore(self) -> Shore:
        return Shore(self.ground)


def _margins(rules: Sequence[Rule]) -> list[tuple[Rule, float]]:
    """In the order of planting, the sparsest first: each rule, and how far past the tile later ones must know it."""
    margins, margin, widest = [], 0.0, max(rule.foot for rule in rules)
    for rule in sorted(rules, key=lambda rule: (rule.layer.spacing, -rule.foot, rule.name)):
        margins.append((rule, margin))
        margin += reach_of(rule.layer.spacing, rule.tries) + rule.foot + widest
    return margins[::-1]


def halo_of(rules: Sequence[Rule]) -> float:
    return max(
        margin + reach_of(rule.layer.spacing, rule.tries) + rule.foot + rule.water_reach
        for rule, margin in _margins(rules)
    )


def plant(patch: Patch, verge: float, solid_within: float) -> Scatter:
    names = tuple(rule.name for rule in patch.rules)
    standing = np.empty((0, 3))  # x, z and foot
    pieces: dict[str, Scatter] = {}
    play = covered_by(patch.footprints, solid_within, tolerance=solid_within / 50)
    for rule, margin in _margins(patch.rules):
        known = grown(patch.box, margin + reach_of(rule.layer.spacing, rule.tries))
        habitat = Habitat(patch, rule, verge, Crowd(standing + np.array([0, 0, rule.foot]), known))
        points = spaced_points(rule.layer.seed, rule.layer.spacing, grown(patch.box, margin), rule.tries, habitat.suits)
        density = _density(rule, points)
        kept = _luck(rule, "thin", points) < density
        points, density = points[kept], density[kept]
        standing = np.vstack([standing, np.insert(points, 2, rule.foot, axis=1)])
        own = within(patch.box, points)
        points, density, layer = points[own], density[own], rule.layer
        size = (_luck(rule, "size", points) * 2 - 1) * layer.vary
        size = np.maximum(size - (1 - density) * (1 - YOUNG), -layer.vary)
        pieces[rule.name] = Scatter(
            at=np.insert(points, 1, ground_at(patch.ground, *points.T), axis=1),
            yaw=(_luck(rule, "yaw", points) * 2 * np.pi).astype(np.float32),
            scale=(1 + size).astype(np.float32),
            layer=np.full(len(points), names.index(rule.name), np.uint8),
            variant=(_luck(rule, "variant", points) * rule.variants).astype(np.uint8),
            solid=shapely.contains_xy(play, points) & layer.solid,
        )
    return Scatter.joined([pieces[name] for name in names], names)


def _luck(rule: Rule, purpose: str, points: np.ndarray) -> np.ndarray:
    return draw_at(rule.layer.seed, purpose, *np.floor(points * 100).T)


def _density(rule: Rule, points: np.ndarray) -> np.ndarray:
    layer, density = rule.layer, np.ones(len(points)) if rule.stencil is None else rule.stencil.at(points)
    if layer.clumps and layer.cover < 1 and len(points):
        edge = NormalDist(0, NOISE).inv_cdf(1 - layer.cover)
        density *= np.clip((noise_at(layer.grove_seed, points / layer.clumps, 3) - edge) / FRINGE + 0.5, 0, 1)
    return density


class Habitat:
    """Where one layer may stand. Each test sees only the points that passed those before it, and the cheap go first."""

    def __init__(self, patch: Patch, rule: Rule, verge: float, crowd: Crowd) -> None:
        self._ground, self._rule, self._crowd = patch.ground, rule, crowd
        self._patch, self._taken = patch, covered_by(patch.footprints, verge + rule.foot)

    def suits(self, points: np.ndarray) -> np.ndarray:
        left = np.arange(len(points))
        for test in (self._crowd.is_free, self._is_unmasked, self._is_near_water, self._lies_well, self._is_clear):
            if len(left):
                left = left[test(points[left])]
        passed = np.zeros(len(points), bool)
        passed[left] = True
        return passed

    def _lies_well(self, points: np.ndarray) -> np.ndarray:
        ground, layer, (x, z) = self._ground, self._rule.layer, points.T
        height, step = ground_at(ground, x, z), NUDGE * ground.cell
        low, high = layer.height or (-np.inf, np.inf)
        good = (
            (height >= low) & (height <= high) & (height > (-np.inf if ground.sea_level is None else ground.sea_level))
        )
        x, z, height = x[good], z[good], height[good]
        rise = np.hypot(ground_at(ground, x + step, z) - height, ground_at(ground, x, z + step) - height) / step
        least, most = (math.tan(math.radians(each)) for each in layer.slope or (0, 90))
        is_face = (rise > math.tan(math.radians(FACE))) & (np.abs(ground.moved[nearest_sample(ground, x, z)]) > MOVED)
        good[good] = (rise >= least) & (rise <= most) & ~is_face
        return good

    def _is_unmasked(self, points: np.ndarray) -> np.ndarray:
        stencil = self._rule.stencil
        return np.ones(len(points), bool) if stencil is None else stencil.at(points) > 0

    def _is_clear(self, points: np.ndarray) -> np.ndarray:
        ground = self._ground
        good = ~shapely.contains_xy(self._taken, points)
        x, z = np.moveaxis(points[good] + self._rule.foot * AROUND, -1, 0)
        good[good] = ~(water_at(ground, x, z) | ground.paved[nearest_sample(ground, x, z)]).any(axis=0)
        return good

    def _is_near_water(self, points: np.ndarray) -> np.ndarray:
        if (band := self._rule.layer.water) is None:
            return np.ones(len(points), bool)
        distance = self._patch.shore.distance(points[:, 0], points[:, 1], self._rule.water_reach + self._rule.foot)
        return (distance >= band[0]) & (distance <= (np.inf if band[1] is None else band[1]))
