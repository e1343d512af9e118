"""The one surface in which roads meet at a node."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.ribbon import Ribbon

LONGEST_ARM = 30.0  # m of a road that a junction may take over
STEP = 1.0  # m between the surface's vertices
TAPER = 2.0  # m along a road for each metre by which it narrows
TOUCH = 0.02  # m
ARC = 6  # pieces in a quarter circle


@dataclass(frozen=True, eq=False)
class Arm:
    """As much of a road as the junction may take, from the node outward."""

    ribbon: Ribbon
    width: float


@dataclass(frozen=True, eq=False)
class Plan:
    """A junction from above. Each arm's own ribbon starts at its setback."""

    arms: Sequence[Arm]
    outline: shapely.Geometry
    setbacks: list[float]


def plan_junction(arms: Sequence[Arm], corner: float) -> Plan:
    """The arms and a disc as wide as the widest, with every corner between them rounded. One arm gets a round end."""
    node, widest = arms[0].ribbon.centre[0, ::2], max(arm.width for arm in arms)
    disc = shapely.Point(node).buffer(widest / 2, quad_segs=ARC)
    shapes = [arm.ribbon.outline() for arm in arms]
    if len(arms) == 2:
        narrow = min(arms, key=lambda arm: arm.width)
        section = narrow.ribbon.at([TAPER * (widest - narrow.width)])
        disc = shapely.convex_hull(disc | shapely.MultiPoint(np.r_[section.left, section.right][:, ::2]))
    middle = [disc, *_fillets([*shapes, disc], _corner_radius(arms, corner))] if len(arms) > 1 else [disc]

    setbacks, taken, beyond = [], [], []
    for index, (arm, shape) in enumerate(zip(arms, shapes, strict=True)):
        met = shapely.get_coordinates(shapely.intersection([*middle, *shapes[:index], *shapes[index + 1 :]], shape))
        setback = min(float(Polyline(arm.ribbon.centre).station_of(met).max(initial=0)) + STEP / 4, arm.ribbon.length)
        setbacks.append(setback)
        taken.append(arm.ribbon.between(0, setback).outline())
        # An arm too short for the corners ends square all the same, since its other half is another junction's.
        beyond.append(_ahead(arm.ribbon.at([setback]), widest))
    outline = shapely.union_all([*taken, *shapely.difference(middle, shapely.union_all(beyond))], grid_size=1e-4)
    largest = max(shapely.get_parts(outline), key=lambda part: part.area)
    return Plan(arms, shapely.Polygon(largest.exterior).simplify(1e-3), setbacks)


def _ahead(section: Ribbon, length: float) -> shapely.Polygon:
    left, right = section.left[0, ::2], section.right[0, ::2]
    across = (right - left) / math.dist(left, right)
    forward = length * np.array([across[1], -across[0]])
    left, right = left - across * STEP, right + across * STEP
    return shapely.Polygon([left, right, right + forward, left + forward])


def _corner_radius(arms: Sequence[Arm], corner: float) -> float:
    """No more than the second widest road is wide, and less in a fork, whose fillet would run a long way."""
    leads = np.array([np.diff(arm.ribbon.at([0, 2 * arm.width]).centre[:, ::2], axis=0)[0] for arm in arms])
    bearings = np.sort(np.arctan2(*leads.T))
    sharpest = np.diff(np.r_[bearings, bearings[0] + 2 * np.pi]).min()
    radius = min(corner, 0.7 * sorted(arm.width for arm in arms)[-2], 0.7 * min(arm.ribbon.length for arm in arms))
    return float(radius * np.clip(1.2 * np.tan(sharpest / 2), 0.1, 1))


def _fillets(shapes: Sequence[shapely.Geometry], radius: float) -> list[shapely.Geometry]:
    """What a wheel of this radius cannot reach between two shapes. Each overlaps them a little, to leave no crack."""
    whole = shapely.union_all(shapes)
    closed = whole.buffer(radius, quad_segs=ARC).buffer(-radius, quad_segs=ARC)
    gaps = shapely.get_parts((closed - whole).buffer(-TOUCH, join_style="mitre"))
    gaps = shapely.buffer(gaps, 2 * TOUCH, join_style="mitre", mitre_limit=20) & (closed | whole)
    return [gap for gap in gaps if shapely.intersects(gap, shapes).sum() > 1]


def surface_of(plan: Plan) -> tuple[np.ndarray, list[np.ndarray]]:
    """Triangles that face up, and the rims between the arms, each with the outside on its right."""
    from scipy.spatial import Delaunay

    outline = shapely.orient_polygons(plan.outline, exterior_cw=True)
    ring = shapely.get_coordinates(outline.segmentize(STEP))[:-1]
    x0, z0, x1, z1 = outline.bounds
    grid = np.mgrid[x0:x1:STEP, z0:z1:STEP].reshape(2, -1).T
    flat = np.r_[ring, grid[shapely.contains_xy(outline.buffer(-0.6 * STEP), *grid.T)]]
    points = np.insert(flat, 1, _heights(plan, flat), axis=1)

    triangles = points[Delaunay(flat - flat[0]).simplices[:, ::-1]]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 1] / 2
    triangles = triangles[(areas > 1e-6) & shapely.contains_xy(outline, *triangles.mean(axis=1)[:, ::2].T)]

    middles = shapely.points((ring + np.roll(ring, -1, axis=0)) / 2)
    seam = shapely.dwithin(shapely.MultiLineString(_seams(plan)), middles, TOUCH)
    order = np.roll(np.arange(len(ring)), -int(seam.argmax()))
    runs = [run[~seam[run]] for run in np.split(order, np.flatnonzero(seam[order]))]
    return triangles, [points[np.r_[run, (run[-1] + 1) % len(ring)]] for run in runs if len(run)]


def _seams(plan: Plan) -> list[np.ndarray]:
    sections = [arm.ribbon.at([setback]) for arm, setback in zip(plan.arms, plan.setbacks, strict=True)]
    return [np.r_[section.left, section.right][:, ::2] for section in sections]


def _heights(plan: Plan, flat: np.ndarray) -> np.ndarray:
    """A mean of the arms' heights, in which each counts most near its centre line and alone at its seam."""
    heights, weights = [], []
    for arm, setback, seam in zip(plan.arms, plan.setbacks, _seams(plan), strict=True):
        line = Polyline(arm.ribbon.between(0, setback).centre)
        nearest = line.at(line.station_of(flat))
        aside = ((nearest[:, ::2] - flat) ** 2).sum(axis=1) + (arm.width / 4) ** 2
        to_seam = shapely.distance(shapely.LineString(seam), shapely.points(flat))
        own = np.where(to_seam < TOUCH, line.points[-1, 1], nearest[:, 1])
        heights.append(own)
        weights.append(arm.width**2 / aside**2 * (1 + 1 / (to_seam**2 + 1e-9)))
    return np.average(heights, axis=0, weights=weights)
