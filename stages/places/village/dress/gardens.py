"""What fills the gaps between buildings: walled gardens on gentle ground, and terraces along the contours on a slope.

A terrace stands over the hillside and hides the steps that are dug in it for floors and streets.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np
import shapely

from pipeline.stages.model.earthwork import Pad
from pipeline.stages.places.village.dress import props
from pipeline.stages.places.village.dress.sheet import STONE, Paint, Sheet
from pipeline.stages.places.village.house import House
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import (
    area,
    clip,
    following,
    from_xz,
    lift,
    polygon,
    polygons_in,
    ring_of,
    roomiest,
    unit,
    xz,
)

TERRACED = 0.12  # the slope from which a garden is terraced
SHY = 3.0  # m that gardens keep from water and cliffs
LOW_WALL = 0.7  # m
GAP = 1.7  # m, for a way into a garden
LAWNS = [Paint.of("greenery", colour) for colour in ("#5f7f42", "#6b8546", "#587840", "#75874c")]
HEDGE = Paint.of("greenery", "#446b36")


class Gardens:
    """`paved` is the streets and the square, and `kept` what else must stay clear."""

    def __init__(
        self, plan: Plan, houses: Sequence[House], paved: shapely.Geometry, kept: shapely.Geometry, smear: float
    ) -> None:
        self.plan, self.smear, grid, land = plan, smear, plan.grid, plan.network.land
        self.built = shapely.union_all([house.seat.shape for house in houses])
        # Gaps too narrow for a garden are closed.
        blocked = shapely.union_all([paved, kept, self.built])
        self.blocked = blocked.union(blocked.buffer(0.4, join_style="mitre").buffer(-0.4, join_style="mitre"))
        shapely.prepare(self.built)
        dug = shapely.union_all([house.seat.shape for house in houses if house.seat.highest - house.seat.floor > 0.7])
        shapely.prepare(dug)
        faces = np.union1d(plan.yards, np.flatnonzero(shapely.dwithin(dug, shapely.points(xz(grid.middles)), 7)))
        rings = grid.points[grid.quads[faces]]
        shapes = shapely.polygons(xz(rings))
        sound = (
            shapely.is_valid(shapes)
            & (land.read(land.clearance, rings).min(axis=1) > SHY)
            & np.isfinite(land.height(rings)).all(axis=1)
        )
        slope = abs(land.read(land.uphill, rings)).mean(axis=1)
        stepped = (slope > TERRACED) | shapely.dwithin(dug, shapes, smear)
        self.stepped, self.gentle = faces[sound & stepped], faces[sound & ~stepped & np.isin(faces, plan.yards)]
        self.step = float(np.clip(np.median(slope) * 5, 0.9, 1.8)) if len(slope) else 1.0
        hillside = shapely.union_all(shapes[sound]).buffer(-3.5, quad_segs=1).buffer(3.4, quad_segs=4)
        hillside = hillside.intersection(plan.outline).union(dug.buffer(2 * smear, quad_segs=2))
        self.terraces = self._terraces(hillside.difference(self.blocked))

    def _terraces(self, free: shapely.Geometry) -> list[tuple[float, shapely.Polygon]]:
        """Each is the ground between two contours, filled to the upper one."""
        grid, bands = self.plan.grid, defaultdict(list)
        triangles = grid.points[grid.quads[self.stepped][:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)]
        for corners, y in zip(triangles, self.plan.network.land.height(triangles) / self.step, strict=True):
            if (size := area(corners)) < 0.01:
                continue
            uphill = 1j * (y * (np.roll(corners, 1) - following(corners))).sum() / (2 * size) + 1e-9
            for band in range(int(np.floor(y.min())), int(np.floor(y.max())) + 1):
                low, high = (corners[0] + (level - y[0]) / uphill.conjugate() for level in (band, band + 1))
                if len(piece := clip(clip(corners, unit(uphill), high), -unit(uphill), low)) >= 3:
                    bands[band + 1].append(polygon(piece))
        found = []
        for band, pieces in sorted(bands.items()):
            whole = shapely.union_all(shapely.buffer(pieces, 0.01, join_style="bevel")).simplify(0.02)
            found += [(band * self.step + 0.03, piece) for piece in polygons_in(whole.intersection(free), 0.4)]
        return found

    def pads(self, place: str) -> tuple[Pad, ...]:
        """They shave the ground where it bulges through a terrace, but not where that would lay a footing bare."""
        footings = self.built.buffer(2 * self.smear, quad_segs=2)
        return tuple(
            Pad(f"{place}_terrace", xz(ring_of(piece)), top - 0.03, walled=True, cut_only=True)
            for top, shape in self.terraces
            for piece in polygons_in(shape.difference(footings), 0.5)
            if not piece.interiors
        )

    def surface(self, points: np.ndarray) -> np.ndarray:
        """About the height of whatever one would stand on."""
        y = self.plan.network.ground(points, self.smear)
        if self.terraces:
            point, terrace = shapely.STRtree([shape for _, shape in self.terraces]).query(
                shapely.points(xz(points)), "within"
            )
            y[point] = np.array([top for top, _ in self.terraces])[terrace]
        return y

    def draw(self, sheet: Sheet) -> None:
        for top, shape in self.terraces:
            luck = Random(round(top * 100))
            sheet.cap(shape, top, luck.choice(LAWNS), solid=True)
            for line in shapely.get_rings(shapely.orient_polygons(shape).segmentize(2.5)):
                ring = from_xz(shapely.get_coordinates(line)[:-1])
                foot = np.fmin(self.plan.network.ground(ring, self.smear), top) - 5
                sheet.band(
                    lift(ring, foot), lift(ring, top), STONE, solid=True, tones=0.92 + 0.12 * (ring.real * 7.3 % 1)
                )
            coping = shape.difference(shape.buffer(-0.32, join_style="bevel"))
            sheet.cap(coping, top + 0.025, STONE.toned(1.15))
        self._walls(sheet)
        self._plant(sheet)

    def _walls(self, sheet: Sheet) -> None:
        grid, plots = self.plan.grid, defaultdict(list)
        homes = np.array([house.seat.at for house in self.plan.houses])
        for face in self.gentle:
            plots[abs(homes - grid.middles[face]).argmin()].append(polygon(grid.points[grid.quads[face]]))
        gardens = [
            piece
            for faces in plots.values()
            for piece in polygons_in(shapely.union_all(faces).difference(self.blocked), 7)
        ]
        lines = shapely.union_all(shapely.boundary(gardens), grid_size=0.01).difference(
            self.built.buffer(0.15, quad_segs=1)
        )
        for line in shapely.get_parts(shapely.line_merge(lines)):
            if line.length < 1.5:
                continue
            luck = Random(round(line.centroid.x) * 7919 + round(line.centroid.y))
            hedged = self.plan.setting == "plain" and luck.random() < 0.5
            if line.length > 6:
                line = line.difference(line.interpolate(0.4, normalized=True).buffer(GAP / 2, quad_segs=2))
            for part in shapely.get_parts(line.simplify(0.15).segmentize(3.5)):
                points = from_xz(shapely.get_coordinates(part))
                for (a, y), (b, onward) in pairwise(
                    zip(points.tolist(), self.plan.network.ground(points, self.smear).tolist(), strict=True)
                ):
                    paint, width, high = (HEDGE, 0.6, 1.0) if hedged else (STONE, 0.36, LOW_WALL)
                    lap = 0.1 * (b - a) / abs(b - a)
                    sheet.beam(
                        a - lap,
                        b + lap,
                        width,
                        y - 1.5,
                        y + high + luck.uniform(0, 0.04),
                        paint.toned(luck.uniform(0.94, 1.1)),
                        onward - y,
                        solid=True,
                    )

    def _plant(self, sheet: Sheet) -> None:
        """A tree, a bed or a bush in the roomiest spot of each face."""
        grid, faces = self.plan.grid, np.r_[self.gentle, self.stepped]
        seeds, free = grid.chance("garden"), shapely.difference(polygon(grid.points[grid.quads[faces]]), self.blocked)
        spots = [
            (face, at, radius) for face, (at, radius) in zip(faces, map(roomiest, free), strict=True) if radius > 0.8
        ]
        heights = self.surface(np.array([at for _, at, _ in spots], dtype=complex))
        for (face, at, radius), y in zip(spots, heights.tolist(), strict=True):
            luck = Random(seeds[face])
            draw, side = luck.random(), np.diff(grid.points[grid.quads[face, :2]])[0]
            if radius > 1.9 and draw < 0.42:
                props.tree(sheet, at, y, min(radius * 0.75, luck.uniform(1.5, 2.5)), luck)
            elif radius > 1.1 and draw < 0.56 and self.plan.setting != "plain":
                props.cypress(sheet, at, y, luck)
            elif radius > 1.6 and draw < 0.85 and face in self.gentle:
                props.crop_rows(sheet, at, y, radius, complex(unit(side)), luck)
            else:
                props.bush(sheet, at, y, min(radius - 0.2, luck.uniform(0.6, 1.1)), luck)
