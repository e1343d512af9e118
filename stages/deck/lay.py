"""A deck's boxes, from its joints."""

import math

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import join_boxes, make_boxes, slabs_between
from pipeline.stages.deck.parapets import (
    Openings,
    could_fall,
    landing_walls,
    on_pieces,
    piece_walls,
    wall_boxes,
    walled_pieces,
    walls_round,
)
from pipeline.stages.deck.piers import pier_boxes
from pipeline.stages.deck.shape import (
    Deck,
    Rectangles,
    Rules,
    landing_rectangles,
    left_of,
    piece_rectangles,
)
from pipeline.stages.deck.solids import plan_lengths
from pipeline.stages.deck.treads import treads
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Rectangle

DEAD_END = 1.5  # m of deck past the last joint when a wall closes it, so that the joint can be stood on
YARD_SPAN = 8.0  # m; the most between the yard's piers


def deck_boxes(
    points: np.ndarray,
    landings: np.ndarray,
    terrain: Heightfield,
    deck: Deck,
    rules: Rules,
    *,
    openings: Openings = (),
    close_end: bool = True,
) -> xr.Dataset:
    """Floors, parapets and piers along `points`, the centre line of the deck's top.

    The first end is left open. With `close_end`, the last gets a wall if it has a drop and no opening.
    """
    landings = np.asarray(landings, dtype=np.int64).reshape(-1, 2)
    piers = _piers(points, terrain, deck)
    walls = [landing_walls(points, landings, deck)]
    if close_end and not any(math.dist(opening.at, points[-1]) < deck.parapet_thickness for opening in openings):
        points, end_wall = _dead_end(points, terrain, deck, rules)
        walls.append(end_wall)
    sides, posts = piece_walls(points, landings, walled_pieces(points, landings, terrain, deck, rules), deck)
    parapets = [wall_boxes(np.concatenate([*walls, sides]), openings, deck), wall_boxes(posts, openings, deck, depth=1)]

    pieces = piece_rectangles(points[:, ::2], landings, deck.width)
    slabs = landing_rectangles(points[:, ::2], landings, deck.width)
    ramps = np.stack([on_pieces(points, pieces, along, 0.0) for along in (pieces.back, pieces.ahead)], axis=1)
    steps = treads(points, landings, deck, rules)
    floors = np.concatenate([ramps, _level_lines(slabs, points[slabs.joint, 1]), steps])
    # A tread is turned from its piece, so it is narrower, to keep its corners inside the parapets.
    widths = np.r_[2 * pieces.half, 2 * slabs.half, np.full(len(steps), deck.width - deck.parapet_thickness)]
    return join_boxes([_floor_boxes(floors, widths, deck), *parapets, piers])


def yard_boxes(yard: Rectangle, terrain: Heightfield, deck: Deck, openings: Openings = ()) -> xr.Dataset:
    """The yard's slab, piers and walls."""
    half, reach = np.array(yard.size, dtype=np.float64)[:, None] / 2
    heading, level = np.array([[np.sin(yard.yaw), np.cos(yard.yaw)]]), np.array([yard.level])
    slab = Rectangles(np.zeros(1), np.array([yard.center]), heading, -reach, reach, half)
    walls = wall_boxes(walls_round(slab, level, deck.parapet_thickness, half), openings, deck)
    along, across = np.meshgrid(
        *(np.linspace(-1, 1, int(2 * side // YARD_SPAN) + 2) * (side - deck.pier_size) for side in (*reach, *half))
    )
    posts = np.insert(slab.at(along.ravel(), across.ravel()), 1, level, axis=1)
    piers = pier_boxes(posts, heading.repeat(len(posts), axis=0), np.zeros(len(posts)), terrain, deck)
    return join_boxes([_floor_boxes(_level_lines(slab, level), 2 * half, deck), walls, piers])


def _floor_boxes(lines: np.ndarray, widths: np.ndarray, deck: Deck) -> xr.Dataset:
    return make_boxes(
        *slabs_between(lines[:, 0], lines[:, 1], widths, deck.thickness), tag="floor", material="concrete"
    )


def _level_lines(slabs: Rectangles, level: np.ndarray) -> np.ndarray:
    return np.stack([np.insert(slabs.at(along, 0.0), 1, level, axis=1) for along in (slabs.back, slabs.ahead)], axis=1)


def _dead_end(points: np.ndarray, terrain: Heightfield, deck: Deck, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """If one could fall from the far end: the points with one more past it, and the wall across there."""
    step = np.diff(points[-2:], axis=0)
    pace = step / plan_lengths(step)
    aside = np.insert(left_of(pace[:, ::2]), 1, 0.0, axis=1) * deck.width / 2
    if not could_fall(terrain, points[-1] - aside, points[-1] + aside, pace, rules)[0]:
        return points, np.empty((0, 2, 3))
    foot = points[-1] + pace * (DEAD_END - deck.parapet_thickness / 2)
    return np.r_[points, points[-1] + pace * DEAD_END], np.stack([foot - aside, foot + aside], axis=1)


def _piers(points: np.ndarray, terrain: Heightfield, deck: Deck) -> xr.Dataset:
    line = Polyline(points)
    steepness, heading = np.abs(line.grades), line.headings
    steepness = np.maximum(np.r_[0.0, steepness], np.r_[steepness, 0.0])
    chosen, due = [], 0.0
    for joint, station in enumerate(line.stations.tolist()):
        if station >= due:
            chosen.append(joint)
            due = station + 0.99 * deck.pier_spacing  # a chord of a curve is a little under its step
    return pier_boxes(points[chosen], np.r_[heading, heading[-1:]][chosen], steepness[chosen], terrain, deck)
