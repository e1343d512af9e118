"""Parapets. A wall is a pair of points: the ends of the middle of its foot, on the deck's top."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import axes_of, make_boxes, slabs_between
from pipeline.stages.deck.falls import EDGE_STEP, drops
from pipeline.stages.deck.shape import (
    Deck,
    Rectangles,
    Rules,
    landing_rectangles,
    left_of,
    on_landing,
    piece_rectangles,
    runs_and_headings,
    turns,
)
from pipeline.stages.deck.solids import plan_lengths, spread, uncovered
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import Opening

FLUSH = 0.01  # m that a wall's end may stand out from the next wall's face
RIB = 0.012  # m that the corner of a rib stands out from the posts beside it
SHORT = 1.5  # m; on a longer piece, posts that met would stand too far out over the deck

Openings = Sequence[Opening]


def on_pieces(points: np.ndarray, pieces: Rectangles, along: np.ndarray, across: float) -> np.ndarray:
    """A point (x, y, z) on the top of each piece."""
    step = points[pieces.joint + 1] - points[pieces.joint]
    height = points[pieces.joint, 1] + along * step[:, 1] / plan_lengths(step)
    return np.insert(pieces.at(along, across), 1, height, axis=1)


def could_fall(
    terrain: Heightfield, start: np.ndarray, end: np.ndarray, outward: np.ndarray, rules: Rules
) -> np.ndarray:
    """Whether the ground beside each edge is anywhere too far down to step back up from."""
    falls = drops(terrain, (start + end) / 2, outward * rules.margin) > rules.edge_limit + 1e-6
    counts = np.where(falls, 0, np.ceil(plan_lengths(end - start) / EDGE_STEP).astype(np.int64) + 1)
    edge, rank = spread(counts)
    along = start[edge] + (end - start)[edge] * (rank / (counts[edge] - 1))[:, None]
    falls[edge[drops(terrain, along, outward[edge] * rules.margin) > rules.edge_limit + 1e-6]] = True
    return falls


def walled_pieces(
    points: np.ndarray, landings: np.ndarray, terrain: Heightfield, deck: Deck, rules: Rules
) -> np.ndarray:
    """From each joint to the next: whether one could fall, or it is in a short stretch between such places."""
    pieces = piece_rectangles(points[:, ::2], landings, deck.width)
    falls = on_landing(len(points), landings)
    for across in (deck.width / 2, -deck.width / 2):
        start, end = (on_pieces(points, pieces, along, across) for along in (pieces.back, pieces.ahead))
        outward = (start - on_pieces(points, pieces, pieces.back, 0.0)) / abs(across)
        falls[pieces.joint] |= could_fall(terrain, start, end, outward, rules)
    station = Polyline(points).stations
    since = np.maximum.accumulate(np.where(falls, station[1:], -np.inf))
    until = np.minimum.accumulate(np.where(falls, station[:-1], np.inf)[::-1])[::-1]
    return falls | (until - since < deck.parapet_gap)


def piece_walls(
    points: np.ndarray, landings: np.ndarray, walled: np.ndarray, deck: Deck
) -> tuple[np.ndarray, np.ndarray]:
    """The walls on both sides of the `walled` pieces, and the posts between them, which are short level walls.

    A wall leans with its piece. Inside a bend its top would stand out over the deck, and a character that jumps at
    such a slanted edge sticks in it for good on GodotPhysics3D. So there it stops short, in an upright post.
    """
    plan, thickness = points[:, ::2], deck.parapet_thickness
    pieces, level = piece_rectangles(plan, landings, deck.width), on_landing(len(plan), landings)
    runs, heading = runs_and_headings(plan)
    rise, turn = np.arctan(np.diff(points[:, 1]) / runs), turns(plan)
    before, after = np.r_[rise[0], rise], np.r_[rise, rise[-1]]
    parting = deck.wall_height * np.tan(np.maximum(before - after, 0.0) / 2)  # of the tops, over a crest
    steepest = np.maximum(np.abs(before), np.abs(after))
    lean = deck.wall_height * np.sin(steepest)
    between_walls = np.r_[False, walled[:-1] & walled[1:], False]
    over_landing = np.r_[False, level[:-1] != level[1:], False] & (lean > thickness)
    bisector = np.r_[heading[:1], heading[:-1] + heading[1:], heading[-1:]]
    bisector = np.insert(bisector, 1, 0.0, axis=1) / np.hypot(*bisector.T)[:, None]

    walls, posts = [], []
    for side in (1.0, -1.0):
        # Outside a bend a wall runs on with the deck. Inside it stops short, where its face meets the next one's.
        face = np.where(side * turn > 0, deck.width / 2 - thickness, deck.width / 2)
        mitre = -side * np.tan(turn / 2) * face
        posted = between_walls & (over_landing | (lean * np.sin(side * turn) > FLUSH))
        # A scrap of leaning wall between two posts traps a character too, so on a short piece the posts meet.
        inside = posted & (side * turn > 0)
        met = inside[:-1] & inside[1:] & (runs <= SHORT) & (np.abs(np.diff(points[:, 1])) <= 1.05 * deck.thickness)
        half = np.where(met, (runs + mitre[:-1] + mitre[1:]) / 2 + FLUSH, np.nan)
        behind, beyond = (
            np.where(np.isnan(to), lean + 2 * FLUSH, to) for to in (np.r_[np.nan, half], np.r_[half, np.nan])
        )
        back, ahead = (
            mitre + np.where(posted, -deck.wall_height * np.sin(np.maximum(toward, 0.0)), parting)
            for toward in (after, -before)
        )
        back, ahead = -back[pieces.joint], runs[pieces.joint] + ahead[pieces.joint + 1]
        ends = [on_pieces(points, pieces, along, side * (deck.width - thickness) / 2) for along in (back, ahead)]
        walls.append(np.stack(ends, axis=1)[(walled & ~met)[pieces.joint] & (ahead > back)])

        aside = side * ((deck.width / 2 - thickness) / np.cos(turn / 2) + thickness / 2)
        raised = np.tan(steepest) * (np.maximum(behind, beyond) - mitre)
        middle = points + np.insert(left_of(bisector[:, ::2]) * aside[:, None], 1, raised, 1)
        spans = np.stack([middle - bisector * behind[:, None], middle + bisector * beyond[:, None]], axis=1)
        posts += [spans[posted], _ribs(spans, met, side, thickness)]
    return np.concatenate(walls), np.concatenate(posts)


def _ribs(posts: np.ndarray, met: np.ndarray, side: float, thickness: float) -> np.ndarray:
    """A square post, turned corner first, at every end of the posts that meet.

    GodotPhysics3D finds no contact with a capsule just past the end of a face, and so lets it sink in and stick.
    """
    before, after = np.r_[False, met], np.r_[met, False]
    feet, along = posts.copy(), posts[:, 1] - posts[:, 0]
    feet[:-1, 1, 1] = np.where(met, np.maximum(posts[:-1, 1, 1], posts[1:, 0, 1]), posts[:-1, 1, 1])
    joint, end = np.nonzero(np.c_[after & ~before, after | before])
    ahead = along[joint] / plan_lengths(along[joint])[:, None]
    outward = side * np.insert(left_of(ahead[:, ::2]), 1, 0.0, axis=1)
    middle = feet[joint, end] + outward * (thickness * (0.5**0.5 - 0.5) - RIB)
    half = (ahead + outward) * thickness / 8**0.5
    return np.stack([middle - half, middle + half], axis=1)


def walls_round(slabs: Rectangles, level: np.ndarray, thickness: float, back_half: np.ndarray) -> np.ndarray:
    """Walls just inside the four sides of level slabs. The back one reaches only `back_half` from its middle."""
    inset = thickness / 2
    sides = [
        *((slabs.at(slabs.back, x), slabs.at(slabs.ahead, x)) for x in (slabs.half - inset, inset - slabs.half)),
        (slabs.at(slabs.ahead - inset, slabs.half), slabs.at(slabs.ahead - inset, -slabs.half)),
        (slabs.at(slabs.back + inset, back_half), slabs.at(slabs.back + inset, -back_half)),
    ]
    return np.concatenate([np.stack([np.insert(end, 1, level, axis=1) for end in side], axis=1) for side in sides])


def landing_walls(points: np.ndarray, landings: np.ndarray, deck: Deck) -> np.ndarray:
    """Each landing's walls. The one on its open side spans the two legs' inner parapets, flush with both."""
    slabs = landing_rectangles(points[:, ::2], landings, deck.width)
    between = np.maximum(slabs.half - deck.width + deck.parapet_thickness, 0.0)
    return walls_round(slabs, points[slabs.joint, 1], deck.parapet_thickness, between)


def open_walls(walls: np.ndarray, openings: Openings, deck: Deck) -> np.ndarray:
    """The walls, less what lies across an opening, and less slivers."""
    runs = plan_lengths(walls[:, 1] - walls[:, 0])
    walls, runs = walls[runs > 0], runs[runs > 0]
    start, pace = walls[:, 0], (walls[:, 1] - walls[:, 0]) / runs[:, None]
    offset = np.array([opening.at for opening in openings]).reshape(-1, 1, 3) - start
    half = np.array([opening.width / 2 for opening in openings])
    along = (offset[..., ::2] * pace[:, ::2]).sum(axis=-1)
    aside = offset - along[..., None] * pace
    # The allowance takes in the walls of the next pieces where the way bends at an opening.
    beside = plan_lengths(aside) < deck.parapet_thickness + half[:, None] / 4
    opening, wall = np.nonzero(beside & (np.abs(aside[..., 1]) < deck.wall_height))
    wall, first, last = uncovered(
        runs, wall, along[opening, wall] - half[opening], along[opening, wall] + half[opening]
    )
    rests = start[wall, None] + pace[wall, None] * np.stack([first, last], axis=1)[..., None]
    return rests[last - first > 0.05]


def wall_boxes(walls: np.ndarray, openings: Openings, deck: Deck, depth: float = 0.5) -> xr.Dataset:
    """A box on each wall. It is sunk by `depth` of the slab, so that no slit shows where it runs on."""
    sunk = deck.thickness * depth
    feet = open_walls(walls, openings, deck)
    center, size, rotation = slabs_between(feet[:, 0], feet[:, 1], deck.parapet_thickness, deck.wall_height + sunk)
    center += axes_of(rotation)[:, 1] * deck.wall_height
    return make_boxes(center, size, rotation, tag="wall", material="concrete")
