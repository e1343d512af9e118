"""The scene: all that exporters, checks and the walk see of a world besides its ground. Space is the world's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from pipeline.stages.model.materials import Material
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.road import Point


@dataclass(frozen=True, eq=False)
class Instances:
    """Copies of one shape, whose `meshes` stand at the origin. `solid` is the size of a box on each one's foot."""

    name: str
    meshes: tuple[Mesh, ...]
    at: np.ndarray
    yaw: np.ndarray
    scale: np.ndarray
    solid: tuple[float, float, float] | None = None


@dataclass(frozen=True, eq=False)
class Path:
    """A line of (x, y, z) that can be walked. A road's metadata holds its `class`, `carries`, nodes and `spans`."""

    name: str
    points: np.ndarray
    width: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Area:
    """A named volume."""

    name: str
    center: Point
    size: tuple[float, float, float]
    yaw: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Marker:
    name: str
    at: Point
    yaw: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Label:
    """Text that fits a face of `size` [wide, tall] and looks along `yaw`, or lies `flat` on the ground."""

    name: str
    text: str
    at: Point
    size: tuple[float, float]
    yaw: float = 0.0
    flat: bool = False


@dataclass(frozen=True, eq=False)
class Part:
    """One node of the scene. `id` is its path, such as "Roads/main", and `layer` says what kind of thing it is.

    If it is `solid`, its boxes and meshes collide; `colliders` collide and are not drawn. `sections` is what it adds to
    markers.json: lists of one name are joined.
    """

    id: str
    layer: str
    boxes: xr.Dataset | None = None
    meshes: tuple[Mesh, ...] = ()
    colliders: tuple[Mesh, ...] = ()
    instances: tuple[Instances, ...] = ()
    paths: tuple[Path, ...] = ()
    areas: tuple[Area, ...] = ()
    markers: tuple[Marker, ...] = ()
    labels: tuple[Label, ...] = ()
    solid: bool = True
    materials: dict[str, Material] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    """What a stage that joins the collection `parts` returns, and what the stage `scene` makes of them all."""

    parts: tuple[Part, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
