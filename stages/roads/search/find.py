"""The search router: a way between two poses on any terrain, or the reason that there is none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.areas import Area, shape_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.search.ends import end_states
from pipeline.stages.roads.search.explore import Effort, explore
from pipeline.stages.roads.search.finish import finish
from pipeline.stages.roads.search.guide import discs, obstacle_table, survey
from pipeline.stages.roads.search.problem import Problem
from pipeline.stages.roads.search.refusal import Refusal
from pipeline.stages.roads.search.remedy import remedy_for
from pipeline.stages.roads.search.steps import COST, Land
from pipeline.stages.roads.search.tidy import reverse, walked
from pipeline.stages.roads.way.heights import NoDeck
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point, Pose, Search


@dataclass(frozen=True)
class Attempt:
    backward: bool
    room: float  # how far round the stops it may roam, in straight-line lengths of the way
    detour: float  # and how far from the way that looks cheapest, as a multiple of its cost
    nodes: int  # the most in its guide; a finer guide sees the gorges that trap a long way
    effort: Effort


# Most ways fall to the first attempt. A hard end is best left first, so the attempts take turns from either end.
ATTEMPTS = (
    Attempt(False, 0.5, 1.1, 150_000, Effort(poses=30_000, greed=2.5, stride=6.0, boredom=0.1)),
    Attempt(True, 0.5, 1.5, 600_000, Effort(poses=30_000, greed=3.5, stride=6.0, boredom=0.1)),
    Attempt(False, 4.0, math.inf, 2_200_000, Effort(poses=100_000, greed=6.0, stride=4.0, boredom=0.3)),
    Attempt(True, 4.0, math.inf, 2_200_000, Effort(poses=100_000, greed=6.0, stride=4.0, boredom=0.3)),
)
POSES_A_METRE = 3  # more for each attempt, by the least length that the way can have
MOST_POSES = 4_000_000
LONGEST = 500_000.0  # m
SECOND_THOUGHTS = (0.72, 0.58)  # shares of the greed at which a way that came easily is sought again, while that gains
DETOURS = 1  # times that an attempt is made again, round the places where the exact rules refused its line
POST_ROOM = 4.0  # deck widths from a stop within which no such place is avoided
EASY = 5_000  # poses for each of those, and one more a metre


def find_way(
    terrain: Heightfield,
    start: Pose,
    goal: Pose,
    search: Search,
    *,
    waypoints: Sequence[Point] = (),
    keep_out: Sequence[Area] = (),
    clear_of: Sequence[Line] = (),
    advise: bool = True,
) -> Line:
    """A line, cut into pieces, from `start` through the waypoints to `goal`, over which a deck keeps every rule.

    It stays off `keep_out`, `search.keep_out` and the decks `clear_of`, but for a short straight out of an end that
    has a heading, which may therefore lie on one of them. With `advise`, a refusal tries what would help.
    """
    steepest = search.pieces.rules.ramp_limit
    if search.grade > steepest:
        raise InputError(
            f"grade={search.grade:g} is steeper than a ramp may be ({steepest:.3g}). "
            "Lower grade, or raise rules.max_ramp and character.slope_limit."
        )
    shape_of(search.keep_out)  # refuses an area that covers nothing
    stops = _stops(start, waypoints, goal, search.pieces.deck.width)

    def problem_under(limits: Search) -> Problem:
        obstacles = obstacle_table(terrain, stops[[0, -1]], [*keep_out, *limits.keep_out], clear_of, limits)
        return Problem(terrain, start, goal, stops, obstacles, limits)

    problem = problem_under(search)
    refusal = Refusal(problem)
    refusal.check_stops()
    for attempt in ATTEMPTS:
        posed: Problem | None = problem
        for _ in range(1 + DETOURS):
            if posed is None or (arrival := _arrival(posed, attempt, refusal)) is None:
                break
            try:
                return finish(posed, *arrival)
            except NoDeck as failure:
                refusal.no_deck = failure
                posed = _round_the_trouble(posed, failure.places)

    def gets_through(eased: Search) -> bool:
        return _arrival(problem_under(eased), ATTEMPTS[2], None) is not None

    raise refusal.no_way(remedy_for(search, gets_through) if advise else None)


def _stops(start: Pose, waypoints: Sequence[Point], goal: Pose, width: float) -> np.ndarray:
    """The ends, and the waypoints but those that all but repeat the stop before them or the goal."""
    stops = [start.at]
    for point in waypoints:
        if math.dist(point, stops[-1]) > 2 * width:
            stops.append(point)
    while len(stops) > 1 and math.dist(stops[-1], goal.at) <= 2 * width:
        stops.pop()
    return np.array([*stops, goal.at], dtype=np.float64)


def _round_the_trouble(problem: Problem, places: np.ndarray) -> Problem | None:
    """The problem with a post at each place where no deck fitted. None if they are all too near a stop to avoid."""
    width = problem.search.pieces.deck.width
    places = places[np.linalg.norm(places[:, None] - problem.stops, axis=2).min(axis=1) > POST_ROOM * width]
    if not len(places):
        return None
    return replace(problem, obstacles=np.vstack([problem.obstacles, discs(places, width)]))


def _arrival(problem: Problem, attempt: Attempt, refusal: Refusal | None) -> tuple[Land, np.ndarray] | None:
    """The steps that an attempt finds, turned to run from the start."""
    search = problem.search
    runs = np.hypot(*np.diff(problem.stops, axis=0).T)
    drops = np.abs(np.diff(ground_at(problem.terrain, *problem.stops.T)))
    length, least = float(runs.sum()), float(np.maximum(runs, drops / search.grade).sum())
    if least > LONGEST:
        raise InputError(
            f"The way would be at least {least / 1000:,.0f} km long, and the limit is {LONGEST / 1000:.0f} km. "
            "Raise grade, bring start and town.at closer, or check terrain.cell."
        )
    order = -1 if attempt.backward else 1
    stops = problem.stops[::order]
    room = attempt.room * (length + 20 * search.max_height + 20 * search.radius)
    nodes = min((18 * length + 3_000) * math.sqrt(2 * attempt.room), attempt.nodes)
    guide = survey(problem.terrain, stops, problem.obstacles, search, room=room, nodes=nodes, detour=attempt.detour)
    ends = end_states(guide.land, problem)
    if refusal:
        refusal.check_ends(ends)
    source, target = ends[::order]

    poses = search.effort * (attempt.effort.poses + POSES_A_METRE * least)
    effort = replace(attempt.effort, poses=int(min(poses, MOST_POSES)))
    best = explore(guide, source.seeds, stops[1:-1], target.goal, search, effort)
    if not best.arrived:
        if refusal:
            refusal.note(best)
        return None
    easy = int(search.effort * (EASY + length))
    for share in SECOND_THOUGHTS if refusal else ():
        if 2 * len(best.tried) >= easy:
            break
        patient = replace(effort, poses=min(easy, 20 * len(best.tried)), greed=effort.greed * share)
        other = explore(guide, source.seeds, stops[1:-1], target.goal, search, patient)
        if not other.arrived or other.steps[-1, COST] >= best.steps[-1, COST]:
            break
        best = other
    return guide.land, walked(guide.land, reverse(best.steps, target.goal)) if attempt.backward else best.steps
