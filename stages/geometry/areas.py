"""Areas as users give them, and their shapes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
import shapely

from pipeline import InputError, Key, Range
from pipeline.stages.model.landmarks import Rectangle


@dataclass(frozen=True)
class Area:
    """A disc or a rectangle about `center`, whose first size lies along x at yaw 0, or a `polygon` of (x, z)."""

    center: tuple[float, float] | None = None
    radius: Annotated[float, Range(ge=0)] = 0.0
    size: tuple[Annotated[float, Range(ge=0)], Annotated[float, Range(ge=0)]] = (0.0, 0.0)
    yaw: float = 0.0
    polygon: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def of(cls, rectangle: Rectangle) -> Area:
        return cls(rectangle.center, size=rectangle.size, yaw=rectangle.yaw)

    def grown(self, by: float) -> Area:
        return replace(self, radius=self.radius + by)

    @functools.cached_property
    def shape(self) -> shapely.Geometry:
        if self.center is None:
            core = shapely.make_valid(shapely.Polygon(self.polygon))
        else:
            sin, cos = np.sin(self.yaw), np.cos(self.yaw)
            corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * self.size / 2
            core = shapely.MultiPoint(self.center + corners @ [[cos, -sin], [sin, cos]]).convex_hull
        return core.buffer(self.radius, quad_segs=16) if self.radius else core


KeepOut = Annotated[list[Area], Key("route.keep_out")]


def shape_of(areas: Sequence[Area], key: str = "route.keep_out") -> shapely.Geometry:
    """All the ground that the areas cover, prepared for many queries."""
    for index, area in enumerate(areas):
        if (area.center is None) == (not area.polygon) or 0 < len(area.polygon) < 3:
            raise InputError(f"{key}.{index}: give either a center, or a polygon of three or more [x, z].")
        if not area.shape.area:
            raise InputError(f"{key}.{index} covers nothing: give it a radius or a size.")
    shape = shapely.union_all([area.shape for area in areas])
    shapely.prepare(shape)
    return shape
