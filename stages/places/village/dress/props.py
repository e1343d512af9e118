"""Small things that stand about a village."""

from random import Random

import numpy as np

from pipeline.stages.places.village.dress.facade import WHITE
from pipeline.stages.places.village.dress.sheet import IRON, LIGHT, PLANKS, STONE, TIMBER, Paint, Sheet
from pipeline.stages.places.village.plane import lift

CROWNS = [Paint.of("greenery", colour) for colour in ("#4f7d38", "#5f8c3c", "#447035", "#789448")]
CYPRESS = Paint.of("greenery", "#2f5533")
CROPS = [Paint.of("greenery", colour) for colour in ("#5c9440", "#86a83f", "#47803f", "#8a7cb8")]
SOIL = Paint.of("greenery", "#6b5138")
POOL = Paint.of("joinery", "#4f93ad")
HULLS = [Paint.of("joinery", colour) for colour in ("#b8402f", "#2f6690", "#f0ece0", "#3f7d5c", "#e0a83a")]


def tree(sheet: Sheet, at: complex, y: float, radius: float, luck: Random) -> None:
    trunk = 1.7 + 0.4 * radius
    sheet.post(at, 1, 0.14 + 0.08 * radius, y - 1.5, y + trunk + 0.5, TIMBER, solid=True)
    crown = luck.choice(CROWNS)
    for size, aside, up in ((1.0, 0.0, 0.75), (0.68, 0.6, 0.4), (0.6, -0.62, 0.55)):
        r, middle = radius * size, y + trunk + up * radius
        profile = [
            (r * wide, middle + r * high) for wide, high in ((0, -0.8), (0.75, -0.55), (1, 0), (0.7, 0.6), (0, 0.88))
        ]
        sheet.turned(
            at + aside * radius * np.exp(1j * (at.imag + up)),
            profile,
            crown,
            6,
            tones=[luck.uniform(0.9, 1.1) for _ in range(24)],
        )


def cypress(sheet: Sheet, at: complex, y: float, luck: Random) -> None:
    tall = luck.uniform(5.5, 8.5)
    sheet.post(at, 1, 0.25, y - 1.5, y + 1, TIMBER, solid=True)
    sheet.turned(
        at, [(0, y + 0.4), (0.65, y + 0.9), (0.85, y + 0.35 * tall), (0.55, y + 0.72 * tall), (0, y + tall)], CYPRESS, 6
    )


def bush(sheet: Sheet, at: complex, y: float, radius: float, luck: Random) -> None:
    sheet.turned(
        at,
        [
            (0.7 * radius, y - 0.5),
            (radius, y + 0.5 * radius),
            (0.6 * radius, y + 1.15 * radius),
            (0, y + 1.35 * radius),
        ],
        luck.choice(CROWNS),
        6,
    )


def crop_rows(sheet: Sheet, at: complex, y: float, radius: float, along: complex, luck: Random) -> None:
    half = min(radius * 0.68, 2.2)
    sheet.beam(at - along * half, at + along * half, 2 * half, y - 1, y + 0.1, SOIL)
    crop = luck.choice(CROPS)
    for row in np.arange(0.35 - half, half - 0.2, 0.62).tolist():
        middle = at + 1j * along * row
        sheet.beam(
            middle - along * (half - 0.2), middle + along * (half - 0.2), 0.3, y, y + luck.uniform(0.3, 0.42), crop
        )


def lamp(sheet: Sheet, at: complex, y: float) -> None:
    sheet.post(at, 1, 0.11, y - 0.5, y + 2.9, IRON, solid=True)
    sheet.post(at, 1, 0.26, y + 2.9, y + 3.26, LIGHT)
    sheet.turned(at, [(0, y + 3.26), (0.3, y + 3.26), (0, y + 3.52)], IRON, 4)


def gatepost(sheet: Sheet, at: complex, y: float, along: complex) -> None:
    sheet.post(at, along, 0.6, y - 3, y + 1.9, STONE, solid=True)
    sheet.post(at, along, 0.78, y + 1.9, y + 2.05, STONE.toned(1.15))
    sheet.post(at, along, 0.26, y + 2.05, y + 2.4, LIGHT)
    sheet.turned(at, [(0, y + 2.4), (0.3, y + 2.4), (0, y + 2.66)], IRON, 4)


def fountain(sheet: Sheet, at: complex, y: float) -> None:
    stone = STONE.toned(1.15)
    sheet.turned(at, [(1.25, y - 0.2), (1.25, y + 0.6), (1.0, y + 0.6), (1.0, y + 0.3)], stone, solid=True)
    sheet.turned(at, [(1.0, y + 0.45), (0, y + 0.45)], POOL, solid=True)
    sheet.turned(
        at, [(0.25, y), (0.16, y + 1.3), (0.6, y + 1.5), (0.12, y + 1.5), (0.14, y + 2.0), (0, y + 2.2)], stone
    )


def stall(sheet: Sheet, at: complex, y: float, along: complex, luck: Random) -> None:
    sheet.beam(at - along, at + along, 0.9, y, y + 0.8, PLANKS, solid=True)
    for run in (-0.62, 0, 0.62):
        sheet.post(at + along * run, along, 0.5, y + 0.8, y + 0.95, luck.choice(HULLS + CROPS))
    for corner in (1 + 0.6j, 1 - 0.6j, -1 + 0.6j, -1 - 0.6j):
        sheet.post(at + along * corner, along, 0.07, y, y + 2.15, TIMBER)
    cloth = luck.choice(HULLS[:2] + HULLS[3:])
    for stripe, run in enumerate(np.linspace(-0.96, 0.96, 7).tolist()):
        for side in (1j, -1j):
            sheet.beam(
                at + along * (run + 0.85 * side),
                at + along * run,
                0.32,
                y + 2.05,
                y + 2.08,
                WHITE if stripe % 2 else cloth,
                rise=0.42,
            )


def cargo(sheet: Sheet, at: complex, y: float, along: complex, luck: Random) -> None:
    sheet.post(at, along, 0.8, y, y + 0.8, PLANKS.toned(luck.uniform(0.8, 1.1)), solid=True)
    if luck.random() < 0.5:
        sheet.post(at, along * np.exp(0.4j), 0.55, y + 0.8, y + 1.35, PLANKS)
    sheet.turned(
        at + 0.85 * along, [(0.27, y), (0.35, y + 0.45), (0.27, y + 0.9), (0, y + 0.9)], TIMBER.toned(1.3), solid=True
    )


def boat(sheet: Sheet, at: complex, water: float, along: complex, luck: Random) -> None:
    size = luck.uniform(0.85, 1.25)
    shape = np.array([2.8, 1.6 + 0.75j, 0.95j, -2.2 + 0.7j, -2.2 - 0.7j, -0.95j, 1.6 - 0.75j]) * along * size
    sheer = water + np.array([0.85, 0.66, 0.55, 0.6, 0.6, 0.55, 0.66])
    gunwale, inner, boards = (
        lift(at + shape, sheer),
        lift(at + 0.88 * shape, sheer),
        lift(at + 0.74 * shape, water + 0.15),
    )
    sheet.band(lift(at + 0.7 * shape, water - 0.3), gunwale, luck.choice(HULLS), solid=True)
    sheet.band(gunwale, inner, WHITE)
    sheet.band(inner, boards, PLANKS)
    sheet.band(boards, lift(np.full(len(shape), at), water + 0.15), PLANKS.toned(0.8), solid=True)
    for run in (-1.1, 0.5):
        sheet.beam(
            at + along * size * (run - 0.72j), at + along * size * (run + 0.72j), 0.3, water + 0.4, water + 0.46, PLANKS
        )
    if size > 1:
        mast, end = at + 0.7 * along, at - 2.2 * along
        sheet.post(mast, along, 0.1, water, water + 5.6, TIMBER)
        sail = lift([mast, mast, end, end], water + np.array([1.3, 5.4, 1.45, 1.45]))
        sheet.add(np.array([sail, sail[[2, 1, 0, 0]]]), WHITE)
