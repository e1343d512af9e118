"""Plants and rocks. They are kept apart from the scene, since there may be millions."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np

from pipeline import Dims
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.scene import Instances

DENSITY = 0.65  # instances a square spacing, where a layer fills the ground
COLUMNS = ("at", "yaw", "scale", "layer", "variant", "solid")


@dataclass(frozen=True, eq=False)
class Scatter:
    """`layer` is an index into `layers`, and `variant` one into that layer's shapes, which `scale` multiplies."""

    at: Annotated[np.ndarray, Dims("instance", "axis")]
    yaw: Annotated[np.ndarray, Dims("instance")]
    scale: Annotated[np.ndarray, Dims("instance")]
    layer: Annotated[np.ndarray, Dims("instance")]
    variant: Annotated[np.ndarray, Dims("instance")]
    solid: Annotated[np.ndarray, Dims("instance")]
    layers: tuple[str, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def joined(cls, pieces: list[Self], layers: tuple[str, ...]) -> Self:
        none = cls(np.empty((0, 3)), *(np.empty(0, kind) for kind in ("f4", "f4", "u1", "u1", "?")))  # type: ignore[arg-type]
        columns = {name: np.concatenate([getattr(each, name) for each in (none, *pieces)]) for name in COLUMNS}
        return cls(**columns, layers=layers)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.at)

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(**{name: getattr(self, name)[chosen] for name in COLUMNS}, layers=self.layers)

    def of(self, layer: str) -> Self:
        return self.where(self.layer == self.layers.index(layer))

    @property
    def luck(self) -> np.ndarray:
        """A number in [0, 1) that each keeps from build to build. It comes from the low digits of its yaw."""
        return self.yaw.astype(np.float64) * 997 % 1

    def thinned(self, most: float) -> Self:
        """About so many, evenly."""
        return self if len(self) <= most else self.where(self.luck < most / len(self))

    def copies(self, name: str, *meshes: Mesh, solid: tuple[float, float, float] | None = None) -> Instances:
        return Instances(name, meshes, self.at, self.yaw, self.scale, solid)


@dataclass(frozen=True, eq=False)
class Variant:
    """One shape of a layer, in metres. Its `meshes` may have textures, which `plain` has as vertex colours instead.

    In Godot, the file `scene` is instanced in its place.
    """

    meshes: tuple[Mesh, ...]
    plain: Mesh
    scene: str | None = None


@dataclass(frozen=True, eq=False)
class Species:
    """What a layer looks like at scale 1. `far` are ever cheaper shapes that stand for all of its variants.

    `spread` is the radius of its crown, and `foot` that of the ground that it takes. `trunk` is the box that collides.
    `textures` are RGBA bytes by material.
    """

    variants: tuple[Variant, ...]
    far: tuple[Mesh, Mesh]
    spacing: float
    tall: float
    spread: float
    foot: float
    trunk: tuple[float, float, float]
    textures: dict[str, np.ndarray] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def colour(self) -> tuple[int, int, int]:
        """As seen from above."""
        mesh = self.far[-1]
        assert mesh.colours is not None
        red, green, blue = mesh.colours[mesh.positions[:, 1] > 0].mean(axis=0).astype(int).tolist()
        return red, green, blue
