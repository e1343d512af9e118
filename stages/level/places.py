"""Each place's share of the scene: what it built, the volume that names it, and the spawn."""

import math

import numpy as np

from pipeline import stage
from pipeline.stages.level.buildings import building_part
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing, Place
from pipeline.stages.model.scene import Area, Marker, Part, Scene

HEADROOM = 12.0  # m by which a place's volume reaches over and under its ground


@stage(over="places", joins="parts")
def place_parts(place: Place) -> Scene:
    footing = place.footing
    levels = [footing.at[1], *(building.at[1] for building in place.buildings)]
    low = np.insert(footing.outline.min(axis=0), 1, min(levels) - HEADROOM)
    high = np.insert(footing.outline.max(axis=0), 1, max(levels) + HEADROOM)
    center, size = (tuple(each.round(3).tolist()) for each in ((low + high) / 2, high - low))
    metadata = {"kind": footing.kind, "at": [round(value, 3) for value in footing.at], "title": place.title}
    site = Part(
        f"Sites/{footing.id}",
        "places",
        areas=(Area(footing.id, center, size, 0.0, metadata),),
        metadata={"id": footing.id, "title": place.title, "kind": footing.kind},
        at=footing.at,
        outline=footing.outline,
    )
    buildings = (building_part(building, f"Villages/{footing.id}") for building in place.buildings)
    return Scene((site, *place.parts, *buildings))


@stage(joins="parts")
def spawn(footing: dict[str, Footing], level: Level) -> Scene:
    """The player begins at the first place of the config, facing along its widest road."""
    if not footing:
        return Scene()
    first = next(iter(footing.values()))
    leaving = [
        (road.width, points[1] - points[0])
        for road in level.roads
        for node, points in ((road.start, road.points), (road.end, road.points[::-1]))
        if node == first.id
    ]
    _, (east, _, south) = max(leaving, key=lambda each: each[0], default=(0.0, np.array([0.0, 0.0, 1.0])))
    return Scene((Part("Spawn", "places", markers=(Marker("spawn", first.at, round(math.atan2(east, south), 6)),)),))
