"""The pictures that are taken of a world: all of it, then each place from the air and at eye height."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline import file_name
from pipeline.stages.export.viewpoints import Viewpoint, viewpoints_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene

AIR_FOV, EYE_FOV = 45.0, 65.0  # degrees from top to bottom
PITCHES = 30, 40, 52, 65, 80  # degrees; the least from which no hill is in the way is taken
OFF_SUN = np.radians([35, -35, 80, -80, 130, -130])  # bearings from the sun's, best first
LEAST_RADIUS = 45.0  # m that a picture from the air shows round a place
OVER_TREES = 0.15  # rise over run by which a line of sight clears the ground
NEAR_PLANE = 0.3  # of the height over the ground; the further it is, the better a road is told from its bed


@dataclass(frozen=True)
class Camera:
    """It draws from `near` metres on. One in the air has longer shadows and thinner fog, for its `distance`."""

    name: str
    eye: list[float]
    target: list[float]
    fov: float
    near: float
    distance: float | None = None


def at_eye_height(name: str, view: Viewpoint, eyes: float) -> Camera:
    eye = view.at + np.array([0, eyes, 0])
    return Camera(name, eye.tolist(), (eye + view.toward).tolist(), EYE_FOV, NEAR_PLANE * eyes)


def from_the_air(name: str, points: np.ndarray, ground: Heightfield, sun_yaw: float) -> Camera:
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    middle[1] = np.fmax(middle[1], ground_at(ground, middle[0], middle[2]))
    distance = max(np.linalg.norm(points - middle, axis=1).max(), LEAST_RADIUS) / math.tan(math.radians(AIR_FOV / 2))
    pitch, yaw = np.meshgrid(np.radians(PITCHES), sun_yaw + OFF_SUN, indexing="ij")
    ways = np.stack([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)], axis=-1).reshape(-1, 3)
    along = np.linspace(0.1, 1, 40) * distance
    x, y, z = np.moveaxis(middle + ways[:, None] * along[:, None], -1, 0)
    over = y - np.nan_to_num(ground_at(ground, x, z), nan=middle[1])
    best = np.minimum((over / along).min(axis=1), OVER_TREES).argmax()
    eye, near = middle + ways[best] * distance, max(NEAR_PLANE * over[best, -1], 1.0)
    return Camera(name, eye.tolist(), middle.tolist(), AIR_FOV, float(near), float(distance))


def cameras_of(scene: Scene, ground: Heightfield, eyes: float, sun_yaw: float) -> list[Camera]:
    """`eyes` is their height over the floor, and `sun_yaw` the bearing of the sun in radians."""
    views = viewpoints_of(scene)
    everything = np.concatenate([*(view.sight.points for view in views), *(road.points for road in scene.roads)])
    cameras = [from_the_air("overview", everything, ground, sun_yaw)]
    for view in views:
        name = file_name(view.sight.id.lower())
        cameras += [
            from_the_air(f"{name}_air", view.sight.points, ground, sun_yaw),
            at_eye_height(f"{name}_eye", view, eyes),
        ]
    return cameras
