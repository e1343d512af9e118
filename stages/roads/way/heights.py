"""The lowest deck over a line that keeps every rule. Each rule is linear in the joints' heights."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pipeline import BuildError
from pipeline.stages.deck.shape import (
    Deck,
    Rectangles,
    Rules,
    landing_rectangles,
    on_landing,
    piece_rectangles,
    runs_and_headings,
)
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.way.clearance import outline
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.overlap import overlaps, pick
from pipeline.stages.roads.way.programme import Rows, solve

SPARE = 0.001  # m kept in hand at each joint, so that the rules still hold on heights that a file has rounded
STREET_PRICE = 25.0  # m of way that is sooner raised than the street's edge, by as much
CROSSINGS_TRIED = 3  # up to this many crossings are tried both ways up

# What a rule asks, and what to change when it cannot be kept. A failure names the first whose waiver gives a deck.
RULES = {
    "headroom": (
        "the way clears itself by rules.headroom where it passes over itself",
        "Raise grade or hairpin.across, or lower rules.headroom",
    ),
    "max height": (
        "the deck stands no higher than route.max_height",
        "Raise route.max_height, narrow deck.width, or move town.at if that is the street",
    ),
    "no climbing": ("the way never climbs on the flank", "Raise grade, move start, or use route=search"),
    "ramp": ("no ramp is steeper than grade and rules.max_ramp allow", "Move start, or raise rules.max_ramp"),
    "crest": ("the slope falls by no more than rules.crest at a joint", "Lower grade, or raise rules.crest"),
    "ends": ("the deck meets the level at its ends", "Move start, or lower grade"),
}


class NoDeck(BuildError):
    """No heights keep the rules. `places` holds every (x, z) at which the rule that is named breaks."""

    def __init__(self, message: str, places: np.ndarray | None = None) -> None:
        super().__init__(message)
        self.places = np.zeros((0, 2)) if places is None else places


def lowest_deck(
    terrain: Heightfield,
    line: Line,
    deck: Deck,
    rules: Rules,
    lift: float,
    *,
    first: float | None = None,
    last: float | None = None,
    foot: int = 0,
    street: int | None = None,
    max_height: float | None = None,
) -> np.ndarray:
    """The height of the deck's top at each joint, for the least mean height along the line.

    `first` and `last` fix an end to a level floor. The way does not climb before joint `foot`, and from joint `street`
    on it lies as close to the ground as it can. Its centre line stays within `max_height` of the ground.
    """
    plan = line.points
    street = len(plan) - 1 if street is None else street
    runs, _ = runs_and_headings(plan)
    level = on_landing(len(plan), line.landings)
    surface = _Surface(line, runs, level)
    floor = ground_at(terrain, *plan.T) + lift
    if np.isnan(floor).any():
        places = plan[np.isnan(floor)]
        raise NoDeck(f"The way leaves the ground's edge at {_place(places[0])}. Move start or town.at.", places)
    cost = (np.r_[runs, 0.0] + np.r_[0.0, runs]) / 2

    widened = surface.rectangles(deck.width, rules.margin)
    ground = outline(terrain, widened, river=rules.river)
    # A top that grazes the ground flickers when drawn. The street and the ends have a level to meet, so they may.
    under = widened.joint[ground.rectangle]
    skin = np.where((under > 0) & (under < min(street, len(runs) - 1)), lift / 2, 0.0) + 4 * SPARE
    rows = [replace(surface.rows("clearance", widened, ground.rectangle, ground.along), low=ground.height + skin)]
    rows += _slope_rows(plan, runs, level, foot, rules)
    ends = {joint: height for joint, height in ((0, first), (len(runs), last)) if height is not None}
    rows += _crest_rows(plan, runs, level, rules.crest, list(ends))
    for joint, height in ends.items():
        rows.append(Rows("ends", np.array([[joint]]), np.ones(1), plan[[joint]], height, height))
        floor[joint] = min(floor[joint], height)
    if last is None:
        rows += _street_rows(terrain, surface, widened, street, rules)

    # The limit on height seldom binds, so it joins the programme only when the deck without it is too high.
    limit = [] if max_height is None else [_height_limit(terrain, line, runs, max_height)]
    heights = solve(cost, floor, rows)
    crossings = list(_headroom_rows(surface, deck, rules))
    if heights is not None and not crossings and all((row.excess(heights) <= 0).all() for row in limit):
        return heights
    attempts = [rows + limit + chosen for chosen in _ways_up(crossings, floor if heights is None else heights)]
    decks = [found for attempt in attempts if (found := solve(cost, floor, attempt)) is not None]
    if not decks:
        raise _blame(cost, floor, attempts[0])
    return min(decks, key=lambda found: float(cost @ found))


def height_over_ground(terrain: Heightfield, line: Line, heights: np.ndarray) -> tuple[float, float]:
    """The most and the mean that the centre line stands over the ground."""
    runs, _ = runs_and_headings(line.points)
    highest = _height_limit(terrain, line, runs, SPARE).excess(heights).max()
    along = Polyline(line.points).stations
    count = int(along[-1]) + 1
    x, z, y = (np.interp((np.arange(count) + 0.5) * along[-1] / count, along, v) for v in (*line.points.T, heights))
    return float(highest), float(np.nanmean(y - ground_at(terrain, x, z)))


class _Surface:
    """The deck's top, as rectangles whose heights are linear in those of two joints."""

    def __init__(self, line: Line, runs: np.ndarray, level: np.ndarray) -> None:
        self.line, self.runs, self.level = line, runs, level

    def rectangles(self, width: float, margin: float) -> Rectangles:
        """Pieces and landings, in the order of the way."""
        kinds = [kind(self.line.points, self.line.landings, width, margin) for kind in
                 (piece_rectangles, landing_rectangles)]  # fmt: skip
        both = Rectangles(*map(np.concatenate, zip(*(vars(kind).values() for kind in kinds), strict=True)))
        return pick(both, np.argsort(both.joint))

    def rows(self, rule: str, rectangles: Rectangles, which: np.ndarray, along: np.ndarray) -> Rows:
        """Unbounded rows whose values are the top's height at these points."""
        joint = rectangles.joint[which]
        share = np.where(self.level[joint], 0.0, along / self.runs[joint])
        at = rectangles.origin[which] + rectangles.heading[which] * along[:, None]
        return Rows(rule, np.c_[joint, joint + 1], np.c_[1 - share, share], at)


def _slope_rows(plan: np.ndarray, runs: np.ndarray, level: np.ndarray, foot: int, rules: Rules) -> list[Rows]:
    piece = np.arange(len(runs))
    rise = rules.ramp_limit * runs - 2 * SPARE

    def rises(rule: str, chosen: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> Rows:
        return Rows(rule, np.c_[chosen, chosen + 1], np.array([-1.0, 1.0]), plan[chosen], low, high)

    return [
        rises("landing", piece[level], 0.0, 0.0),
        rises("ramp", piece[~level], -rise[~level], rise[~level]),
        rises("no climbing", piece[~level & (piece < foot)], -np.inf, 0.0),
    ]


def _crest_rows(plan: np.ndarray, runs: np.ndarray, level: np.ndarray, crest: float, ends: list[int]) -> list[Rows]:
    """At every joint, and at those `ends` that meet a level floor."""
    joint = np.flatnonzero(~(level[:-1] & level[1:])) + 1
    before, after = 1 / runs[joint - 1], 1 / runs[joint]
    weights, high = np.c_[-before, before + after, -after], crest - SPARE * (before + after)
    rows = [Rows("crest", np.c_[joint - 1, joint, joint + 1], weights, plan[joint], high=high)]
    for end in ends:
        inner, slope = (end - 1, 1 / runs[-1]) if end else (1, 1 / runs[0])
        weights = np.array([slope, -slope])
        rows.append(Rows("crest", np.array([[end, inner]]), weights, plan[[end]], high=crest - SPARE * slope))
    return rows


def _street_rows(terrain: Heightfield, surface: _Surface, widened: Rectangles, street: int, rules: Rules) -> list[Rows]:
    """The wish to step off the street, or off the way's end. Ground that is too steep for it gets a parapet."""
    plan = surface.line.points
    high = rules.edge_limit - 4 * SPARE
    if street == len(plan) - 1:
        end = ground_at(terrain, *plan[-1]) + high
        return [Rows("street", np.array([[street]]), np.ones(1), plan[-1:], high=end, price=STREET_PRICE)]
    pieces = pick(widened, widened.joint >= street)
    low = outline(terrain, pieces, lowest=True)
    return [
        replace(surface.rows("street", pieces, low.rectangle, low.along), high=low.height + high, price=STREET_PRICE)
    ]


def _height_limit(terrain: Heightfield, line: Line, runs: np.ndarray, limit: float) -> Rows:
    _, heading = runs_and_headings(line.points)
    none = np.zeros(len(runs))
    centre = Rectangles(np.arange(len(runs)), line.points[:-1], heading, none, runs, none)
    low = outline(terrain, centre, lowest=True)
    rows = _Surface(line, runs, none.astype(bool)).rows("max height", centre, low.rectangle, low.along)
    return replace(rows, high=low.height + limit - SPARE)


def _headroom_rows(surface: _Surface, deck: Deck, rules: Rules) -> Iterator[tuple[Rows, Rows]]:
    """For each crossing, the rows that put the earlier stretch over the later, and those that put it under."""
    tops = surface.rectangles(deck.width, 0.0)
    corners, first, second = overlaps(tops, deck.width)
    gap = rules.clear_height + deck.thickness * np.hypot(1.0, rules.ramp_limit) + 0.05
    breaks = np.flatnonzero((np.diff(first) > 2) | (np.abs(np.diff(second)) > 12)) + 1
    for crossing in np.split(np.arange(len(first)), breaks) if len(first) else []:
        at = corners[crossing]
        early, late = (
            surface.rows("headroom", tops, which, ((at - tops.origin[which]) * tops.heading[which]).sum(1))
            for which in (first[crossing], second[crossing])
        )
        over = Rows("headroom", np.c_[early.joints, late.joints], np.c_[early.weights, -late.weights], at, low=gap)
        yield over, replace(over, weights=-over.weights)


def _ways_up(crossings: list[tuple[Rows, Rows]], guess: np.ndarray) -> list[list[Rows]]:
    """The choices of which stretch lies on top, the one nearest to `guess` first."""
    ranked = [sorted(pair, key=lambda rows: float(rows.excess(guess).mean())) for pair in crossings]
    tried = None if len(crossings) <= CROSSINGS_TRIED else 1
    return [list(chosen) for chosen in itertools.islice(itertools.product(*ranked), tried)]


def _blame(cost: np.ndarray, floor: np.ndarray, rows: list[Rows]) -> NoDeck:
    present = [rule for rule in RULES if any(each.rule == rule and len(each.joints) for each in rows)]
    for waive in [[rule] for rule in present] + [present]:
        heights = solve(cost, floor, rows, waive)
        if heights is not None:
            break
    assert heights is not None, "a deck that may break every rule but clearance always exists"
    worst = max((each for each in rows if each.rule in waive), key=lambda each: each.excess(heights).max(initial=0))
    excess = worst.excess(heights)
    promise, remedy = RULES[worst.rule]
    amount = f"{excess.max():.2f}" + ("" if worst.rule == "crest" else " m")
    return NoDeck(
        f"No deck keeps the {worst.rule} rule ({promise}): the nearest misses it by {amount} "
        f"at {_place(worst.at[excess.argmax()])}. {remedy}.",
        worst.at[excess > 1e-7],
    )


def _place(point: np.ndarray) -> str:
    return f"x={point[0]:.0f}, z={point[1]:.0f}"
