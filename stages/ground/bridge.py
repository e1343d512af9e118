"""What carries a road over a gap: abutments, piers, the span between them, and parapets."""

import math
from itertools import pairwise

import numpy as np
import shapely

from pipeline.stages.ground.facets import UP, Facets, at_height
from pipeline.stages.ground.looks import Look
from pipeline.stages.ground.ribbon import APART, Ribbon
from pipeline.stages.ground.roadside import BURIED, FLUSH, RAIL, Rim, Surroundings, add_rail

SLAB, BEAM = 0.6, 0.35  # m thick at an arch's crown, and of a timber span
PIER = 0.22  # of the road's width; a pier's thickness
ARCH_STEPS = 12
CHANNEL = 0.2  # m by which a stream's bed lies under the ground beside it, at least
RISE = 0.42  # of its bay; the most that an arch rises


def add_bridge(facets: Facets, ribbon: Ribbon, width: float, around: Surroundings, look: Look) -> None:
    first, last = ribbon.stations[[0, -1]]
    wide = 1 + 2 * RAIL[1] / width  # The parapets stand outside the road's width.
    seat = min(around.foot, ribbon.length / 3)
    supports = [(first, first + seat), *_piers(ribbon, width, wide, seat, around), (last - seat, last)]
    for index, (start, stop) in enumerate(supports):
        is_abutment = index in (0, len(supports) - 1)
        reach = 1 + 2 * (around.coping + 0.1) / width if is_abutment else wide + 0.3 / width
        top = _corners(ribbon, start, stop, reach) - (FLUSH if is_abutment else BEAM) * UP
        top[:, 1] -= np.ptp(ribbon.between(start, stop).centre[:, 1]) / 4  # room for a bend or a sag between corners
        depth = max(around.drop(np.r_[top, top.mean(axis=0, keepdims=True)]).max(), 0) + 2 * BURIED
        facets.block(top, at_height(top, top[:, 1].min() - depth))

    stations, depths = [np.array([first])], [np.array([SLAB if look.built else BEAM])]
    for (_, start), (stop, _) in pairwise(supports):
        across = -np.cos(np.linspace(0, np.pi, ARCH_STEPS + 1))
        stations.append(start + (across + 1) / 2 * (stop - start))
        rise = _rise(ribbon.between(start, stop), around) if look.built else 0.0
        depths.append(depths[0] + rise * (1 - np.sqrt(1 - across**2)))
    known = np.concatenate(stations)
    every = np.sort(np.r_[ribbon.stations, known])
    span = ribbon.at(every[np.r_[True, np.diff(every) > APART]])
    left, right = np.moveaxis(span.across([-wide, wide]), 1, 0)
    down = np.interp(span.stations, known, np.concatenate(depths))[:, None] * UP
    material = "stone" if look.built else "timber"
    facets.strip(material, left, span.left)
    facets.strip(material, span.right, right)
    facets.strip(material, right - down, left - down, tint=0.8)
    for top, bottom in ((right, right - down), (left[::-1], (left - down)[::-1])):
        if look.built:
            facets.masonry(top, bottom)
        else:
            facets.strip(material, top, bottom)
    for points in ribbon.rims():
        if len((rim := Rim.along(points)).points):
            add_rail(facets, rim, around.sizes.rail_height, look, is_stone=look.built)


def _corners(ribbon: Ribbon, start: float, stop: float, reach: float) -> np.ndarray:
    return ribbon.at([start, stop]).across([-reach, reach]).reshape(4, 3)[[0, 1, 3, 2]]


def _piers(ribbon: Ribbon, width: float, wide: float, seat: float, around: Surroundings) -> list[tuple[float, float]]:
    """Evenly spaced, but for those that would stand on a road."""
    first, last = ribbon.stations[0] + seat, ribbon.stations[-1] - seat
    bays = math.ceil((last - first) / around.sizes.pier_spacing)
    middles, others = (np.linspace(first, last, count + 1)[1:-1] for count in (bays, bays + 1))
    # One more bay, if that takes a pier out of the deepest part, where a stream would run.
    if bays > 1 and _lowest(ribbon, others, around) > _lowest(ribbon, middles, around) + CHANNEL:
        middles = others
    half = min(PIER * width, around.sizes.pier_spacing / 4) / 2
    piers = [(middle - half, middle + half) for middle in middles]
    tops = np.array([_corners(ribbon, *pier, wide) for pier in piers]).reshape(-1, 4, 3)
    blocked, _ = around.under(shapely.buffer(shapely.polygons(tops[..., ::2]), 1.0), tops[:, :, 1].min(axis=1) - SLAB)
    return [pier for index, pier in enumerate(piers) if index not in blocked]


def _lowest(ribbon: Ribbon, stations: np.ndarray, around: Surroundings) -> float:
    centre = ribbon.at(stations).centre
    return float((centre[:, 1] - around.drop(centre)).min())


def _rise(bay: Ribbon, around: Surroundings) -> float:
    """An arch springs from over the ground. Over a road the span is flat, to leave headroom."""
    if len(around.under(np.array([bay.outline()]), bay.centre[:, 1].min(keepdims=True) - SLAB)[0]):
        return 0.0
    return float(np.clip(around.drop(bay.centre).max() - SLAB - BURIED, 0, RISE * bay.length))
