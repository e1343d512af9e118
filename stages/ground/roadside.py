"""What stands along a rim, as the finished ground demands: a verge or a retaining wall, and a rail at a real drop."""

import functools
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.config import Structures
from pipeline.stages.ground.facets import UP, Facets, at_height, runs_of
from pipeline.stages.ground.looks import Look
from pipeline.stages.ground.ribbon import distinct, right_of, subdivided
from pipeline.stages.model.heightfield import Heightfield

STEP = 1.2  # m between the points at which the ground is judged
FOOT = 1.45  # cells; a step in the ground is spread over a cell's diagonal at most
HANGING = 0.25  # m; an edge further over the ground has a wall under it
VERGE, VERGE_SLOPE = 0.5, 0.5  # m wide at the least; rise over run
FLUSH, BURIED = 0.02, 0.5  # m that a wall's top lies under the road, and its foot in the ground
BATTER = 0.25  # run over rise of a wall's face
RAIL = (0.25, 0.6)  # m from the rim to a parapet's two faces
CLIFF = 0.9  # rise over run of ground that cannot be walked
SHORTEST = 4  # steps; a shorter rail is left out, and a shorter gap closed


@dataclass(frozen=True, eq=False)
class Rim:
    """The edge of a surface, with the outside on its right."""

    points: np.ndarray
    outward: np.ndarray

    @classmethod
    def along(cls, points: np.ndarray) -> Rim:
        points = points[distinct(points)]
        if len(points) < 2:
            return cls(points[:0], points[:0])
        points = subdivided(points, np.ceil(Polyline(points).runs / STEP).astype(int))
        with np.errstate(invalid="ignore"):  # A rim that doubles back has no tangent there.
            return cls(points, np.nan_to_num(right_of(Polyline(points).tangents)))

    def __getitem__(self, part: slice) -> Rim:
        return Rim(self.points[part], self.outward[part])

    def out(self, metres: ArrayLike) -> np.ndarray:
        return self.points + self.outward * np.asarray(metres)[..., None]


@dataclass(frozen=True, eq=False)
class Surroundings:
    """`faces` are those of the roads and pads nearby, on which nothing may be built. No rail crosses `openings`."""

    ground: Heightfield
    faces: np.ndarray
    openings: shapely.Geometry
    sizes: Structures

    @property
    def foot(self) -> float:
        return FOOT * max(self.ground.cell, 0.5)

    @property
    def coping(self) -> float:
        """The metres from a rim to the top of its wall's face."""
        return RAIL[1] * max(self.ground.cell, 1)

    def drop(self, points: np.ndarray) -> np.ndarray:
        """How far each point stands over the ground."""
        return np.nan_to_num(points[..., 1] - ground_at(self.ground, points[..., 0], points[..., 2]))

    def fall(self, rim: Rim) -> np.ndarray:
        return self.drop(rim.out(np.array([[0.5], [1.0]]) * self.foot)).max(axis=0)

    def needs_wall(self, rim: Rim) -> np.ndarray:
        coarse = max(self.ground.cell / 2, 1)  # A plain embankment falls further in a larger cell.
        return (self.drop(rim.points) > HANGING) | (self.fall(rim) > coarse * self.sizes.wall_drop)

    def under(self, shapes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a shape's index and a face that it meets, which lies under the shape's `y`."""
        shape, face = self._tree.query(shapes, "intersects")
        lower = self.faces[face, :, 1].max(axis=1) < y[shape] - HANGING
        return shape[lower], self._tree.geometries[face[lower]]

    def room(self, rim: Rim) -> np.ndarray:
        """The metres from each point to a lower road or pad, up to a wall's foot."""
        room = np.full(len(rim.points), self.foot)
        high = np.flatnonzero(self.fall(rim) > 2 * HANGING)
        rays = shapely.linestrings(np.stack([rim.out(0.1), rim.out(self.foot)], axis=1)[high][..., ::2])
        ray, faces = self.under(rays, rim.points[high, 1])
        np.minimum.at(room, high[ray], shapely.distance(shapely.points(rim.points[high[ray]][:, ::2]), faces) - 0.1)
        return np.maximum(room, 0.05)

    @functools.cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.polygons(self.faces[..., ::2]))


def pieces_beside(points: np.ndarray) -> np.ndarray:
    """The pieces of a line that have a flagged point at either end, with short gaps closed."""
    pieces = points[:-1] | points[1:]
    for first, last in runs_of(~pieces):
        pieces[first:last] = last - first < SHORTEST and first > 0 and last < len(pieces)
    return pieces


def add_roadside(facets: Facets, rim: Rim, around: Surroundings, look: Look, *, rails: bool) -> None:
    if not len(rim.points):
        return
    walled, room, fall = add_walls(facets, rim, around), around.room(rim), around.fall(rim)
    for first, last in runs_of(~walled):
        part = np.s_[first : last + 1]
        _add_verge(facets, rim[part], np.minimum(np.maximum(fall / VERGE_SLOPE, VERGE), room)[part], around, look)
    if rails:
        near, far = around.drop(rim.out(around.foot + np.array([[0.5], [2.5]])))
        cliff = (far - near > 2 * CLIFF) & (far > 2 * around.sizes.rail_drop)
        railed = pieces_beside((around.needs_wall(rim) & (fall > around.sizes.rail_drop)) | cliff)
        for first, last in runs_of(railed):
            railed[first:last] = last - first >= SHORTEST or first == 0 or last == len(railed)
        closed = (room > RAIL[1]) & ~shapely.contains_xy(around.openings, *rim.points[:, ::2].T)
        railed &= closed[:-1] & closed[1:]
        for is_stone in (True, False):
            for first, last in runs_of(railed & ((walled & look.built) == is_stone)):
                add_rail(facets, rim[first : last + 1], around.sizes.rail_height, look, is_stone=is_stone)


def add_walls(facets: Facets, rim: Rim, around: Surroundings, *, bare: bool = False) -> np.ndarray:
    """Returns which pieces of the rim have one. Each leans back, and so hides the step in the ground's triangles.

    Where `bare` ground lies behind it, its top reaches back over the ground that sags toward that step.
    """
    walled = pieces_beside(around.needs_wall(rim))
    for first, last in runs_of(walled):
        wall = rim[first : last + 1]
        room, height = around.room(wall), np.maximum(around.fall(wall), around.drop(wall.points)).clip(0) + BURIED
        coping = np.minimum(around.coping, room)
        back, top = wall.out(-around.foot if bare else -VERGE) - FLUSH * UP, wall.out(coping) - FLUSH * UP
        bottom = at_height(wall.out(np.minimum(coping + BATTER * height, room)), wall.points[:, 1] - height)
        facets.strip("stone", back if bare else wall.points - FLUSH * UP, top)
        facets.masonry(
            np.r_[back[:1], top, back[-1:]], np.r_[_under(back, bottom, 0), bottom, _under(back, bottom, -1)]
        )
    return walled


def _under(back: np.ndarray, bottom: np.ndarray, end: int) -> np.ndarray:
    return at_height(back[[end]], bottom[end, 1])


def _add_verge(facets: Facets, rim: Rim, width: np.ndarray, around: Surroundings, look: Look) -> None:
    """A ramp from the rim into the ground, so that there is no step to climb."""
    outer = rim.out(width)
    outer[:, 1] -= np.maximum(around.drop(outer), 0.04) + 0.03
    facets.strip(look.verge[0], rim.points, outer, tint=look.verge[1])


def add_rail(facets: Facets, rim: Rim, height: float, look: Look, *, is_stone: bool) -> None:
    inner, outer = rim.out(RAIL[0]), rim.out(RAIL[1])
    if is_stone:
        ring = np.r_[outer, inner[::-1], outer[:1]]
        facets.masonry(ring + (height - 0.1) * UP, ring - FLUSH * UP)
        facets.bar("concrete", rim.out(RAIL[0] - 0.03), rim.out(RAIL[1] + 0.03), height - 0.1, height)
        return
    material, bars = ("steel", [(0.55, 0.9)]) if look.built else ("timber", [(0.4, 0.5), (0.84, 0.96)])
    posts = np.unique(np.r_[0 : len(inner) : 2, len(inner) - 1])
    facets.posts(material, rim.out(RAIL[0] + 0.12)[posts], rim.outward[posts], 0.12, -BURIED, height)
    for low, high in bars:
        facets.bar(material, inner, rim.out(RAIL[0] + 0.06), low * height, high * height)
