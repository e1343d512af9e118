"""One building's shape, from its own record alone: a ground floor to walk into, the storeys over it, and a roof."""

from random import Random

import numpy as np
import shapely

from pipeline.stages.places.village.dress.facade import WHITE, Style, Wall, dress_door, dress_wall, window
from pipeline.stages.places.village.dress.furniture import furnish
from pipeline.stages.places.village.dress.paving import FORECOURT
from pipeline.stages.places.village.dress.roof import Roof, notched
from pipeline.stages.places.village.dress.sheet import FLAGS, GLASS, IRON, PLANKS, STONE, TIMBER, Paint, Sheet
from pipeline.stages.places.village.house import Block, House, Measures
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import following, lift, normals, polygons_in, ring_of, xz
from pipeline.stages.places.village.settings import HOUSE, Form, Palette, Setting

FOOTING = 4.5  # m under the lowest ground, since a neighbour or a street may dig that away
STEEPLE_STOREY = 1.75  # times as tall as another
GOLD = Paint.of("joinery", "#d8b04a")


def eave_of(house: House, block: Block, form: Form, measures: Measures) -> float:
    return notched(house.seat.floor + block.storeys * measures.storey * (STEEPLE_STOREY if form.steeple else 1) + 0.1)


def draw_building(
    sheet: Sheet, house: House, form: Form, setting: Setting, palette: Palette, measures: Measures, network: Network
) -> None:
    seat = house.seat
    # The boards go with the walls, so that a smaller model of a user's stands in a paved yard.
    sheet.cap(seat.shape, seat.floor, FLAGS, solid=True)
    sheet.walls(seat.footprint, min(seat.lowest, seat.floor) - FOOTING, seat.floor, STONE.toned(0.92), solid=True)
    _apron(sheet, house, measures)
    with sheet.owned_by(house.id):
        _above_floor(sheet, house, form, setting, palette, measures, network)


def _above_floor(
    sheet: Sheet, house: House, form: Form, setting: Setting, palette: Palette, measures: Measures, network: Network
) -> None:
    luck = Random(house.seed)
    style = _style(house, form, setting, palette, luck)
    seat = house.seat
    ceiling = seat.floor + measures.storey
    _ground_floor(sheet, house, style, ceiling, measures)
    if not form.steeple:
        furnish(sheet, house, style.shutter, ceiling, measures, is_store=form.near in ("edge", "quay"))
    dress_door(
        sheet,
        house,
        style,
        measures,
        awning=form.near == "square" and form.faces == 1 and not form.steeple,
        lantern=house.form != HOUSE or luck.random() < 0.3,
    )

    hipped = luck.random() < {"harbour": 0.3, "hill": 0.3, "plain": 0.12}[setting]
    for block in house.blocks:
        eave = eave_of(house, block, form, measures)
        sheet.walls(block.ring, ceiling, eave, style.wall, solid=True)
        pitch = form.pitch + {"harbour": -2, "hill": -8, "plain": 9}[setting] * (not form.steeple)
        roof = Roof.spire(block, eave, pitch) if form.steeple else Roof.over(block, eave, max(pitch, 10), hipped)
        roof.draw(sheet, style.tiles, style.wall, TIMBER if setting != "harbour" else style.trim, luck)

        floors = [seat.floor + storey * measures.storey for storey in range(block.storeys)] + [eave]
        ground = _ground_beside(block, network, measures)
        for side, (start, end) in enumerate(zip(block.ring.tolist(), following(block.ring).tolist(), strict=True)):
            fronts = abs(((seat.door - start) / (end - start)).imag) < 0.01
            wall = (
                Wall(start, end, -np.inf, [-np.inf] * 2)
                if fronts
                else Wall(start, end, block.blind[side], ground[side])
            )
            if form.steeple:
                _belfry(sheet, wall, seat.floor, eave, style)
                continue
            dress_wall(sheet, wall, floors, house, style, measures, luck)
            if (
                side in roof.gables
                and roof.ridge - eave > 2.3
                and wall.covered_to(wall.length / 2) < eave - 3
                and wall.length > 5.5
            ):
                window(sheet, wall, wall.length / 2, eave + 0.1, style, luck)
        if form.steeple:
            sheet.turned(
                block.ring.mean(),
                [(0.05, roof.ridge), (0.04, roof.ridge + 0.7), (0.22, roof.ridge + 0.9), (0, roof.ridge + 1.5)],
                GOLD,
                6,
            )
        elif block is house.blocks[0] and form.near not in ("edge", "quay"):
            _chimney(sheet, roof, style, luck)
        if form.faces > 1 and form.near == "square" and block is house.blocks[0]:
            _turret(sheet, roof, style)


def _ground_beside(block: Block, network: Network, measures: Measures) -> list[list[float]]:
    """How high it comes at even steps along each side: that of the paving, or of the hillside."""
    feet = block.ring[:, None] + (following(block.ring) - block.ring)[:, None] * np.linspace(0, 1, 5)
    outside = feet + 0.5 * normals(block.ring)[:, None]
    gap, nearest = network.nearest(outside)
    paved = gap < network.halves[nearest] + measures.setback + FORECOURT - 0.5
    paved |= shapely.contains_xy(network.plaza, outside.real, outside.imag)
    return list((np.where(paved, network.y[nearest], network.land.height(feet)) + 0.3).tolist())


def _style(house: House, form: Form, setting: Setting, palette: Palette, luck: Random) -> Style:
    wall, tiles, shutter = (
        Paint.of(material, colours[int(luck.random() * len(colours))]).toned(luck.uniform(0.94, 1.03))
        for material, colours in (("plaster", palette.walls), ("tiles", palette.roofs), ("joinery", palette.shutters))
    )
    if form.steeple:
        wall = max((Paint.of("plaster", colour) for colour in palette.walls), key=lambda paint: sum(paint.rgb)).toned(
            0.93
        )
    working = form.near in ("edge", "quay")
    timbered = setting == "plain" and not form.steeple and (luck.random() < 0.7 or working)
    trim = WHITE if setting != "hill" else STONE.toned(1.3)
    return Style(
        wall.toned(0.85) if working else wall,
        tiles,
        shutter,
        trim,
        timbered,
        luck.random() < (0.4 if timbered else 0.85),
        not working and luck.random() < 0.35,
    )


def _ground_floor(sheet: Sheet, house: House, style: Style, ceiling: float, measures: Measures) -> None:
    seat, (width, height) = house.seat, measures.door
    room = seat.shape.buffer(-measures.wall, join_style="mitre")
    through = shapely.linestrings(
        xz([seat.door + 0.05 * seat.facing, seat.door - (measures.wall + 0.05) * seat.facing])
    )
    doorway = through.buffer(width / 2, cap_style="flat")
    shell = seat.shape.difference(room)
    for piece in polygons_in(shell.difference(doorway)):
        sheet.walls(ring_of(piece), seat.floor, ceiling, style.wall, solid=True)
    for lintel in polygons_in(shell.intersection(doorway)):
        sheet.walls(ring_of(lintel), seat.floor + height, ceiling, style.wall, solid=True)
    sheet.cap(room, seat.floor + 0.008, PLANKS)
    sheet.cap(room, ceiling - 0.05, TIMBER.toned(1.5), solid=True, up=False)
    plinth = seat.shape.buffer(0.04, join_style="mitre").difference(seat.shape.buffer(-0.05, join_style="mitre"))
    for piece in polygons_in(plinth.difference(doorway)):
        sheet.walls(ring_of(piece), seat.floor - 0.2, seat.floor + 0.45, STONE)
        sheet.cap(piece, seat.floor + 0.45, STONE)


def _apron(sheet: Sheet, house: House, measures: Measures) -> None:
    """A ramp from the sill to the street, with a bank down each side."""
    seat, half = house.seat, measures.door[0] / 2
    along = 1j * seat.facing
    sill = seat.door + along * np.array([-half, half])
    foot = sill + seat.apron.foot - seat.door
    kerb = np.array(seat.apron.kerb) - 0.01
    top = lift(np.r_[sill, foot[::-1]], np.r_[seat.floor, seat.floor, kerb[::-1]])
    sheet.add(top, FLAGS, solid=True)
    sheet.band(top[::-1] - [0, 4, 0], top[::-1], STONE)
    spread = (seat.floor - kerb + 0.25) * 1.9  # gentle enough to walk up, for one who comes along the wall
    toes = lift(sill + along * spread * [-1, 1], kerb - 0.25)
    sheet.add(np.array([[top[0], top[3], toes[0], toes[0]], [top[2], top[1], toes[1], toes[1]]]), FLAGS, solid=True)


def _chimney(sheet: Sheet, roof: Roof, style: Style, luck: Random) -> None:
    along = complex(roof.block.along)
    at = (
        roof.ends[0]
        + (roof.ends[1] - roof.ends[0]) * luck.choice((0.16, 0.3, 0.7, 0.84))
        + 1j * along * luck.choice((-0.6, 0.0, 0.6))
    )
    top = roof.ridge + luck.uniform(0.7, 1.2)
    sheet.post(at, along, 0.66, roof.eave, top, luck.choice((style.wall.toned(0.9), STONE)))
    sheet.post(at, along, 0.82, top, top + 0.12, STONE.toned(0.8))
    sheet.post(at, along, 0.3, top, top + 0.45, style.tiles.toned(0.9))


def _turret(sheet: Sheet, roof: Roof, style: Style) -> None:
    at, base = roof.ends.mean(), roof.ridge
    sheet.turned(at, [(0.75, base - 0.9), (0.75, base + 0.7), (0, base + 0.7)], WHITE, 6)
    sheet.turned(at, [(0.55, base + 0.7), (0.55, base + 1.6)], GLASS, 6)
    sheet.turned(
        at, [(0, base + 1.6), (1.0, base + 1.6), (0.25, base + 2.5), (0, base + 3.7)], style.tiles.toned(0.75), 6
    )


def _belfry(sheet: Sheet, wall: Wall, floor: float, eave: float, style: Style) -> None:
    """One side of a steeple: quoins, string courses, slits, a clock and louvres."""
    middle, facing, dressed = wall.length / 2, wall.facing, STONE.toned(1.1)
    for y in (floor + (eave - floor) * 0.36, eave - 3.9, eave - 0.55):
        sheet.beam(wall.at(-0.1, 0), wall.at(wall.length + 0.1, 0), 0.24, y, y + 0.25, dressed)
    for course, y in enumerate(np.arange(floor + 0.45, eave - 0.5, 0.5).tolist()):
        width = min(0.35 + 0.25 * (course % 2), middle)
        for run in (width / 2, wall.length - width / 2):
            sheet.panel(wall.at(run, 0.03), facing, width, y, y + 0.5, dressed)
    if wall.length < 3:
        return
    sheet.panel(wall.at(middle, 0.04), facing, 0.3, eave - 8.6, eave - 7.4, GLASS)
    for run in (middle - 0.62, middle + 0.62):
        sheet.panel(wall.at(run, 0.04), facing, 0.8, eave - 3.3, eave - 1.5, IRON)
        _disc(sheet, wall, run, eave - 1.5, 0.4, 0.04, IRON)
    _disc(sheet, wall, middle, eave - 5.3, 0.95, 0.04, style.shutter)
    _disc(sheet, wall, middle, eave - 5.3, 0.8, 0.06, WHITE)
    sheet.panel(wall.at(middle, 0.08), facing, 0.08, eave - 5.3, eave - 4.62, IRON)
    sheet.panel(wall.at(middle, 0.08), facing, 0.16, eave - 5.3, eave - 5.05, IRON, lean=0.42)


def _disc(sheet: Sheet, wall: Wall, run: float, y: float, radius: float, out: float, paint: Paint) -> None:
    spokes = radius * np.exp(-2j * np.pi * np.arange(12) / 12)
    at = wall.at(run, out)
    sheet.band(lift(at + wall.along * spokes.real, y + spokes.imag)[::-1], lift(np.full(12, at), y), paint)
