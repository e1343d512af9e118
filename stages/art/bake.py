"""A model rendered from above at evenly spaced headings, under a light that stays where it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import InputError, Key, Range
from pipeline.stages.art.raster import draw_triangles
from pipeline.stages.art.surfaces import Surface
from pipeline.stages.model.mesh import linear, srgb
from pipeline.stages.model.sprite import Sprite

SAMPLES = 4  # a pixel's side
WIDEST = 16_384  # pixels a side of an atlas: the most that a GPU takes
BORDER = 1  # clear pixels round a frame, so that filtering takes nothing from the next


@dataclass(frozen=True)
class Camera:
    headings: Annotated[int, Range(ge=1, le=360)]
    tilt: Annotated[float, Range(ge=0, le=80)]
    sun: tuple[float, Annotated[float, Range(gt=0, le=90)]]
    ambient: Annotated[float, Range(ge=0, le=1)]


CameraConfig = Annotated[Camera, Key("sprites")]


def reach_of(surfaces: Sequence[Surface], camera: Camera) -> float:
    """How far from its origin the model can appear, at any heading."""
    x, y, z = np.concatenate([surface.positions for surface in surfaces]).T
    out, tilt = np.hypot(x, z), math.radians(camera.tilt)
    return float(np.maximum(out, out * math.cos(tilt) + np.abs(y) * math.sin(tilt)).max())


def bake(surfaces: Sequence[Surface], camera: Camera, pixels_per_unit: float) -> Sprite:
    side = 2 * (math.ceil(reach_of(surfaces, camera) * pixels_per_unit - 1e-6) + BORDER)
    if (atlas := side * math.ceil(math.sqrt(camera.headings))) > WIDEST:
        raise InputError(
            f"A sprite's atlas would be {atlas:,} pixels wide, and the limit is {WIDEST:,}. "
            "Lower sprites.headings, sprites.size or sprites.scale."
        )
    yaws = np.arange(camera.headings) * 2 * np.pi / camera.headings
    return Sprite(np.stack([_frame(surfaces, camera, yaw, side, pixels_per_unit) for yaw in yaws]), pixels_per_unit)


def _frame(surfaces: Sequence[Surface], camera: Camera, yaw: float, side: int, scale: float) -> np.ndarray:
    turn = np.array([[math.cos(yaw), 0, -math.sin(yaw)], [0, 1, 0], [math.sin(yaw), 0, math.cos(yaw)]])
    tilt, (bearing, height) = math.radians(camera.tilt), np.radians(camera.sun)
    view = np.array([[1, 0, 0], [0, -math.sin(tilt), math.cos(tilt)], [0, math.cos(tilt), math.sin(tilt)]])
    sun = np.array([math.sin(bearing) * math.cos(height), math.sin(height), -math.cos(bearing) * math.cos(height)])
    nearness = np.full((side * SAMPLES,) * 2, -np.inf)
    picture = np.zeros((*nearness.shape, 4), np.float32)
    to_linear = linear(np.arange(256) / 255)
    for surface in surfaces:
        screen = surface.positions @ turn @ view.T * (scale * SAMPLES) + side * SAMPLES / 2
        normals = surface.normals @ turn
        facing = np.where(normals @ view[2] < -0.5, -1.0, 1.0)  # a leaf may be seen from behind
        light = camera.ambient + (1 - camera.ambient) * np.maximum(facing * (normals @ sun), 0)
        triangles, uvs = np.array(surface.triangles, np.int64, order="C"), np.array(surface.uvs, np.float64, order="C")
        lit = np.ascontiguousarray(surface.tints * light[:, None])
        draw_triangles(screen, triangles, lit, uvs, surface.texture, to_linear, nearness, picture)
    mean = picture.reshape(side, SAMPLES, -1).sum(axis=1).reshape(side, side, SAMPLES, 4).sum(axis=2) / SAMPLES**2
    colour = srgb(np.clip(mean[..., :3] / np.maximum(mean[..., 3:], 1e-6), 0, 1))
    return np.rint(255 * np.dstack([colour, mean[..., 3]])).astype(np.uint8)
