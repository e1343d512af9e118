"""Chooses the plots that are built on, and what stands on each: landmarks first, then houses from the middle out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import shapely

from pipeline.stages.places.village.growth import Extent
from pipeline.stages.places.village.house import Block, House, Measures, Seat
from pipeline.stages.places.village.plane import area, clip, dot, following, normals, polygon, unit, xz
from pipeline.stages.places.village.plots import Plots, without_short_sides
from pipeline.stages.places.village.seating import seat
from pipeline.stages.places.village.settings import HOUSE, Form

CORE = 0.58  # the share of a village's buildings that stand wall to wall
OVERLAP = 0.05  # m² that rounding may leave between neighbours
WIDE_SEARCH = 14  # plots
STEEPLE = 5.4  # m each way
COTTAGE = (7.6, 6.0)  # m across and deep, at most
DEPTHS = (8.5, 5.6, 4.2)  # m; a house on a slope is as deep as its footing and the hillside allow
WING = 4.2  # m deep, at most


class Allotment:
    def __init__(self, place: str, plots: Plots, extent: Extent, forms: Mapping[str, Form], measures: Measures) -> None:
        self.place, self.plots, self.extent, self.forms, self.measures = place, plots, extent, forms, measures
        self.grid, self.network = plots.grid, plots.network
        self.remoteness = extent.remoteness(self.grid.middles)
        self.inside = np.isfinite(extent.remoteness(self.grid.points))[self.grid.quads].all(axis=1)
        self.candidates = np.flatnonzero(plots.fronting & self.inside)
        self.chance = {use: self.grid.chance(use) for use in ("order", "storeys", "ridge", "wing", "seed")}
        self.houses: list[House] = []
        self.taken: dict[int, int] = {}
        self._lots: dict[int, tuple[np.ndarray, Seat] | None] = {}

    def fill(self, total: int, counts: Mapping[str, int]) -> list[House]:
        """As many as fit, up to `total`. A form that finds no plot leaves its count to houses."""
        far = self.remoteness[self.candidates]
        rim = np.sort(far)[min(int(total * 1.3), len(far) - 1)] if len(far) else 1.0
        # Toward the rim, chance passes over more and more plots.
        order = far * (1 + (self.chance["order"][self.candidates] < 0.45) * np.clip(3 * far / rim - 1.9, 0, 0.9))
        outward = self.candidates[np.argsort(order, kind="stable")].tolist()
        outlying = sum(count for name, count in counts.items() if self.forms[name].near == "edge")

        for name, count in counts.items():
            if self.forms[name].near != "edge":
                self._place(name, self._liking(self.forms[name], order, total), len(self.houses) + count)
        self._place(HOUSE, outward, round(total * CORE))
        self._place(HOUSE, outward, total - outlying, detached=True)
        for name, count in counts.items():
            if self.forms[name].near == "edge":
                self._place(name, outward, len(self.houses) + count, detached=True)
        self._place(HOUSE, outward, total)
        self._add_wings()
        return with_party_walls(self.houses, self.measures.storey)

    def _liking(self, form: Form, order: np.ndarray, total: int) -> list[int]:
        middles, noise = self.grid.middles[self.candidates], self.chance["seed"][self.candidates]
        if form.near == "any":
            rank = noise + (np.argsort(np.argsort(order)) > 1.5 * total)
        elif form.near == "quay" and self.extent.landing is not None:
            rank = abs(middles - self.extent.landing) + 14 * noise
        else:
            # A landmark takes the high side of the square.
            rise = np.nan_to_num(self.network.land.height(middles) - self.network.level)
            rank = abs(middles - self.extent.centre) - np.clip(rise, -3, 3) + 3 * noise
        return self.candidates[np.argsort(rank, kind="stable")].tolist()

    def _place(self, name: str, faces: list[int], until: int, detached: bool = False) -> None:
        """Build on these faces in turn, `until` the village has that many buildings."""
        # A wide form looks a little way for two plots, and then makes do with one.
        for wide, tried in ((True, faces[: WIDE_SEARCH * (self.forms[name].faces - 1)]), (False, faces)):
            for face in tried:
                if len(self.houses) >= until:
                    return
                if face not in self.taken and (lot := self._lot(face)):
                    for own, rings in self._shapes(name, face, *lot, wide=wide, detached=detached):
                        if self._build(name, own, rings, detached, lot[1] if rings[-1] is lot[0] else None):
                            break

    def _shapes(
        self, name: str, face: int, ring: np.ndarray, plain: Seat, *, wide: bool, detached: bool
    ) -> Iterator[tuple[list[int], list[np.ndarray]]]:
        """The faces and the rings that a building on a lot might take, the best first."""
        if wide:
            for other, beside in self._beside(face, plain):
                yield [face, other], [ring, self.plots.shallower(beside, np.ptp(dot(ring, plain.facing)))]
        elif self.forms[name].steeple:
            yield [face], [_boxed(ring, plain, STEEPLE, STEEPLE)]
        else:
            if detached:
                yield [face], [_boxed(_inset(ring, plain), plain, *COTTAGE)]
            if not detached or name != HOUSE:
                yield [face], [ring]

    def _lot(self, face: int) -> tuple[np.ndarray, Seat] | None:
        """As much of a plot as a plain house can take, and its seat."""
        if face not in self._lots:
            plot = self.plots.of(face)
            rings = (self.plots.shallower(plot, depth) for depth in DEPTHS if plot is not None)
            seats = ((ring, seat([ring], self.network, self.measures)) for ring in rings if area(ring) >= 17)
            self._lots[face] = next(((ring, seated) for ring, seated in seats if seated), None)
        return self._lots[face]

    def _beside(self, face: int, front: Seat) -> list[tuple[int, np.ndarray]]:
        """Free plots next to a face, those along its front first."""
        free = [other for other in self.grid.neighbours[face].tolist() if other >= 0 and other not in self.taken]
        free.sort(key=lambda other: abs(dot(unit(self.grid.middles[other] - self.grid.middles[face]), front.facing)))
        return [
            (other, ring)
            for other in free
            if self.inside[other] and (ring := self.plots.of(other)) is not None and area(ring) > 17
        ]

    def _build(self, name: str, faces: list[int], rings: list[np.ndarray], detached: bool, seated: Seat | None) -> bool:
        form, face = self.forms[name], faces[0]
        if min(map(len, rings)) < 3 or (seated := seated or seat(rings, self.network, self.measures)) is None:
            return False
        luck, (fewest, most) = self.chance["storeys"][face], form.storeys
        storeys = (
            1 + (luck > 0.6)
            if detached
            else 2 + (luck > 0.62 + self.remoteness[face] / self.extent.radius / 3) - (luck < 0.1)
        )
        buried = int(np.ceil((seated.highest - seated.floor + 0.9) / self.measures.storey))
        if buried > most or clash(seated, self.houses, self.measures):
            return False
        storeys = int(np.clip(max(storeys, buried), fewest, most))
        across, deep = (np.ptp(dot(rings[0], way)) for way in (1j * seated.facing, seated.facing))
        gabled = deep / across * (1.45 if self.chance["ridge"][face] > 0.7 else 0.8) > 1
        along = unit(rings[1].mean() - rings[0].mean()) if len(rings) > 1 else seated.facing * (1 if gabled else 1j)
        blocks = tuple(Block(ring, storeys, complex(along)) for ring in rings)
        self.taken |= dict.fromkeys(faces, len(self.houses))
        seed = int(self.chance["seed"][face] * 2**32)
        self.houses.append(House(f"{self.place}_{self.grid.name(face)}", name, blocks, seated, seed))
        return True

    def _add_wings(self) -> None:
        """Lower wings, on faces that nothing else took."""
        for face, index in list(self.taken.items()):
            house, (main, *more) = self.houses[index], self.houses[index].blocks
            if more or self.forms[house.form].steeple or self.chance["wing"][face] > 0.3 + 0.5 * (area(main.ring) < 30):
                continue
            for other, ring in self._beside(face, house.seat)[::-1]:
                side = int(dot(normals(main.ring), ring.mean() - main.ring.mean()).argmax())
                way, ends = normals(main.ring)[side], np.array([main.ring[side], following(main.ring)[side]])
                wing = clip(ring, way, ends[0] + way * WING)
                for end, sense in zip(ends, (-1j * way, 1j * way), strict=True):
                    wing = clip(wing, sense, end - 0.5 * sense)
                if len(wing) < 3 or area(wing) < 11:
                    continue
                wing = without_short_sides(wing)
                seated = seat([main.ring, wing], self.network, self.measures, house.seat.facing)
                storeys = max(main.storeys - 1, 1)
                if not seated or seated.highest - seated.floor > storeys * self.measures.storey - 1.2:
                    continue
                if not clash(seated, [rest for rest in self.houses if rest is not house], self.measures):
                    self.houses[index] = replace(house, blocks=(main, Block(wing, storeys, complex(way))), seat=seated)
                    self.taken[other] = index
                    break


def with_party_walls(houses: list[House], storey: float) -> list[House]:
    blocks = [(house, block) for house in houses for block in house.blocks]
    tree = shapely.STRtree([polygon(block.ring) for _, block in blocks])
    tops = np.array([house.seat.floor + block.storeys * storey for house, block in blocks])

    def hidden(block: Block) -> Block:
        side, other = tree.query(
            shapely.points(xz((block.ring + following(block.ring)) / 2 + 0.3 * normals(block.ring))), "within"
        )
        blind = np.full(len(block.ring), -np.inf)
        np.maximum.at(blind, side, tops[other])
        return replace(block, blind=tuple(blind.tolist()))

    return [replace(house, blocks=tuple(map(hidden, house.blocks))) for house in houses]


def clash(seated: Seat, others: list[House], measures: Measures) -> House | None:
    """A building that a seat overlaps, whose way in it shares, or whose footing it would lay bare."""
    for house in others:
        other = house.seat
        if abs(other.at - seated.at) > 32 or not shapely.dwithin(other.shape, seated.shape, measures.reach):
            continue
        if seated.shape.intersection(other.shape).area > OVERLAP:
            return house
        if any(a.path(2 * measures.body + 0.3).intersects(b.shape) for a, b in ((seated, other), (other, seated))):
            return house
        if abs(other.floor - seated.floor) > measures.footing - 0.3 and shapely.dwithin(
            other.shape, seated.shape, 2 * measures.smear
        ):
            return house
    return None


def _inset(ring: np.ndarray, front: Seat) -> np.ndarray:
    """Drawn in from its neighbours."""
    facing = normals(ring)
    inner = ring - facing * np.where(dot(facing, front.facing) > 0.7, 0, 0.7)
    for outward, corner in zip(facing, inner, strict=True):
        ring = clip(ring, outward, corner)
    return ring


def _boxed(ring: np.ndarray, front: Seat, across: float, deep: float) -> np.ndarray:
    """Cut down to a box on its front."""
    ring = clip(ring, -front.facing, front.door - deep * front.facing)
    for way in (1j * front.facing, -1j * front.facing):
        ring = clip(ring, way, front.at + way * across / 2)
    return without_short_sides(ring)
