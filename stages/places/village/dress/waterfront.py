"""A harbour's shapes: its quays, its jetty and the boats beside them."""

from random import Random

import numpy as np
import shapely

from pipeline.stages.model.earthwork import Earthworks, Pad
from pipeline.stages.places.village.dress import props
from pipeline.stages.places.village.dress.paving import BEDDING, UNDER
from pipeline.stages.places.village.dress.sheet import IRON, PLANKS, STONE, TIMBER, Sheet
from pipeline.stages.places.village.harbour import JETTY_WIDTH, Harbour, Quay
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.plane import lift, polygon, polygons_in, ring_of, unit, xz

DRAUGHT = 1.8  # m of water at a quay
BASIN = 9.0  # m out from a quay that are dredged
STRIDE = 4  # points of a quay that share a pad


def dredging(place: str, harbour: Harbour) -> Earthworks:
    pads = []
    for quay in harbour.quays:
        for first in range(0, len(quay.line) - 1, STRIDE):
            run = slice(first, first + STRIDE + 1)
            line, edge, seaward = quay.line[run], quay.edge[run], quay.seaward[run]
            for near, far, level in (
                (line + 3 * seaward, edge, quay.y[run].min() - BEDDING),
                (edge, edge + BASIN * seaward, harbour.water - DRAUGHT),
            ):
                for shape in polygons_in(polygon(np.r_[near, far]).convex_hull):
                    pads.append(Pad(f"{place}_quay", xz(ring_of(shape)), float(level), walled=True, cut_only=True))
    return Earthworks(pads=tuple(pads))


def draw_harbour(sheet: Sheet, harbour: Harbour, land: Land, seed: int) -> None:
    luck = Random(seed)
    moored = _jetty(sheet, harbour, land, luck)
    for quay in harbour.quays:
        _quay(sheet, quay, harbour, luck)
        for index in range(5, len(quay.edge) - 4, 4):
            at = quay.edge[index] + 2.0 * quay.seaward[index]
            hull = at + 3.4j * quay.seaward[index] * np.array([-1, 0, 1])
            clear = not shapely.dwithin(harbour.shape, shapely.points(xz(hull)), 1.0).any()
            if (
                clear
                and land.read(land.afloat, hull).all()
                and min(abs(at - other) for other in moored) > 8
                and luck.random() < 0.6
            ):
                props.boat(sheet, at, harbour.water, 1j * quay.seaward[index], luck)
                moored.append(at)


def _quay(sheet: Sheet, quay: Quay, harbour: Harbour, luck: Random) -> None:
    line, edge = lift(quay.line, quay.y - UNDER), lift(quay.edge, quay.y - UNDER)
    left, right = (line, edge) if (quay.seaward[0] / (quay.line[1] - quay.line[0])).imag > 0 else (edge, line)
    sheet.flagstones(left, right, 8)
    rim = np.r_[left, right[::-1]]
    tideline, foot = rim.copy(), rim.copy()
    tideline[:, 1], foot[:, 1] = harbour.water + 0.35, harbour.water - 12
    sheet.band(tideline, rim, STONE, solid=True, tones=[luck.uniform(0.92, 1.08) for _ in rim])
    sheet.band(foot, tideline, STONE.toned(0.55), solid=True)
    for index in range(len(edge) - 1):
        at, y, inland = quay.edge[index], quay.y[index], -quay.seaward[index]
        if abs(at - harbour.root) < JETTY_WIDTH:
            continue
        onward = quay.edge[index + 1] + 0.2 * inland
        sheet.beam(
            at + 0.2 * inland,
            onward,
            0.55,
            y - 0.25,
            y + 0.05,
            STONE.toned(luck.uniform(1.15, 1.3)),
            quay.y[index + 1] - y,
        )
        if index % 7 == 3:
            sheet.turned(
                at + 0.75 * inland,
                [(0.17, y - 0.1), (0.13, y + 0.42), (0.22, y + 0.5), (0, y + 0.62)],
                IRON,
                6,
                solid=True,
            )
        elif index % 14 == 6 and abs(at - harbour.root) > 5:
            props.cargo(sheet, at + 1.9 * inland, y - UNDER, 1j * inland, luck)


def _jetty(sheet: Sheet, harbour: Harbour, land: Land, luck: Random) -> list[complex]:
    """Returns where its boats lie."""
    way, length, deck = complex(unit(harbour.head - harbour.root)), abs(harbour.head - harbour.root), harbour.deck
    root, half = harbour.root, JETTY_WIDTH / 2
    sheet.beam(root - way, harbour.head, JETTY_WIDTH - 0.1, deck - 0.3, deck - 0.005, TIMBER, solid=True)
    for run in np.arange(-0.8, length, 0.45).tolist():
        sheet.beam(
            root + way * (run - half * 1j),
            root + way * (run + half * 1j),
            0.41,
            deck - 0.06,
            deck + 0.02,
            PLANKS.toned(luck.uniform(0.85, 1.1)),
        )
    for run in np.linspace(1, length - 0.2, int(length / 3.5) + 2).tolist():
        for side in (-1j, 1j):
            at = root + way * (run + side * half)
            bed = np.fmin(land.height(np.array(at)), harbour.water - DRAUGHT) - 6
            sheet.post(at, way, 0.26, float(bed), deck + 0.55, TIMBER, solid=True)
    props.lamp(sheet, harbour.head - way * (0.5 + 1.1j), deck)
    berths = [
        root + way * (run + side * (half + 1.6))
        for run, side in zip(np.arange(length - 3.5, 4, -5.5), (1j, -1j) * 6, strict=False)
    ]
    for at in berths:
        if land.read(land.afloat, at):
            props.boat(sheet, at, harbour.water, way, luck)
    return [root, *berths]
