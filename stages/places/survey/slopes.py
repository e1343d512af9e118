"""How steep the ground is: over the whole map, and on each face of its summit."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.stages.roads.way.land import Land

FACES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
RAYS = 15  # across each face
STEPS = 400  # along each ray
FOOT = 0.95  # the share of a face's whole fall that lies above its foot
STRETCHES = 5  # a face's steepest slope is that of its steepest fifth


@dataclass(frozen=True)
class Face:
    """`fall` and `run` are from its top to its foot, in metres. Slopes are in degrees, and shares from 0 to 1."""

    name: str
    fall: float
    run: float
    mean: float
    steepest: float
    gentle: float
    walkable: float


def slopes_at(land: Land, points: np.ndarray) -> np.ndarray:
    """In degrees, the slope of the ground's own triangle under each point. NaN where the land is not dry and free."""
    cell = land.terrain.cell
    corner = np.floor(points / cell)
    far = (points / cell - corner).sum(axis=-1, keepdims=True) > 1
    # Three probes well inside the triangle, which is flat.
    toward = np.where(far, -1.0, 1.0)
    first = corner + far + toward * 0.2
    here, east, south = (land.ground((first + toward * step) * cell) for step in ([0, 0], [0.5, 0], [0, 0.5]))
    slopes = np.degrees(np.arctan(np.hypot(east - here, south - here) / (0.5 * cell)))
    return np.where(np.isnan(land.for_way(points)), np.nan, slopes)


def spread_points(land: Land, longest: int) -> tuple[np.ndarray, float]:
    """A grid over the map that is read in the same time whatever its size, and the grid's step.

    The points are in the two triangles of their cells by turns, so that neither kind is favoured.
    """
    cell, shape = land.terrain.cell, land.terrain.shape
    stride = math.ceil(max(shape) / longest)
    rows, cols = (np.arange(0, side - 1, stride) for side in shape)
    corners = np.stack(np.meshgrid(cols, rows), axis=-1)
    within = (1 + corners.sum(axis=-1, keepdims=True) // stride % 2) / 3
    return (corners + within) * cell, stride * cell


def share_under(slopes: np.ndarray, limit: float, weights: np.ndarray | float = 1.0) -> float:
    known = (np.isfinite(slopes) * weights).sum()
    return float(((slopes <= limit) * weights).sum() / known) if known else 0.0


def faces_of(land: Land, summit: np.ndarray, gentle: float, walkable: float) -> list[Face]:
    """The eight faces round a summit, less any that has no fall on the map."""
    faces = []
    for index, name in enumerate(FACES):
        bearings = (index + (np.arange(RAYS) + 0.5) / RAYS - 0.5) * 2 * np.pi / len(FACES)
        rays = np.stack([np.sin(bearings), -np.cos(bearings)], axis=-1)[:, None]
        # The first pass finds the foot; the second spends all its samples between the top and the foot.
        coarse = np.linspace(0, np.linalg.norm(land.terrain.extent), STEPS)
        profile = median_profile(land.for_way(summit + rays * coarse[:, None]))
        if np.isnan(profile).all():
            continue
        top = int(np.nanargmax(profile))
        fallen = profile[top] - profile[top:]
        if np.nanmax(fallen) <= 0:
            continue
        foot = top + int(np.argmax(fallen >= FOOT * np.nanmax(fallen)))
        radii = np.linspace(coarse[top], coarse[foot], STEPS)
        points = summit + rays * radii[:, None]
        fall, run = float(profile[top] - profile[foot]), float(coarse[foot] - coarse[top])
        heights, stretch = median_profile(land.for_way(points)), STEPS // STRETCHES
        steepest = np.nanmax(
            np.append((heights[:-stretch] - heights[stretch:]) / (radii[stretch] - radii[0]), fall / run)
        )
        slopes = slopes_at(land, points)
        shares = (share_under(slopes, limit, radii) for limit in (gentle, walkable))
        faces.append(
            Face(name, fall, run, math.degrees(math.atan(fall / run)), math.degrees(math.atan(steepest)), *shares)
        )
    return faces


def median_profile(heights: np.ndarray) -> np.ndarray:
    """By (ray, step) to by step. NaN where most of the rays have left the land."""
    profile = np.full(heights.shape[1], np.nan)
    known = np.isfinite(heights).mean(axis=0) > 0.5
    profile[known] = np.nanmedian(heights[:, known], axis=0)
    return profile
