"""Collects a village's surfaces, and merges them into one mesh a material and one that collides."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline.stages.model.materials import Material, material_of
from pipeline.stages.model.mesh import Mesh, flat_mesh
from pipeline.stages.places.village.plane import following, from_xz, lift, unit

# White, so that each face's own colour shows as it is.
MATERIALS = {
    "plaster": Material("#ffffff"),
    "tiles": Material("#ffffff", roughness=0.8, pattern="tiles"),
    "masonry": Material("#ffffff", pattern="stones"),
    "joinery": Material("#ffffff", roughness=0.6),
    "greenery": Material("#ffffff", roughness=1.0),
}


class Paint(NamedTuple):
    material: str
    rgb: tuple[float, float, float] = (255, 255, 255)

    @classmethod
    def of(cls, material: str, colour: str) -> Paint:
        return cls(material, material_of(colour).rgb)

    def toned(self, by: float) -> Paint:
        red, green, blue = self.rgb
        return Paint(self.material, (red * by, green * by, blue * by))


STONE = Paint.of("masonry", "#afa692")
TIMBER = Paint.of("joinery", "#5a4029")
PLANKS = Paint.of("joinery", "#9c7f5a")
IRON = Paint.of("joinery", "#2b2d31")
GLASS = Paint.of("joinery", "#2a3a48")
LIGHT = Paint("lamp")
FLAGS = Paint.of("masonry", "#a69b88")


class Sheet:
    """Quads wind counter-clockwise seen from outside, and a triangle is a quad that repeats a corner."""

    def __init__(self) -> None:
        self._quads: dict[str, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
        self._solid: list[tuple[np.ndarray, np.ndarray]] = []
        self._beams: dict[tuple[str, bool], list[tuple]] = defaultdict(list)
        self._panels: dict[str, list[tuple]] = defaultdict(list)
        self._owner = -1
        self.owners: list[str] = []

    @contextmanager
    def owned_by(self, building: str) -> Iterator[None]:
        """What is drawn meanwhile gives way to a user's model of that building."""
        self._owner = len(self.owners)
        self.owners.append(building)
        yield
        self._owner = -1

    def add(self, quads: np.ndarray, paint: Paint | None, solid: bool = False, tones: ArrayLike = 1.0) -> None:
        """With no paint, they only collide."""
        quads = quads.reshape(-1, 4, 3)
        facts = np.full((len(quads), 4), float(self._owner))  # its colour, then its owner
        if paint is not None:
            facts[:, :3] = np.reshape(tones, (-1, 1)) * paint.rgb
            self._quads[paint.material].append((quads, facts))
        if solid:
            self._solid.append((quads, facts))

    def walls(
        self, ring: np.ndarray, low: ArrayLike, high: ArrayLike, paint: Paint | None, solid: bool = False
    ) -> None:
        self.band(lift(ring, low), lift(ring, high), paint, solid)

    def band(
        self, lower: np.ndarray, upper: np.ndarray, paint: Paint | None, solid: bool = False, tones: ArrayLike = 1.0
    ) -> None:
        """Between two rings of (x, y, z)."""
        self.add(np.stack([lower, upper, following(upper), following(lower)], axis=1), paint, solid, tones)

    def flagstones(self, left: np.ndarray, right: np.ndarray, across: int, paint: Paint = FLAGS) -> None:
        """Paving between two lines of (x, y, z)."""
        lines = left + (right - left) * np.linspace(0, 1, across + 1)[:, None, None]
        stones = np.stack([lines[:-1, :-1], lines[1:, :-1], lines[1:, 1:], lines[:-1, 1:]], axis=2)
        self.add(stones, paint, tones=0.96 + 0.08 * (np.sin(stones[:, :, 0] @ [12.9, 0, 78.2]) * 437.5 % 1))
        self.add(np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1), None, solid=True)

    def cap(self, shape: shapely.Geometry, y: float, paint: Paint, solid: bool = False, up: bool = True) -> None:
        self.add(lift(_triangles(shape, up), y), paint, solid)

    def draped(self, ring: np.ndarray, paint: Paint) -> None:
        """A floor across a ring of (x, y, z)."""
        plan, corners = from_xz(ring[:, ::2]), _triangles(shapely.Polygon(ring[:, ::2]), up=True)
        self.add(ring[abs(corners[:, None] - plan).argmin(axis=1)], paint, solid=True)

    def turned(
        self,
        at: complex,
        profile: list[tuple[float, float]],
        paint: Paint,
        sides: int = 8,
        solid: bool = False,
        tones: ArrayLike = 1.0,
    ) -> None:
        """A shape as from a lathe. The profile is (radius, y), from the bottom up."""
        radii, y = np.array(profile).T[..., None]
        rings = lift(at + radii * np.exp(1j * (2 * np.pi * np.arange(sides) / sides + at.real)), y)
        after = np.roll(rings, -1, axis=1)
        self.add(np.stack([rings[:-1], rings[1:], after[1:], after[:-1]], axis=2), paint, solid, tones)

    def beam(
        self,
        a: complex,
        b: complex,
        width: float,
        low: float,
        high: float,
        paint: Paint,
        rise: float = 0.0,
        solid: bool = False,
    ) -> None:
        """A box from `a` to `b`, where it stands higher by `rise`."""
        self._beams[paint.material, solid].append((a, b, width, low, high, rise, *paint.rgb, self._owner))

    def post(
        self, at: complex, along: complex, side: float, low: float, high: float, paint: Paint, solid: bool = False
    ) -> None:
        self.beam(at - along * side / 2, at + along * side / 2, side, low, high, paint, solid=solid)

    def panel(
        self, at: complex, facing: complex, width: float, low: float, high: float, paint: Paint, lean: float = 0.0
    ) -> None:
        """An upright rectangle, whose top is moved sideways by `lean`."""
        self._panels[paint.material].append((at, facing, width, low, high, lean, *paint.rgb, self._owner))

    def merged(self) -> tuple[tuple[Mesh, ...], Mesh]:
        """What is drawn, and what collides."""
        drawn = {name: list(pieces) for name, pieces in self._quads.items()}
        solids = list(self._solid)
        for (name, solid), beams in self._beams.items():
            boxes = _boxes(np.array(beams))
            drawn.setdefault(name, []).append(boxes)
            solids += [boxes] * solid
        for name, panels in self._panels.items():
            drawn.setdefault(name, []).append(_rectangles(np.array(panels)))
        return tuple(_mesh(name, pieces) for name, pieces in sorted(drawn.items())), _mesh("stone", solids)


def _triangles(shape: shapely.Geometry, up: bool) -> np.ndarray:
    """Four corners to each, the last being the first again."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
    return from_xz(shapely.get_coordinates(shapely.orient_polygons(triangles, exterior_cw=up)))


def _boxes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = rows[:, 0], rows[:, 1]
    width, low, high, rise = rows[:, 2:6].real.T[..., None]
    aside = 0.5j * unit(b - a) * width[:, 0]
    ring, rise = np.stack([a - aside, b - aside, b + aside, a + aside], axis=1), rise * [0, 1, 1, 0]
    corners = np.concatenate([lift(ring, low + rise), lift(ring, high + rise)], axis=1)
    faces = [(0, 4, 5, 1), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 4, 0), (7, 6, 5, 4), (0, 1, 2, 3)]
    return corners[:, faces].reshape(-1, 4, 3), np.repeat(rows[:, 6:].real, len(faces), axis=0)


def _rectangles(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width, low, high, lean = rows[:, 2:6].real.T[..., None]
    plan = rows[:, :1] + 1j * rows[:, 1:2] * (width * [-0.5, -0.5, 0.5, 0.5] + lean * [0, 1, 1, 0])
    return lift(plan, np.where([False, True, True, False], high, low)), rows[:, 6:].real


def _mesh(material: str, pieces: list[tuple[np.ndarray, np.ndarray]]) -> Mesh:
    quads, facts = map(np.concatenate, zip(*pieces, strict=True))
    halves = np.stack([np.cross(quads[:, k] - quads[:, 0], quads[:, k + 1] - quads[:, 0]) for k in (1, 2)], axis=1)
    kept = np.linalg.norm(halves.sum(axis=1), axis=1) > 1e-5
    tints = np.clip(facts[kept, :3], 0, 255).astype(np.uint8) if material in MATERIALS else None
    mesh = flat_mesh(quads[kept], material, tints)
    whole = np.linalg.norm(halves[kept], axis=2).ravel() > 1e-6
    return replace(
        mesh,
        positions=mesh.positions.astype(np.float32),
        normals=mesh.normals.astype(np.float32),
        triangles=mesh.triangles[whole].astype(np.int32),
        owners=facts[kept, 3].repeat(2)[whole].astype(np.int16),
    )
