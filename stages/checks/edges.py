"""Wherever one could fall from the deck, a parapet stands that cannot be jumped."""

from dataclasses import replace

import numpy as np

from pipeline.stages.deck.falls import drops
from pipeline.stages.deck.shape import Deck, Rules
from pipeline.stages.deck.solids import Solids, Traces, plan_lengths, spread, uncovered
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.heightfield import Heightfield

PARAPET = Rule("parapet", "a parapet is only {} high", "Raise deck.parapet_height, or lower character.jump.")
OPEN_EDGE = Rule(
    "open edge",
    "one can fall {} from an edge without a parapet",
    "Change town.at or start, or raise rules.street_edge.",
)
STREET_EDGE = Rule(
    "street edge", "the street's open edge is {} over the ground", "Change town.at, or raise rules.street_edge."
)


def check_edges(
    solids: Solids, floors: np.ndarray, street: np.ndarray, terrain: Heightfield, deck: Deck, rules: Rules
) -> list[Finding]:
    """Go round the tops of the boxes `floors`, of which those in `street` carry the street."""
    radius = deck.radius
    middle, side, ahead = solids.tops(floors)
    out, along = np.r_[side, -side, ahead, -ahead], np.r_[ahead, ahead, side, side]
    start = np.tile(middle, (4, 1)) + out - along
    out, runs = out / plan_lengths(out)[:, None], 2 * plan_lengths(along)

    inside, outside = start - out * deck.parapet_thickness / 2, start + out * radius / 2
    walls = _wall_feet(solids, inside, inside + 2 * along, deck.wall_height)
    halfway = walls[(walls.enter <= runs[walls.line] / 2) & (runs[walls.line] / 2 <= walls.leave)]
    heights = np.zeros(len(runs))
    np.maximum.at(heights, halfway.line, halfway.middle_height)
    findings = PARAPET.at_least(deck.jump + deck.over_jump, heights[heights > 0], (inside + along)[heights > 0])

    walls = walls[walls.middle_height > deck.jump]
    # The next floor may slope away from the edge before it is met.
    step = max(rules.edge_limit, rules.lip + radius * rules.ramp_limit)
    beyond = solids.trace(outside, outside + 2 * along, solids.tag == "floor", step, step)
    edge, first, last = uncovered(
        runs, np.r_[walls.line, beyond.line], np.r_[walls.enter, beyond.enter], np.r_[walls.leave, beyond.leave]
    )
    # A fall counts if it is there for the width of the character's radius: three points in a row.
    rest, rank = spread(np.where(last - first >= radius, (last - first) // (radius / 2) + 1, 0).astype(np.int64))
    edge = edge[rest]
    points = start[edge] + 2 * along[edge] * ((first[rest] + rank * radius / 2) / runs[edge])[:, None]
    falls = drops(terrain, points, out[edge] * rules.margin)
    third = np.flatnonzero(rank >= 2)
    falls, points = np.minimum.reduce([falls[third - back] for back in range(3)]), points[third - 1]
    beside_street = np.tile(np.isin(floors, street), 4)[edge[third]]
    for rule, chosen in ((OPEN_EDGE, ~beside_street), (STREET_EDGE, beside_street)):
        findings += rule.at_most(rules.edge_limit, falls[chosen], points[chosen])
    return findings


def _wall_feet(solids: Solids, start: np.ndarray, end: np.ndarray, height: float) -> Traces:
    """Where walls stand on each line. On a ramp a wall leans, so its top is found first and followed down."""
    pace = (end - start) / plan_lengths(end - start)[:, None]
    tops = solids.trace(start - pace * height, end + pace * height, solids.tag == "wall", 0.0, 2 * height)
    up = solids.axes[tops.box, 1]
    shift = height + tops.middle_height * up[:, 1] * (up * pace[tops.line])[:, ::2].sum(axis=1)
    return replace(tops, enter=tops.enter - shift, leave=tops.leave - shift, above=tops.above + tops.gain * shift)
