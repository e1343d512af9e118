"""Which way a street should run from its near end.

Every cost here is in units of a metre of mean height over the ground. A tenth of slope costs as much.
"""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.places.street.plots import Frontage
from pipeline.stages.places.street.room import ROUGH_STEP, room_along
from pipeline.stages.places.street.street import Street, beside, spaced
from pipeline.stages.roads.way.heights import NoDeck, lowest_deck
from pipeline.stages.roads.way.land import Land
from pipeline.stages.roads.way.line import Line

EASY_GRADE = 0.15  # a run-in that needs no more than this is free
STRAIGHT_IN = 0.2  # the share of the run-in, next to the street, that cannot curve
CROWDED = 50.0  # the cost of a street through the start
TOO_CROWDED = 0.35  # the `crowding` past which the way may have no room to leave the start
NO_RUN_IN = 500.0  # the cost of a street whose near end has its back to the water or the map's edge
CREST_ROOM = 0.2  # the share of `route.max_height` that is left for rounding the street's crests
LEAD_IN = 2.0  # widths of the deck over which the way arrives in line with the street
LEAD_SLACK = 0.4  # m over the ground at which it may meet the street
NO_ROOM, NO_DECK = 3, 6  # the doubts that these count for, since they are proved and not only foreseen
OVERRUN = 100.0  # the cost of each metre by which the street is too high, or the ground is in the way of that lead


@dataclass(frozen=True)
class Heading:
    heading: np.ndarray
    cost: float
    missing_plots: float
    doubts: int  # reasons for which the world is likely to be refused


def choose_heading(
    land: Land, street: Street, at: np.ndarray, passes: np.ndarray, tries: int | None = None
) -> Heading | None:
    """The best heading, looking at the plots of at most `tries`. None if every street would leave the dry land.

    `passes` are the points that the way comes by: the start, then any waypoints.
    """
    away = at - passes[-1]
    angles = np.arctan2(away[0], away[1]) + np.arange(street.headings) * 2 * np.pi / street.headings
    headings = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    across = spaced(-street.width / 2, street.width / 2, street.width / 2)
    corridor = beside(at, headings[:, None, None], street.stations[:, None], across * 1.5)
    ground = land.for_way(corridor)
    heights = lowest_profile(ground.max(axis=2), street.stations, street.rules.ramp_limit)
    too_high = (heights - ground[..., 1]).max(axis=1) - street.max_height * (1 - CREST_ROOM)
    overrun = np.maximum(too_high, 0) + lead_overrun(land, street, at, headings)
    crowded = crowding(street, corridor[:, :, 1], passes)

    # In turn: height over the ground, slope, a river to cross, an end at a brink, turning back, and the way.
    costs = (
        (heights - ground[..., 1]).mean(axis=1)
        + 10 * np.abs(np.diff(heights)).sum(axis=1) / street.length
        + 2 * land.on_river(corridor).any(axis=(1, 2))
        + 2 * np.isnan(land.for_way(at + headings * (street.length + street.frontage * 2)))
        + (1 - np.cos(angles - angles[0])) * 0.75
        + CROWDED * crowded
        + run_in_costs(land, street, at, angles, heights[:, 0])
        + OVERRUN * overrun
    )
    found: list[Heading] = []
    for index in np.argsort(costs, kind="stable")[:tries]:
        if not np.isfinite(costs[index]) or any(not each.doubts and each.cost <= costs[index] for each in found):
            break
        doubts = int(overrun[index] > 0) + int(crowded[index] > TOO_CROWDED)
        try:
            solved = street_heights(land, street, at, headings[index], LEAD_IN)
        except NoDeck:
            solved, doubts = heights[index], doubts + NO_DECK
        missing, has_room = room_along(Frontage(land, street, at, headings[index], solved))
        doubts += 0 if has_room else NO_ROOM
        found.append(Heading(headings[index], float(costs[index] + missing), missing, doubts))
    return min(found, key=lambda each: (each.doubts, each.cost), default=None)


def street_heights(land: Land, street: Street, at: np.ndarray, heading: np.ndarray, lead_in: float) -> np.ndarray:
    """The joints' heights under the real rules, behind a straight of `lead_in` widths. Raises NoDeck."""
    lead = spaced(-lead_in * street.width, 0, street.width / 2)[:-1]
    line = Line(beside(at, heading, np.r_[lead, street.stations], 0.0))
    deck, rules, first = street.deck, street.rules, len(lead)
    return lowest_deck(land.terrain, line, deck, rules, street.lift, street=first, max_height=street.max_height)[first:]


def lowest_profile(ground: np.ndarray, stations: np.ndarray, ramp: float) -> np.ndarray:
    """The lowest heights, along the last axis, that clear the ground with no slope over `ramp`."""
    rise = stations * ramp
    falling = np.maximum.accumulate(ground + rise, axis=-1) - rise
    climbing = np.maximum.accumulate((ground - rise)[..., ::-1], axis=-1)[..., ::-1] + rise
    return np.maximum(falling, climbing)


def crowding(street: Street, joints: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """For each street, from 0 to 1, how far its plots press on a point where the way needs room to turn."""
    beside_plots = joints[:, street.stations >= min(street.first_plot, street.length)]
    nearest = np.linalg.norm(beside_plots[:, :, None] - passes, axis=-1).min(axis=(1, 2))
    return np.maximum(1 - nearest / (street.frontage + street.plot_depth + street.run_in), 0)


def lead_overrun(land: Land, street: Street, at: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """For each heading, how far the ground just behind the street stands over an easy ramp down to it."""
    back = spaced(0, LEAD_IN * street.width, ROUGH_STEP / 3)
    lead = beside(at, headings[:, None, None], -back[:, None], np.array([-0.625, 0.0, 0.625]) * street.width)
    floor = land.for_way(lead).max(axis=2)
    return np.nan_to_num(np.maximum(floor - floor[:, :1] - LEAD_SLACK - EASY_GRADE * back, 0)).max(axis=1)


def run_in_costs(land: Land, street: Street, at: np.ndarray, angles: np.ndarray, level: np.ndarray) -> np.ndarray:
    """For each heading, how far the ground is from an easy ramp along the best of three run-ins: straight or curved."""
    back = spaced(0, street.run_in, ROUGH_STEP)[1:]
    turned = np.maximum(back / street.run_in - STRAIGHT_IN, 0) * np.pi / 2
    bearings = angles[:, None, None] + np.multiply.outer([-1, 0, 1], turned)
    steps = np.stack([np.sin(bearings), np.cos(bearings)], axis=-1)
    line = at - np.cumsum(steps, axis=2) * back[0]
    edges = np.stack([land.for_way(beside(line, steps, 0.0, side * street.width)) for side in (-0.75, 0.75)])
    over = edges.max(axis=0) - level[:, None, None]
    # Ground over the ramp would lift the street; ground under it only takes piers.
    misfit = np.maximum(over - EASY_GRADE * back, 0) * 5 + np.maximum(-over - EASY_GRADE * back, 0) / 4
    return np.nan_to_num(misfit.max(axis=2), nan=NO_RUN_IN).min(axis=1)
