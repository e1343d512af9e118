"""The paving from front to front along built-up streets and across the square, with its parapets and furniture."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

import numpy as np
import shapely

from pipeline.stages.model.earthwork import Bed, Earthworks, Pad
from pipeline.stages.places.village.dress import props
from pipeline.stages.places.village.dress.sheet import COBBLES, STONE, Sheet
from pipeline.stages.places.village.house import House
from pipeline.stages.places.village.network import Street
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import from_xz, lift, polygon, polygons_in, ring_of, unit, xz

UNDER = 0.02  # m that paving lies under a street's own surface
BEDDING = 0.07  # m that the ground lies under a street's surface
PARAPET = 0.85  # m
DROP = 1.2  # m, from which an edge has a parapet
LAMPS_APART = 24  # m


class Paving:
    def __init__(self, plan: Plan, setback: float) -> None:
        self.plan, self.network, self.setback = plan, plan.network, setback
        self.square = polygon(plan.network.square)
        homes = shapely.union_all([self.square, *(house.seat.shape for house in plan.houses)])
        shapely.prepare(homes)
        self.stretches: list[tuple[Street, int]] = []
        for street in plan.network.streets:
            near = shapely.dwithin(homes, shapely.points(xz(street.points)), street.width / 2 + 4.5) | street.quay
            self.stretches.append(
                (street, len(near) if street.joins else max(np.flatnonzero(near).max(initial=0) + 1, 4))
            )
        self.shape = shapely.union_all(
            [self.square, *(self._band(street, len(street.points), setback) for street, _ in self.stretches)]
        )

    @staticmethod
    def _band(street: Street, count: int, beyond: float) -> shapely.Polygon:
        return (
            shapely.linestrings(xz(street.points[:count]))
            .simplify(0.03)
            .buffer(street.width / 2 + beyond, cap_style="flat")
        )

    def earthworks(self, place: str, smear: float) -> Earthworks:
        """Beds as wide as any road that may come to run on the streets, and the square."""
        beds = []
        for street, count in self.stretches:
            line = lift(street.points, street.y - BEDDING)
            beds.append(Bed(f"{place}_paving", line[:count], street.width + 2 * self.setback, cut_only=True))
            if street.limits.carries == "cars":
                beds.append(Bed(f"{place}_street", line[:count], street.width))
        level = self.network.level - BEDDING
        pads = [Pad(f"{place}_square", xz(self.network.square), level, walled=True, cut_only=True)]
        pads += [
            Pad(f"{place}_square", xz(ring_of(inner)), level, walled=True)
            for inner in polygons_in(self.square.buffer(-smear))
        ]
        return Earthworks(tuple(beds), tuple(pads))

    def draw(
        self,
        sheet: Sheet,
        houses: Sequence[House],
        surface: Callable[[np.ndarray], np.ndarray],
        open_to: shapely.Geometry,
    ) -> None:
        """`surface` gives the height of what lies beside the paving, and no parapet closes it from `open_to`."""
        for street, count in self.stretches:
            # A little wider than the setback, to end inside the walls.
            across = 1j * street.tangents[:count] * (street.width / 2 + self.setback + 0.1)
            left, right = (lift(street.points[:count] + side * across, street.y[:count] - UNDER) for side in (-1, 1))
            sheet.add(np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1), COBBLES, solid=True)
            rim = np.r_[left, right[::-1]]
            sheet.band(rim - [0, 4, 0], rim, STONE, solid=True)
        level = self.network.level - UNDER
        sheet.cap(self.square, level, COBBLES, solid=True)
        sheet.walls(self.network.square, level - 9, level, STONE, solid=True)

        ways = shapely.union_all([house.seat.path(3.0) for house in houses])
        built = shapely.union_all([house.seat.shape for house in houses])
        self._parapets(sheet, shapely.union_all([built.buffer(0.5, quad_segs=1), ways, open_to]), surface)
        self._furnish(sheet, ways)

    def _parapets(self, sheet: Sheet, clear: shapely.Geometry, surface: Callable[[np.ndarray], np.ndarray]) -> None:
        network = self.network
        paved = shapely.union_all(
            [self.square, *(self._band(street, count, self.setback) for street, count in self.stretches)]
        )
        ends = [
            shapely.points(xz(street.points[count - 1])).buffer(street.width / 2 + 1)
            for street, count in self.stretches
        ]
        unpaved = self.shape.difference(paved.buffer(0.05)).buffer(0.1)
        rim = paved.buffer(-0.1).boundary.difference(shapely.union_all([clear, *ends, unpaved]))
        shapely.prepare(paved)
        pieces = [
            pair
            for line in shapely.get_parts(rim.simplify(0.08).segmentize(2.5))
            for pair in pairwise(from_xz(shapely.get_coordinates(line)))
        ]
        if not pieces:
            return
        a, b = np.array(pieces).T
        middle, aside = (a + b) / 2, 1.6j * unit(b - a)
        outside = middle + np.where(shapely.contains_xy(paved, *xz(middle + aside).T), -aside, aside)
        first, last = (
            np.where(
                shapely.dwithin(self.square, shapely.points(xz(end)), 0.2),
                network.level,
                network.y[network.nearest(end)[1]],
            )
            for end in (a, b)
        )
        below = np.minimum(
            surface(outside),
            np.where(
                shapely.dwithin(self.square, shapely.points(xz(middle)), 0.2), network.land.height(outside), np.inf
            ),
        )
        for index in np.flatnonzero(first - below > DROP):
            sheet.beam(
                a[index],
                b[index],
                0.34,
                first[index] - 0.5,
                first[index] + PARAPET,
                STONE.toned(1.08),
                last[index] - first[index],
                solid=True,
            )

    def _furnish(self, sheet: Sheet, ways: shapely.Geometry) -> None:
        """Lamps along the streets, and whatever the square has room for, off every street and every way to a door."""
        network, luck = self.network, Random(self.plan.grid.seed)
        carriageways = shapely.union_all([self._band(street, len(street.points), 0.5) for street in network.streets])
        taken = shapely.union_all([ways, carriageways, shapely.points(xz(network.centre)).buffer(5.0)])
        free = self.square.difference(taken)
        for thing in ("fountain", "tree", "stall", "stall", "tree"):
            if free.is_empty:
                break
            at, rim = from_xz(shapely.get_coordinates(shapely.maximum_inscribed_circle(free, 0.1)))
            if abs(rim - at) < 1.25:
                break
            if thing == "fountain":
                props.fountain(sheet, at, network.level)
            elif thing == "tree":
                props.tree(sheet, at, network.level, 2.0, luck)
            else:
                props.stall(sheet, at, network.level - UNDER, complex(1j * unit(at - network.centre)), luck)
            free = free.difference(shapely.points(xz(at)).buffer(2.2))
        shapely.prepare(taken)
        for street, count in self.stretches:
            for turn, index in enumerate(range(LAMPS_APART // 2, count, LAMPS_APART)):
                at = street.points[index] + (-1) ** turn * 1j * street.tangents[index] * (
                    street.width / 2 + self.setback - 0.45
                )
                if not shapely.contains_xy(taken, at.real, at.imag):
                    props.lamp(sheet, at, street.y[index])
