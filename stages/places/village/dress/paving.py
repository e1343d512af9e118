"""The paving from front to front along built-up streets and across the square, with its parapets and furniture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

import numpy as np
import shapely

from pipeline.stages.model.earthwork import Bed, Earthworks, Pad
from pipeline.stages.places.village.dress import props
from pipeline.stages.places.village.dress.sheet import FLAGS, STONE, Sheet
from pipeline.stages.places.village.house import House, Measures
from pipeline.stages.places.village.network import TURNING, Street
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import (
    from_xz,
    lift,
    polygon,
    polygons_in,
    ring_of,
    roomiest,
    round_the_rim,
    unit,
    xz,
)

UNDER = 0.02  # m that paving lies under a street's own surface
BEDDING = 0.07  # m that the ground lies under a street's surface
FORECOURT = 2.0  # m past the setback within which paving runs on to a wall
NOOK = 1.4  # m; half the width of the widest gap that is paved over
SLIP = 7.0  # m; likewise, between quays
PARAPET = 0.85  # m
DROP = 1.2  # m, from which an edge has a parapet
LAMPS_APART = 24  # m


@dataclass(frozen=True, eq=False)
class Strip:
    """The paved part of a street. Its `line` and its two `edges` are level across, at `y`."""

    street: Street
    line: np.ndarray
    y: np.ndarray
    edges: np.ndarray

    @classmethod
    def along(cls, street: Street, built: shapely.Geometry, setback: float, dead_end: bool) -> Strip:
        near = shapely.dwithin(built, shapely.points(xz(street.points)), street.width / 2 + 4.5) | street.quay
        count = len(near) if street.joins or dead_end else max(np.flatnonzero(near).max(initial=0) + 1, 14)
        line, y, tangents = street.points[:count], street.y[:count], street.tangents[:count]
        if dead_end:
            line = np.r_[line, line[-1] + tangents[-1] * np.arange(1, TURNING + 1)]
            y, tangents = (np.pad(values, (0, TURNING), mode="edge") for values in (y, tangents))
        widths = street.width / 2 + setback + np.arange(0.3 - setback, FORECOURT, 0.12)
        rays = line[:, None] + (np.array([[-1j], [1j]]) * tangents)[..., None] * widths
        walled = shapely.contains_xy(built, rays.real, rays.imag)
        first_wall = np.where(
            walled.any(axis=2), walled.argmax(axis=2), np.searchsorted(widths, street.width / 2 + setback)
        )
        return cls(street, line, y, np.take_along_axis(rays, first_wall[..., None], axis=2)[..., 0])

    @property
    def shape(self) -> shapely.Geometry:
        return shapely.make_valid(
            polygon(np.r_[self.edges[0], self.edges[1, ::-1]]).simplify(0.02), method="structure", keep_collapsed=False
        )


class Paving:
    """`paved` is what has flagstones, and `shape` that and all the rest of the streets."""

    def __init__(self, plan: Plan, houses: Sequence[House], quays: shapely.Geometry, measures: Measures) -> None:
        setback = measures.setback
        self.plan, self.network, self.houses, self.setback = plan, plan.network, houses, setback
        self.square = plan.network.plaza
        self.built = shapely.union_all([house.seat.shape for house in houses])
        shapely.prepare(self.built)
        streets, leaving = plan.network.streets, {way.street for way in plan.exits}
        self.strips = [
            Strip.along(
                street,
                self.built,
                setback,
                index not in leaving and not street.joins,
            )
            for index, street in enumerate(streets)
        ]
        laid = shapely.union_all([self.square, *(strip.shape for strip in self.strips)])
        slips = slips_between([quay.shape for quay in plan.harbour.quays], laid, self.built) if plan.harbour else []
        self.nooks = self._nooks([*slips, *self._corners(shapely.union_all([laid, quays, *slips]))], measures)
        self.paved = shapely.union_all([laid, *(polygon(from_xz(nook[:, ::2])) for nook in self.nooks)])
        self.shape = shapely.union_all([self.paved, *(_band(street, setback) for street in streets)])

    def _corners(self, laid: shapely.Geometry) -> list[shapely.Polygon]:
        """The gaps beside the paving that are too small to be anything else."""
        closed = laid.union(self.built).buffer(NOOK, quad_segs=2).buffer(-NOOK, quad_segs=2)
        gaps = closed.intersection(laid.buffer(2 * NOOK, quad_segs=1)).difference(laid).difference(self.built)
        shapely.prepare(laid)
        return [gap for gap in polygons_in(gaps, 0.15) if shapely.dwithin(laid, gap, 0.01)]

    def _nooks(self, gaps: list[shapely.Polygon], measures: Measures) -> list[np.ndarray]:
        """Rings of (x, y, z) round those of the gaps that can be paved over."""
        smear, footing = measures.smear, measures.footing
        nooks = []
        for gap in gaps:
            if not gap.interiors:
                ring = ring_of(gap.buffer(0.05, join_style="bevel").simplify(0.03))
                y = self.network.y[self.network.nearest(ring)[1]]
                beside = (house.seat for house in self.houses if shapely.dwithin(house.seat.shape, gap, 2 * smear))
                undermines = any(seat.floor - y.min() > footing - 0.4 for seat in beside)
                if np.ptp(y) < 0.25 * np.ptp(xz(ring), axis=0).max() and not undermines:
                    nooks.append(lift(ring, y - 2.5 * UNDER))
        return nooks

    def earthworks(self, place: str, smear: float) -> Earthworks:
        """Beds as wide as any road that may come to run on the streets, and the square."""
        beds = []
        for strip in self.strips:
            line, street = lift(strip.line, strip.y - BEDDING), strip.street
            beds.append(Bed(f"{place}_paving", line, street.width + 2 * self.setback, cut_only=True))
            if street.limits.carries == "cars":
                beds.append(Bed(f"{place}_street", line, street.width))
        level = self.network.level - BEDDING
        pads = [Pad(f"{place}_square", xz(self.network.square), level, walled=True, cut_only=True)]
        pads += [
            Pad(f"{place}_square", xz(ring_of(inner)), level, walled=True)
            for inner in polygons_in(self.square.buffer(-smear))
        ]
        pads += [
            Pad(f"{place}_paving", nook[:, ::2], nook[:, 1].min() - BEDDING, walled=True, cut_only=True)
            for nook in self.nooks
        ]
        return Earthworks(tuple(beds), tuple(pads))

    def draw(self, sheet: Sheet, surface: Callable[[np.ndarray], np.ndarray], open_to: shapely.Geometry) -> None:
        """`surface` gives the height of what lies beside the paving, and no parapet closes it from `open_to`."""
        network = self.network
        for index, strip in enumerate(self.strips):
            # Where strips overlap at a junction, one must be uppermost.
            left, right = lift(strip.edges, strip.y - UNDER - 0.004 * (1 + index % 5))
            sheet.flagstones(left, right, round(strip.street.width + 2 * self.setback))
            rim = np.r_[left, right[::-1]]
            sheet.band(rim - [0, 4, 0], rim, STONE, solid=True)
        for nook in self.nooks:
            sheet.draped(nook, FLAGS)
            sheet.band(nook - [0, 4, 0], nook, STONE, solid=True)
        level = network.level - UNDER
        rim = round_the_rim(network.square, 4)
        rim = np.r_[rim, rim[:1]]
        sheet.flagstones(lift(rim, level), lift(np.full(len(rim), network.centre), level), 9, FLAGS.toned(1.06))
        sheet.walls(network.square, level - 9, level, STONE, solid=True)

        ways = shapely.union_all([house.seat.path(3.0) for house in self.houses])
        self._parapets(sheet, shapely.union_all([self.built.buffer(0.5, quad_segs=1), ways, open_to]), surface)
        self._furnish(sheet, ways)

    def _parapets(self, sheet: Sheet, clear: shapely.Geometry, surface: Callable[[np.ndarray], np.ndarray]) -> None:
        network = self.network
        streets = [_band(street, 0.6) for street in network.streets]
        rim = self.paved.buffer(-0.15, quad_segs=1).boundary.difference(shapely.union_all([clear, *streets]))
        lines = shapely.get_parts(rim.simplify(0.08).segmentize(2.5))
        pieces = [
            pair for line in lines if line.length > 1.2 for pair in pairwise(from_xz(shapely.get_coordinates(line)))
        ]
        if not pieces:
            return
        ends = np.array(pieces).T
        (a, b), middle, aside = ends, ends.mean(axis=0), 1.6j * unit(ends[1] - ends[0])
        outside = middle + np.where(shapely.contains_xy(self.paved, *xz(middle + aside).T), -aside, aside)
        on_square = shapely.dwithin(self.square, shapely.points(xz(ends)), 0.2)
        first, last = np.where(on_square, network.level, network.y[network.nearest(ends)[1]])
        below = np.minimum(surface(outside), np.where(on_square[0], network.land.height(outside), np.inf))
        for i in np.flatnonzero(first - below > DROP):
            sheet.beam(
                a[i], b[i], 0.34, first[i] - 0.5, first[i] + PARAPET, STONE.toned(1.08), last[i] - first[i], solid=True
            )

    def _furnish(self, sheet: Sheet, ways: shapely.Geometry) -> None:
        """Lamps along the streets, and whatever the square has room for, off every street and every way to a door."""
        network, luck = self.network, Random(self.plan.grid.seed)
        turning = shapely.points(xz(network.centre)).buffer(5.5)
        taken = shapely.union_all(
            [ways, turning, self.built.buffer(0.2, quad_segs=1), *(_band(street, 0.6) for street in network.streets)]
        )
        free = self.square.difference(taken)
        for thing in ("fountain", "tree", "stall", "stall", "tree", "stall"):
            at, radius = roomiest(free)
            if radius < 1.25:
                break
            if thing == "fountain":
                props.fountain(sheet, at, network.level)
            elif thing == "tree":
                props.tree(sheet, at, network.level, 2.0, luck)
            else:
                props.stall(sheet, at, network.level - UNDER, complex(1j * unit(at - network.centre)), luck)
            free = free.difference(shapely.points(xz(at)).buffer(2.2))
        shapely.prepare(taken)
        for strip in self.strips:
            for turn, index in enumerate(range(LAMPS_APART // 2, len(strip.line), LAMPS_APART)):
                aside = unit(strip.edges[turn % 2, index] - strip.line[index])
                at = strip.line[index] + aside * (strip.street.width / 2 + self.setback - 0.45)
                if not shapely.contains_xy(taken, at.real, at.imag):
                    props.lamp(sheet, at, strip.y[index])
        # Posts at each gate, so that a street by which no road arrives still leads somewhere: out to the fields.
        for way in self.plan.exits:
            street = network.streets[way.street]
            for side in (1j, -1j):
                at = street.points[-3] + side * street.tangents[-3] * (street.width / 2 + 1.0)
                if not shapely.contains_xy(taken, at.real, at.imag):
                    props.gatepost(sheet, at, street.y[-3], street.tangents[-3])


def slips_between(
    quays: list[shapely.Geometry], laid: shapely.Geometry, built: shapely.Geometry
) -> list[shapely.Polygon]:
    """What the paving that is `laid` leaves between one quay and the next, which would be a pit in the waterfront."""
    if len(quays) < 2:
        return []
    whole = shapely.union_all(quays)
    front = whole.union(laid.intersection(whole.buffer(2 * SLIP, quad_segs=2)))
    gaps = front.buffer(SLIP, quad_segs=4).buffer(-SLIP, quad_segs=4).difference(front).buffer(-0.2).buffer(0.2)
    return [gap for gap in polygons_in(gaps.difference(built), 1.0) if shapely.dwithin([whole, laid], gap, 0.1).all()]


def _band(street: Street, beyond: float) -> shapely.Polygon:
    return shapely.linestrings(xz(street.points)).simplify(0.03).buffer(street.width / 2 + beyond, quad_segs=3)
