"""Earthworks in the one form in which they are dug: faces to bring the ground to, and the banks round them."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.config import Slopes
from pipeline.stages.ground.ribbon import LONGEST, Ribbon, distinct, right_of
from pipeline.stages.model.earthwork import Bed, Pad
from pipeline.stages.model.heightfield import Heightfield

# What a face does. The ground is brought to the first three, and only kept under the last two.
BED, PAD, WALLED, CUT, BRIDGE = range(5)
FULL_WIDTH = 6.0  # m; the slopes of a narrower road reach less far
TRIALS = np.linspace(0.1, 1, 10)  # shares of the reach at which a slope may meet the hill
SMOOTHING = 5  # points of a rim


@dataclass(frozen=True, eq=False)
class Works:
    """`faces` are (face, corner, xyz), each with one of `roles`.

    `banks` are (piece, point, value). A piece runs from its first point to its second with the slope on its right, and
    the third is where the rim goes next. The values are x, y, z, the fill's run over rise (0 for none), the cut's rise
    over run, and the metres from the rim within which they meet the hill.
    """

    faces: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 3)))
    roles: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    banks: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 6)))

    def __bool__(self) -> bool:
        return bool(len(self.faces) or len(self.banks))

    def within(self, low: np.ndarray, high: np.ndarray, overrun: float = 0.0) -> Works:
        """Those that reach the box between two corners of (x, z), if slopes go `overrun` past their reach."""
        faces, banks = (
            (x1 >= low[0] - margin) & (x0 <= high[0] + margin) & (z1 >= low[1] - margin) & (z0 <= high[1] + margin)
            for (x0, z0, x1, z1), margin in zip(self._bounds, (0.0, overrun), strict=True)
        )
        return Works(self.faces[faces], self.roles[faces], self.banks[banks])

    @functools.cached_property
    def _bounds(self) -> tuple[np.ndarray, ...]:
        """Of the faces and of the banks: rows of least x and z, then greatest."""
        corners, ends = self.faces[..., ::2].T.copy(), self.banks[:, :2, 0:3:2].T.copy()
        reach = np.maximum(self.banks[:, 0, 5], self.banks[:, 1, 5])
        return np.r_[corners.min(axis=1), corners.max(axis=1)], np.r_[
            ends.min(axis=1) - reach, ends.max(axis=1) + reach
        ]


def joined(several: Iterable[Works]) -> Works:
    every = [Works(), *several]
    return Works(*(np.concatenate([getattr(each, name) for each in every]) for name in ("faces", "roles", "banks")))


def shapes_of(pads: Sequence[Pad]) -> np.ndarray:
    """A village has hundreds, so they are made at once."""
    if not pads:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(pads)), [len(pad.outline) for pad in pads])
    return np.asarray(shapely.polygons(shapely.linearrings(np.vstack([pad.outline for pad in pads]), indices=owners)))


def ring_of(pad: Pad) -> np.ndarray:
    """The pad's rim: closed, with the outside on its right."""
    outline = shapely.orient_polygons(shapely.Polygon(pad.outline), exterior_cw=True)
    return np.insert(shapely.get_coordinates(outline.segmentize(LONGEST)), 1, pad.level, axis=1)


def bed_ring(bed: Bed) -> np.ndarray:
    right, left = Ribbon.along(bed.points, bed.width).rims()
    return np.concatenate([right, left, right[:1]])


@dataclass(frozen=True)
class Designer:
    """Chooses the slopes round a surface to suit the base ground, which is to be sampled every `cell` metres."""

    terrain: Heightfield
    cell: float
    slopes: Slopes

    def surface(self, faces: np.ndarray, rims: Iterable[np.ndarray], role: int, width: float = FULL_WIDTH) -> Works:
        banks = [Works(banks=self._bank(rim, width, fills=role in (BED, PAD))) for rim in rims]
        return joined([Works(faces, np.full(len(faces), role, np.uint8)), *banks])

    def bed(self, bed: Bed) -> Works:
        faces = Ribbon.along(bed.points, bed.width).triangles()
        return self.surface(faces, [bed_ring(bed)], CUT if bed.cut_only else BED, bed.width)

    def pads(self, pads: Sequence[Pad]) -> Works:
        """Large ones come first, so that a smaller one may stand on them."""
        shapes = shapes_of(pads)
        order = np.argsort(-shapely.area(shapes), kind="stable")
        pads, shapes = [pads[index] for index in order], shapes[order]
        triangles, owners = shapely.get_parts(shapely.constrained_delaunay_triangles(shapes), return_index=True)
        faces = np.insert(shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3], 1, 0.0, axis=2)
        faces[..., 1] = np.array([pad.level for pad in pads])[owners, None]
        roles = np.array([CUT if pad.cut_only else WALLED if pad.walled else PAD for pad in pads], np.uint8)
        banks = (
            Works(banks=self._bank(ring_of(pad), np.sqrt(shape.area) / 2, fills=not pad.cut_only))
            for pad, shape in zip(pads, shapes, strict=True)
            if not pad.walled
        )
        return joined([Works(faces, roles[owners]), *banks])

    def _bank(self, rim: np.ndarray, width: float, *, fills: bool) -> np.ndarray:
        """Each slope is as gentle as the config asks, or as steep as it must be to meet the hill within its reach."""
        from scipy import ndimage

        rim, slopes = rim[distinct(rim)], self.slopes
        if len(rim) < 2:
            return Works().banks
        headings = Polyline(rim).headings
        outward = right_of(np.r_[headings, headings[-1:]])
        brink = slopes.shoulder_at(self.cell) + slopes.rounding_at(self.cell) / 2

        def drops(distances: np.ndarray) -> np.ndarray:
            x, y, z = np.moveaxis(rim[:, None] + outward[:, None] * (brink + distances[..., None]), -1, 0)
            return np.nan_to_num(y - base_at(self.terrain, x, z))

        def eased(values: np.ndarray) -> np.ndarray:
            return ndimage.uniform_filter1d(values, SMOOTHING, mode="nearest")

        reach = slopes.reach * min(width / FULL_WIDTH, 1) + np.abs(drops(np.zeros((len(rim), 1))))
        needed = drops(reach * TRIALS) / (reach * TRIALS)
        fill, cut = np.maximum(needed.min(axis=1), slopes.fill_slope), np.maximum(-needed.max(axis=1), slopes.cut_slope)
        walled = ndimage.median_filter(fill, SMOOTHING, mode="nearest") > max(slopes.steepest_fill, slopes.fill_slope)
        run = np.where(walled | (not fills), 0.0, 1 / eased(fill))
        cut = np.minimum(eased(cut), max(slopes.steepest_cut, slopes.cut_slope))
        values = np.column_stack([rim, run, cut, brink + reach[:, 0]])
        after = values[1] if np.array_equal(rim[0], rim[-1]) else 2 * values[-1] - values[-2]
        return np.stack([values[:-1], values[1:], np.vstack([values[2:], after])], axis=1)
