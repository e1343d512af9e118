"""What is fixed to a building's walls: windows, shutters, timbers, the door's frame, an awning and a sign."""

from dataclasses import dataclass
from itertools import pairwise
from random import Random

import numpy as np

from pipeline.stages.places.village.dress.sheet import GLASS, IRON, LIGHT, STONE, TIMBER, Paint, Sheet
from pipeline.stages.places.village.house import House, Measures
from pipeline.stages.places.village.plane import dot, lift

BAY = 2.35  # m of wall to a window
WINDOW = (0.78, 1.15)  # m wide and high
SIGN_HEIGHT = 0.5  # m
WHITE = Paint.of("joinery", "#f2eee2")
BLOOMS = [Paint.of("greenery", colour) for colour in ("#c8384a", "#e07aa0", "#e3b23c")]
LEAVES = Paint.of("greenery", "#4c7a3a")


@dataclass(frozen=True)
class Style:
    wall: Paint
    tiles: Paint
    shutter: Paint
    trim: Paint
    timbered: bool
    shuttered: bool
    flowers: bool


@dataclass(frozen=True)
class Wall:
    """One side of a block, which a neighbour hides up to `hidden`. `ground` is the height at even steps along it."""

    start: complex
    end: complex
    hidden: float
    ground: list[float]

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def along(self) -> complex:
        return (self.end - self.start) / self.length

    @property
    def facing(self) -> complex:
        return -1j * self.along

    def covered_to(self, run: float) -> float:
        """The height under which a window there would be out of sight or in the ground."""
        step = min(int(run / self.length * (len(self.ground) - 1)), len(self.ground) - 2)
        return max(self.hidden, *self.ground[step : step + 2])

    def at(self, run: float, out: float) -> complex:
        return self.start + self.along * (run - 1j * out)


def dress_wall(
    sheet: Sheet, wall: Wall, floors: list[float], house: House, style: Style, measures: Measures, luck: Random
) -> None:
    """`floors` are the heights of each floor, and last of the eaves."""
    from_door = (house.seat.door - wall.start) / wall.along
    door = from_door.real if abs(from_door.imag) < 0.05 else np.inf
    bays = int((wall.length - 0.3) / BAY + 0.25)
    seen = bool(dot(wall.facing, house.seat.facing) > 0.7)
    for storey, (floor, ceiling) in enumerate(pairwise(floors)):
        if max(wall.hidden, min(wall.ground)) > ceiling - 0.3:
            continue
        if style.timbered and (storey or len(floors) == 2):
            _frame(sheet, wall, floor, ceiling, bays, door if not storey else np.inf)
        for bay in range(bays):
            run = wall.length * (bay + 0.5) / bays
            if wall.covered_to(run) >= floor + 0.8:
                continue
            if (storey or abs(run - door) > measures.door[0] / 2 + 1.0) and (seen or luck.random() < 0.75):
                window(sheet, wall, run, floor + 0.98, style, luck, box=seen and style.flowers)
                if not storey:
                    _daylight(sheet, wall, run, floor + 0.98, measures.wall, style)


def window(sheet: Sheet, wall: Wall, run: float, sill: float, style: Style, luck: Random, box: bool = False) -> None:
    (width, height), facing = WINDOW, wall.facing
    sheet.panel(wall.at(run, 0.03), facing, width + 0.2, sill - 0.1, sill + height + 0.1, style.trim)
    sheet.panel(wall.at(run, 0.045), facing, width, sill, sill + height, GLASS)
    sheet.panel(wall.at(run, 0.06), facing, 0.05, sill, sill + height, style.trim)
    sheet.panel(wall.at(run, 0.06), facing, width, sill + 0.68, sill + 0.73, style.trim)
    if style.shuttered:
        shut = luck.random() < 0.12
        for side in (-1, 1):
            sheet.panel(
                wall.at(run + side * (0.2 if shut else 0.66), 0.075),
                facing,
                0.38,
                sill - 0.03,
                sill + height + 0.03,
                style.shutter,
            )
    if box:
        ends = wall.at(run - 0.46, 0.11), wall.at(run + 0.46, 0.11)
        sheet.beam(*ends, 0.2, sill - 0.2, sill - 0.02, LEAVES)
        sheet.beam(*ends, 0.14, sill - 0.02, sill + 0.09, luck.choice(BLOOMS))


def _daylight(sheet: Sheet, wall: Wall, run: float, sill: float, thickness: float, style: Style) -> None:
    """A window as it is seen from inside."""
    (width, height), inward = WINDOW, -wall.facing
    sheet.panel(wall.at(run, -thickness - 0.02), inward, width + 0.2, sill - 0.1, sill + height + 0.1, style.shutter)
    for side in (-1, 1):
        sheet.panel(wall.at(run + side * 0.21, -thickness - 0.04), inward, 0.36, sill, sill + height, LIGHT)


def _frame(sheet: Sheet, wall: Wall, floor: float, ceiling: float, bays: int, door: float) -> None:
    """Half-timbering, which keeps clear of a door that is `door` along the wall."""
    facing, middle = wall.facing, wall.at(wall.length / 2, 0.025)
    sheet.panel(middle, facing, wall.length, ceiling - 0.2, ceiling, TIMBER)
    if np.isinf(door):
        sheet.panel(middle, facing, wall.length, floor, floor + 0.2, TIMBER)
        sheet.panel(middle, facing, wall.length, floor + 0.74, floor + 0.88, TIMBER)
    for run in np.linspace(0.09, wall.length - 0.09, max(bays, 1) + 1).tolist():
        if abs(run - door) > 1.6:
            sheet.panel(wall.at(run, 0.025), facing, 0.18, floor, ceiling, TIMBER)
            for side in (-1, 1):
                if 0.7 < run + 0.8 * side < wall.length - 0.7 and np.isinf(door):
                    sheet.panel(wall.at(run, 0.025), facing, 0.17, floor + 0.1, floor + 0.8, TIMBER, lean=0.7 * side)


def dress_door(sheet: Sheet, house: House, style: Style, measures: Measures, awning: bool, lantern: bool) -> None:
    seat, (width, height) = house.seat, measures.door
    along, top = 1j * seat.facing, seat.floor + height
    frame = TIMBER if style.timbered else STONE.toned(1.18)
    for side in (-1, 1):
        jamb = seat.door + along * side * (width / 2 + 0.09)
        sheet.post(jamb, along, 0.2, seat.floor - 0.8, top, frame)
        # Each leaf stands open against the wall inside.
        hinge = seat.door + along * side * width / 2 - seat.facing * (measures.wall + 0.04)
        sheet.beam(hinge, hinge + along * side * 0.3, 0.06, seat.floor, top, style.shutter)
    sheet.beam(
        seat.door - along * (width / 2 + 0.26),
        seat.door + along * (width / 2 + 0.26),
        0.22,
        top - 0.01,
        top + 0.2,
        frame,
    )
    if house.sign:
        at, (across, high) = sign_of(house, measures)
        face = complex(at[0], at[2]) - 0.07 * seat.facing
        sheet.beam(
            face - along * across / 2, face + along * across / 2, 0.1, at[1] - high / 2, at[1] + high / 2, TIMBER
        )
    elif awning:
        edges = seat.door + along * np.linspace(-1.25, 1.25, 8)
        lower, upper = lift(edges + seat.facing, top + 0.2), lift(edges, top + 0.62)
        stripes = np.stack([lower[:-1], upper[:-1], upper[1:], lower[1:]], axis=1)
        for first, paint in enumerate((style.shutter, WHITE)):
            sheet.add(np.r_[stripes[first::2], stripes[first::2, ::-1] - [0, 0.02, 0]], paint)
    if lantern:
        lamp = seat.door + along * (width / 2 + 0.36) + 0.17 * seat.facing
        sheet.post(lamp, along, 0.17, top - 0.3, top - 0.04, LIGHT)
        sheet.post(lamp - 0.04 * seat.facing, along, 0.27, top - 0.04, top + 0.02, IRON)


def sign_of(house: House, measures: Measures) -> tuple[tuple[float, float, float], tuple[float, float]]:
    """The middle of a sign's face, over the door and clear of low eaves, and its size."""
    seat = house.seat
    at = seat.door + seat.facing * (0.16 if house.blocks[0].storeys > 1 else 0.56)
    return (at.real, seat.floor + measures.door[1] + 0.22 + SIGN_HEIGHT / 2, at.imag), (
        measures.door[0] + 0.9,
        SIGN_HEIGHT,
    )
