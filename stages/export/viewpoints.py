"""Where to stand to see each place, for the play project and for pictures."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.stages.export.sights import Sight, sights_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Scene

STEP = 2.0  # m between the points of a road that are tried
NEAR = 30.0  # m from a place's middle
SEEN = 6.0, 45.0  # m, the least and the most at which a door adds to a view
CONE = math.cos(math.radians(35))
MIDDLE = 4  # doors that a view of the place's middle is worth


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One who stands `at` a point on the floor looks along `toward`, a unit vector."""

    sight: Sight
    at: np.ndarray
    toward: np.ndarray


def viewpoints_of(scene: Scene) -> list[Viewpoint]:
    """Among buildings, the view along a street with most doors in it. From elsewhere, that of the largest place."""
    sights, lines = sights_of(scene), [Polyline(road.points) for road in scene.roads]
    stations = [line.even_stations(STEP) for line in lines]
    points = np.concatenate([np.empty((0, 3)), *map(Polyline.at, lines, stations, strict=True)])
    headings = [line.headings[line.piece_at(each)] for line, each in zip(lines, stations, strict=True)]
    along = np.insert(np.concatenate([np.empty((0, 2)), *headings]), 1, 0, axis=1)
    found = []
    for sight in sights:
        away = np.linalg.norm(points - sight.at, axis=1)
        if sight.buildings and (near := away < NEAR).any():
            at, toward = np.tile(points[near], (2, 1)), np.r_[along[near], -along[near]]
            doors = np.array([*(building["door"] for building in sight.buildings), *[sight.at] * MIDDLE]) - at[:, None]
            distance = np.linalg.norm(doors, axis=2)
            seen = (
                ((doors * toward[:, None]).sum(axis=2) > CONE * distance) & (distance > SEEN[0]) & (distance < SEEN[1])
            )
            best = seen.sum(axis=1).argmax()
            found.append(Viewpoint(sight, at[best], toward[best]))
        elif sight.kind == "city" and len(points):  # Its middle may be inside a block.
            at, toward = points[away.argmin()], along[away.argmin()]
            found.append(Viewpoint(sight, at, toward if toward @ (sight.at - at) >= 0 else -toward))
        else:
            others = [other for other in sights if np.ptp([other.at, sight.at], axis=0)[::2].any()]
            toward = (
                max(others, key=lambda other: len(other.buildings)).at - sight.at if others else np.array([0, 0, 1])
            )
            found.append(Viewpoint(sight, sight.at, toward / np.linalg.norm(toward)))
    return found
