"""The scene: all that exporters, checks and the walk see of a world besides its ground. Space is the world's."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from pipeline.stages.model.materials import Material, material_of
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
    """A line of (x, y, z). A road is one whose metadata has a `class`, with `carries`, `from`, `to` and `spans`."""

    name: str
    points: np.ndarray
    width: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def is_road(self) -> bool:
        return "class" in self.metadata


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
    """Text that fits a face of `size` [wide, tall] and looks along `yaw`.

    If it lies `flat`, it is read by one who walks along `yaw`, on a surface that climbs at the angle `rise`.
    """

    name: str
    text: str
    at: Point
    size: tuple[float, float]
    yaw: float = 0.0
    flat: bool = False
    rise: float = 0.0


@dataclass(frozen=True, eq=False)
class Part:
    """One node of the scene. `id` is its path, such as "Roads/main", and `layer` says what kind of thing it is.

    If it is `solid`, its boxes and meshes collide; `colliders` collide and are not drawn. `sections` is what it adds to
    markers.json: lists of one name are joined. Its node stands `at` a point and is turned by `yaw`, which moves nothing
    that it holds. `outline` is its ground in (x, z), for maps. In Godot, the file `scene` replaces its shapes.
    `owners` are the buildings whose triangles its meshes mark, so that a user's model can take their place.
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
    at: Point = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    outline: np.ndarray | None = None
    scene: str | None = None
    owners: tuple[str, ...] = ()
    scale: float = 1.0  # of its node, and so of its `scene`

    @property
    def box_count(self) -> int:
        return 0 if self.boxes is None else len(self.boxes.variables["center"])

    @property
    def has_shapes(self) -> bool:
        return bool(self.box_count or self.meshes or self.colliders or self.instances)

    def material(self, name: str) -> Material:
        """One of its own, or else a built-in one or a colour."""
        return self.materials.get(name) or material_of(name)


@dataclass(frozen=True)
class Account:
    """Figures and notes for the report, under a title that says what they describe."""

    title: str
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scene:
    """What a stage that joins the collection `parts` returns, and what the stage `scene` makes of them all.

    There, each stage's `figures` and `notes` have become one of the `accounts`.
    """

    parts: tuple[Part, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    accounts: tuple[Account, ...] = ()

    def layer(self, name: str) -> list[Part]:
        return [part for part in self.parts if part.layer == name]

    @property
    def paths(self) -> list[Path]:
        return [path for part in self.parts for path in part.paths]

    @property
    def roads(self) -> list[Path]:
        return [path for path in self.paths if path.is_road]

    @property
    def areas(self) -> list[Area]:
        return [area for part in self.parts for area in part.areas]

    @property
    def markers(self) -> list[Marker]:
        return [marker for part in self.parts for marker in part.markers]

    @functools.cached_property
    def sections(self) -> dict[str, Any]:
        joined: dict[str, Any] = {}
        for part in self.parts:
            for name, section in part.sections.items():
                if isinstance(section, list | tuple):
                    joined.setdefault(name, []).extend(section)
                else:
                    joined[name] = section
        return joined
