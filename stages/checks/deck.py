"""The rules of a line of deck, measured on the boxes found under its centre line."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipeline.stages.checks.clearance import LEAST, MOST, RIVER, extremes, gaps_under
from pipeline.stages.checks.edges import check_edges
from pipeline.stages.checks.underfoot import CRACK, REROUTE, UNDERFOOT, Paths, check_walk
from pipeline.stages.deck.shape import Deck, Rules, left_of, on_landing
from pipeline.stages.deck.solids import Solids, plan_lengths, spread
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.heightfield import Heightfield

MARKERS = Rule("markers", "the deck's top is {} from its line in markers.json", REROUTE)
LANDING = Rule("level landing", "a landing slopes at {}", REROUTE, unit="")
CREST = Rule("crest", "the slope falls by {} at one joint", "Lower grade, or raise rules.crest.", unit="")
CLIMB = Rule("no climbing", "the way climbs {} on the flank", "Raise grade, or use route=search.")
BEND = Rule("bend", "the deck bends by {} off a landing", "Raise route.radius or rules.max_bend.", unit="degrees")
CLEARANCE = Rule("clearance", "the top, with its margin, is {} over the ground", "Lower grade or rules.margin.")
BRIDGE = Rule("river", "the top is only {} over a river", "Change route.waypoints, or lower rules.river.")
HEIGHT = Rule("height", "the centre line is {} over the ground", "Raise route.max_height.")
GROUND = Rule("ground", "{} of the centre line is over a void or off the map", REROUTE)


@dataclass(frozen=True, kw_only=True)
class DeckLine:
    """A line of deck as markers.json gives it. `before` is the point on another floor from which one comes onto it.

    On a line `from_yard`, that floor is the yard, and the rules hold at the gate as at any joint.
    """

    name: str
    points: np.ndarray
    landings: np.ndarray
    before: np.ndarray
    from_yard: bool = False
    street: int | None = None
    no_climb: np.ndarray | None = None
    max_height: float | None = None


def check_line(solids: Solids, line: DeckLine, terrain: Heightfield, deck: Deck, rules: Rules) -> list[Finding]:
    apart = plan_lengths(line.points[0] - line.before) > CRACK
    walked = np.r_[line.before[None], line.points] if apart else line.points
    inner, radius = deck.width / 2 - deck.parapet_thickness, deck.radius
    # Inside a bend, the next piece's parapet turns a little way into this piece's width.
    clear = max(inner * math.cos(math.radians(rules.max_bend)) - deck.parapet_thickness / 2, min(radius, inner * 0.9))
    halves = np.full(len(walked) - 1, clear)
    # Across a landing, the room behind the line is only as deep as the stub is long.
    first = line.landings.reshape(-1, 2)[:, 0].astype(np.int64) + int(apart)
    stubs = plan_lengths(walked[first + 1] - walked[first])
    halves[first + 1] = np.clip(stubs - 1.5 * deck.parapet_thickness, min(radius, clear), clear)
    findings = check_walk(solids, Paths.along([walked], inner - radius, halves), rules)

    points = walked if line.from_yard else line.points
    skipped = len(points) - len(line.points)
    carrier, ends, floors = _carriers(solids, points)
    middles = (points[:-1] + points[1:]) / 2
    findings += MARKERS.at_most(CRACK, np.abs(ends - np.c_[points[:-1, 1], points[1:, 1]]).max(axis=1), middles)
    if np.isfinite(ends).all():
        level = on_landing(len(points), line.landings + skipped)
        findings += _profile(solids, points, carrier, ends, level, rules)
        if line.no_climb is not None:
            climbs = (ends[:, 1] - ends[:, 0])[skipped:]
            findings += CLIMB.at_most(0.0, climbs[line.no_climb], middles[skipped:][line.no_climb])
        margins = np.c_[np.arange(len(level)) >= skipped, level] * rules.margin
        findings += _clearance(solids, carrier, margins, terrain, rules)
    findings += _centre_line(line, terrain)
    street = carrier[:0] if line.street is None else carrier[line.street + skipped :]
    findings += check_edges(solids, floors, street, terrain, deck, rules)
    return [replace(finding, on=line.name) for finding in findings]


def _carriers(solids: Solids, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The box that carries each stretch, its top's height at both ends (infinite if none), and the line's floors."""
    steps = np.diff(points, axis=0)
    runs = plan_lengths(steps)
    among = (solids.tag == "floor") & (solids.part == "deck")
    tops = solids.trace(points[:-1], points[1:] + steps * (CRACK / runs)[:, None], among, UNDERFOOT, UNDERFOOT)
    whole = tops[(tops.enter < CRACK) & (tops.leave > runs[tops.line] - CRACK)]
    offsets = np.c_[whole.above, whole.above + whole.gain * runs[whole.line]]
    order = np.lexsort((np.abs(offsets).max(axis=1), whole.line))
    best = order[np.diff(whole.line[order], prepend=-1) > 0]
    carrier, ends = np.full(len(runs), -1), np.full((len(runs), 2), np.inf)
    carrier[whole.line[best]], ends[whole.line[best]] = whole.box[best], offsets[best]
    past_end = tops.box[(tops.line == len(runs) - 1) & (tops.leave > runs[-1] + CRACK / 2)]
    return carrier, ends + np.c_[points[:-1, 1], points[1:, 1]], np.union1d(carrier[carrier >= 0], past_end)


def _profile(
    solids: Solids, points: np.ndarray, carrier: np.ndarray, ends: np.ndarray, level: np.ndarray, rules: Rules
) -> list[Finding]:
    steps, axes = np.diff(points, axis=0), solids.axes[carrier]
    slope = (ends[:, 1] - ends[:, 0]) / plan_lengths(steps)
    tilt = plan_lengths(axes[:, 1]) / axes[:, 1, 1]
    # A box's heading is whichever of its four level directions is nearest the line's. As complex numbers, they divide.
    ways = np.c_[axes[:, ::2, 0] + 1j * axes[:, ::2, 2]] @ np.array([[1, 0, -1, 0], [0, 1, 0, -1]])
    nearest = np.abs(np.angle(ways / (steps[:, :1] + 1j * steps[:, 2:]))).argmin(axis=1)
    heading = ways[np.arange(len(ways)), nearest]
    bends, off_landing = np.abs(np.angle(heading[1:] / heading[:-1], deg=True)), ~(level[1:] & level[:-1])
    return [
        *LANDING.at_most(0.0, tilt[level], points[:-1][level]),
        *CREST.at_most(rules.crest, -np.diff(slope), points[1:-1]),
        *BEND.at_most(rules.max_bend, bends[off_landing], points[1:-1][off_landing]),
    ]


def _clearance(
    solids: Solids, carrier: np.ndarray, margins: np.ndarray, terrain: Heightfield, rules: Rules
) -> list[Finding]:
    """`margins` holds how far each carrier's top is grown to the sides and at the ends."""
    middle, side, ahead = solids.tops(carrier)
    side, ahead = (arm * (1 + margins[:, i] / plan_lengths(arm))[:, None] for i, arm in enumerate((side, ahead)))
    gaps = gaps_under(terrain, middle, side, ahead)
    return [
        *CLEARANCE.at_least(0.0, *extremes(terrain, gaps, LEAST)),
        *BRIDGE.at_least(rules.river, *extremes(terrain, gaps, RIVER)),
    ]


def _centre_line(line: DeckLine, terrain: Heightfield) -> list[Finding]:
    """The points stand for the boxes here, because the rule "markers" holds the two together."""
    start, steps = line.points[:-1], np.diff(line.points, axis=0)
    runs = plan_lengths(steps)
    counts = np.ceil(runs).astype(np.int64)
    piece, rank = spread(counts)
    places = start[piece] + steps[piece] * ((rank + 0.5) / counts[piece])[:, None]
    void = np.isnan(ground_at(terrain, places[:, 0], places[:, 2]))
    findings = GROUND.at_most(0.0, (runs / counts)[piece[void]].sum(keepdims=True), places[[void.argmax()]])
    if line.max_height is not None:
        thread = np.insert(left_of(steps[:, ::2]), 1, 0.0, axis=1) * (1e-6 / runs)[:, None]
        gaps = gaps_under(terrain, start + steps / 2, thread, steps / 2)
        findings += HEIGHT.at_most(line.max_height, *extremes(terrain, gaps, MOST))
    return findings
