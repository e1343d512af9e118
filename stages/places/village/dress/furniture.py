"""What stands in a ground floor. It keeps to the rectangle inside, and off the way from the door to the middle."""

from random import Random

from pipeline.stages.places.village.dress import props
from pipeline.stages.places.village.dress.facade import WHITE
from pipeline.stages.places.village.dress.sheet import IRON, LIGHT, PLANKS, TIMBER, Paint, Sheet
from pipeline.stages.places.village.house import House, Measures
from pipeline.stages.places.village.settings import HOUSE

GANGWAY = 0.6  # m that are left beside a body on its way in
DEEP = 0.8  # m; the most that a piece stands out from a wall


def furnish(sheet: Sheet, house: House, cloth: Paint, ceiling: float, measures: Measures, is_store: bool) -> None:
    seat, luck = house.seat, Random(house.seed + 1)
    (across, deep), out, y = seat.room, seat.facing, seat.floor
    aside, clear = 1j * out, measures.body + GANGWAY + DEEP
    if not is_store:
        rug = aside * min(0.3 * across, 1.3)
        sheet.beam(seat.at - rug, seat.at + rug, min(0.45 * deep, 1.8), y, y + 0.02, cloth)
        sheet.post(seat.at, out, 0.03, ceiling - 0.25, ceiling, IRON)
        sheet.post(seat.at, out, 0.2, ceiling - 0.45, ceiling - 0.25, LIGHT)

    # The middle of a piece, and the way that it looks: against the back, and the side further from the door.
    door = (seat.door - seat.at) / aside
    side = -1 if door.real > 0 else 1
    spots = [(seat.at - out * (deep - DEEP) / 2, out)] * (deep / 2 >= clear)
    spots += [(seat.at + side * aside * (across - DEEP) / 2, -side * aside)] * (across / 2 >= clear)
    pieces = luck.sample((_table, _dresser, _bed) if house.form == HOUSE else (_table, _dresser), 2)
    for (at, facing), piece in zip(spots, pieces, strict=False):
        if is_store:
            props.cargo(sheet, at - 0.4j * facing, y, 1j * facing, luck)
        else:
            piece(sheet, at, y, facing, cloth)


def _table(sheet: Sheet, at: complex, y: float, facing: complex, cloth: Paint) -> None:
    along = 1j * facing
    sheet.beam(at - 0.6 * along, at + 0.6 * along, DEEP, y + 0.7, y + 0.77, PLANKS.toned(1.15), solid=True)
    sheet.beam(at - 0.4 * along, at + 0.4 * along, 0.12, y, y + 0.7, TIMBER)
    for end in (-0.9, 0.9):
        sheet.post(at + end * along, along, 0.36, y, y + 0.45, cloth, solid=True)


def _dresser(sheet: Sheet, at: complex, y: float, facing: complex, cloth: Paint) -> None:
    half, back = 0.75j * facing, at - 0.25 * facing
    sheet.beam(at - 0.1 * facing - half, at - 0.1 * facing + half, 0.6, y, y + 0.85, cloth, solid=True)
    sheet.beam(back - half, back + half, 0.28, y + 0.85, y + 1.9, TIMBER.toned(1.3))
    for shelf in (1.0, 1.42):
        sheet.panel(back + 0.15 * facing, facing, 1.3, y + shelf, y + shelf + 0.34, TIMBER.toned(0.7))


def _bed(sheet: Sheet, at: complex, y: float, facing: complex, cloth: Paint) -> None:
    along = 1j * facing
    sheet.beam(at - 0.95 * along, at + 0.95 * along, DEEP, y, y + 0.35, TIMBER.toned(1.3), solid=True)
    sheet.beam(at - 0.9 * along, at + 0.45 * along, DEEP - 0.06, y + 0.35, y + 0.5, cloth)
    sheet.beam(at + 0.5 * along, at + 0.88 * along, DEEP - 0.2, y + 0.35, y + 0.53, WHITE)
