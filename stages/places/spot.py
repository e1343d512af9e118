"""A spot: a level clearing, which roads may enter from any side where their class allows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import BuildError, Key, Range
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.sounding import resculpted, sound
from pipeline.stages.geometry.water import dry_at, water_at, water_level_at
from pipeline.stages.model.earthwork import Earthworks, Pad
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.kept_plans import KeptClearing, KeptPlan
from pipeline.stages.model.place import Footing, Gate, Place, Site
from pipeline.stages.model.road import DECK, RoadClass
from pipeline.stages.roads.alignment.limits import earth_range

CORNERS = 48
FREEBOARD = 0.5  # m over the water
SETTLE = 0.6  # m that the clearing may lie from the ground at its middle, to balance cut and fill
SPARE = 0.9  # share of a class's cut and fill that a lead may use, so that the road can carry on from it
RUN_OUT = 6.0  # m of dry ground that a gate needs ahead
LEAD_STEP = 2.0  # m


@dataclass(frozen=True)
class Spot:
    radius: Annotated[float, Range(ge=4, le=100)]
    least_radius: Annotated[float, Range(ge=4, le=100)]
    most_moved: Annotated[float, Range(gt=0)]
    gates: Annotated[int, Range(ge=4, le=36)]


SpotConfig = Annotated[Spot, Key("spot")]


def _round(at: tuple[float, float], radius: float, count: int) -> np.ndarray:
    """Clockwise from the north."""
    bearings = np.arange(count) * 2 * np.pi / count
    return np.asarray(at) + radius * np.stack([np.sin(bearings), -np.cos(bearings)], axis=1)


def lay_spot(terrain: Heightfield, site: Site, spot: Spot, classes: Mapping[str, RoadClass]) -> Place:
    middle = float(base_at(terrain, *site.at))
    widest = min(spot.radius, site.room)
    kept = site.pinned.clearing
    given = kept.radius if kept else site.options.get("radius")
    radii = [given] if given else np.linspace(widest, min(spot.least_radius, widest))
    for radius in radii:
        outline = _round(site.at, radius, CORNERS)
        rim = base_at(terrain, *outline.T)
        level = middle + float(np.clip((rim.mean() - middle) / 2, -SETTLE, SETTLE))
        if np.abs(rim - level).max() <= spot.most_moved and not water_at(terrain, *outline.T).any():
            break
    if np.isnan(rim).any():
        raise BuildError(
            f"places.{site.id} needs a clearing of {radius:.0f} m radius, which runs off the map or into a void. "
            f"Move places.{site.id}.at."
        )
    level = round(max(level, float(water_level_at(terrain, *site.at)) + FREEBOARD), 3)
    sounded = np.vstack([site.at, _round(site.at, radius, 4)])
    if kept and not resculpted(terrain, sounded, kept.ground).any():
        level = kept.level
    points = {round(number * 360 / spot.gates): at for number, at in enumerate(_round(site.at, radius, spot.gates))}
    if np.abs(rim - level).max() > spot.most_moved:
        points = _on_the_contour(terrain, site.at, radius, level) | points
    gates = tuple(
        gate for bearing in sorted(points) if (gate := _gate(terrain, site, points[bearing], level, bearing, classes))
    )
    footing = Footing(site.id, "spot", (site.at[0], level, site.at[1]), outline, gates)
    plan = KeptPlan(KeptClearing(float(radius), level, tuple(sound(terrain, sounded).tolist())))
    return Place(footing, site.title, earthworks=Earthworks(pads=(Pad(site.id, outline, level),)), plan=plan)


def _on_the_contour(
    terrain: Heightfield, at: tuple[float, float], radius: float, level: float
) -> dict[int, np.ndarray]:
    """By bearing, the points of the rim from which a level road runs on along a steep hillside."""
    over = base_at(terrain, *_round(at, radius + RUN_OUT / 2, 360).T) > level
    rim = _round(at, radius, 360)
    return {bearing: rim[bearing] for bearing in np.flatnonzero(over != np.roll(over, 1)).tolist()}


def _gate(
    terrain: Heightfield, site: Site, point: np.ndarray, level: float, bearing: int, classes: Mapping[str, RoadClass]
) -> Gate | None:
    radius = math.dist(point, site.at)
    outward = (point - site.at) / radius
    x, z = (point + np.linspace(-radius, RUN_OUT, 24)[:, None] * outward).T
    if not dry_at(terrain, x, z).all():
        return None
    x, z = np.linspace(point, site.at, 4 * math.ceil(radius / LEAD_STEP) + 1).T
    surfaces = base_at(terrain, x, z), ground_at(terrain, x, z)
    ranges = {
        name: earth_range(*surfaces, SPARE * each.max_cut, SPARE * each.max_fill) for name, each in classes.items()
    }
    fitting = [name for name, (low, high) in ranges.items() if low.max() <= level <= high.min()]
    if not fitting:
        return None
    lead = np.stack([x, np.full_like(x, level), z], axis=1)[::4]
    return Gate(f"{site.id}_{bearing:03d}", site.id, lead, (float(outward[0]), float(outward[1])), (*fitting, DECK))
