"""Small decks drawn by a turtle over ground that the test makes."""

import math
from dataclasses import replace

import numpy as np

from pipeline.stages.checks.deck import DeckLine, check_line
from pipeline.stages.deck.boxes import corners_of, join_boxes
from pipeline.stages.deck.lay import deck_boxes, yard_boxes
from pipeline.stages.deck.piers import without_blocking_piers
from pipeline.stages.deck.shape import Deck, Rules
from pipeline.stages.deck.solids import Solids
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.model.road import Opening

DECK = Deck(
    4.0, 0.4, 0.3, 1.4, 24.0, pier_size=1.0, pier_from=1.6, pier_spacing=2.0, radius=0.4, jump=0.91, over_jump=0.3
)
RULES = Rules(
    0.34,
    0.12,
    12.0,
    0.5,
    0.8,
    0.08,
    2.2,
    0.4,
    0.48,
    character_height=1.8,
    step=0.5,
    slope_limit=42.0,
    steepest=0.34,
    over_grade=1.36,
    grade=0.25,
)


def ground(height=0.0, cell=1.0, **attrs):
    heights = np.broadcast_to(height, np.shape(height) or (201, 201)).astype(np.float32)
    return Heightfield(heights, cell, **attrs)


class Sketch:
    """It starts at a yard's gate at x=100, z=50, heading south, so that its left is +x."""

    def __init__(self, height=10.0, terrain=None, deck=DECK, rules=RULES):
        self.joints, self.landings, self.yaw = [np.array([100.0, height, 50.0])], [], 0.0
        self.terrain, self.deck, self.rules = ground() if terrain is None else terrain, deck, rules

    def go(self, run, slope=0.0, turn=0.0, times=1):
        for _ in range(times):
            self.yaw += math.radians(turn)
            self.joints.append(self.joints[-1] + run * np.array([math.sin(self.yaw), slope, math.cos(self.yaw)]))
        return self

    def hairpin(self, side=1):
        self.landings.append([len(self.joints) - 1, len(self.joints) + 2])
        return self.go(2.5).go(4.6, turn=90 * side).go(2.5, turn=90 * side)

    @property
    def points(self):
        return np.array(self.joints)

    def boxes(self, **options):
        yard = Rectangle((100.0, 44.0), (12.0, 12.0), 0.0, self.joints[0][1])
        gate = Opening(self.joints[0], self.deck.between_parapets)
        way = deck_boxes(self.points, self.landings, self.terrain, self.deck, self.rules, **options)
        return without_blocking_piers(join_boxes([way, yard_boxes(yard, self.terrain, self.deck, [gate])]), self.deck)

    def findings(self, boxes=None, **fields):
        line = DeckLine(
            name="way",
            points=self.points,
            landings=np.array(self.landings),
            before=self.joints[0] - [0, 0, 2],
            from_yard=True,
        )
        solids = Solids.of(self.boxes() if boxes is None else boxes)
        found = check_line(solids, replace(line, **fields), self.terrain, self.deck, self.rules)
        return {finding.rule.name: finding for finding in found}

    def broken(self, boxes=None, **fields):
        return {name: finding for name, finding in self.findings(boxes, **fields).items() if finding.broken}


def tagged(boxes, tag):
    return boxes.isel(box=boxes["tag"].values == tag)


def bounds(boxes):
    """Each box's lowest and highest x, y and z, as (box, 2, 3)."""
    corners = corners_of(boxes)
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


def solid_at(boxes, point):
    solids = Solids.of(boxes)
    local = np.einsum("nij,nj->ni", solids.axes, np.asarray(point) - solids.center)
    return bool((np.abs(local) <= solids.half).all(axis=1).any())
