"""From the steps that a search found to a line of pieces on which a deck is proved to fit."""

import contextlib

import numpy as np

from pipeline.stages.deck.shape import piece_rectangles
from pipeline.stages.geometry.water import sea_level_of
from pipeline.stages.roads.search.ends import end_states, with_leads
from pipeline.stages.roads.search.problem import Problem
from pipeline.stages.roads.search.steps import Land
from pipeline.stages.roads.search.tidy import tidy
from pipeline.stages.roads.search.trace import trace
from pipeline.stages.roads.way.clearance import outline
from pipeline.stages.roads.way.heights import NoDeck, lowest_deck
from pipeline.stages.roads.way.line import CREST_JOINTS, Line, cut

CREST_REACH = 50.0  # m round a place where the heights fail within which the line is cut finer


def finish(problem: Problem, land: Land, steps: np.ndarray) -> Line:
    """The search only probes the ground. If the exact rules refuse its tidied line, that is tidied again with closer
    probes and a lower ceiling, and at the last the line is tried as it was found. Raises NoDeck if none will do.
    """
    ends = end_states(land, problem)
    tidied = steps
    for probed, sweeps in ((land, 3), (land._replace(probe=1.0, leap=1, ceiling=0.95 * land.ceiling), 1)):
        tidied = tidy(probed, tidied, ends[1].goal, problem.stops[1:-1].copy(), sweeps)
        with contextlib.suppress(NoDeck):
            return _proved(problem, with_leads(land, tidied, ends))
    return _proved(problem, with_leads(land, steps, ends))


def _proved(problem: Problem, steps: np.ndarray) -> Line:
    dense = trace(steps, problem.search.spacing)
    keep = np.zeros(len(dense.points), dtype=bool)
    keep[-CREST_JOINTS - 1 :] = problem.goal.heading is not None or problem.goal.height is not None
    line = cut(dense, problem.search.pieces, keep)
    _check_dry(problem, line)
    try:
        return _with_deck(problem, line)
    except NoDeck as failure:
        # The crest rule counts by joints, so shorter pieces get over a ridge lower.
        for place in np.unique(failure.places.round(-1), axis=0):
            keep |= np.hypot(*(dense.points - place).T) < CREST_REACH
    return _with_deck(problem, cut(dense, problem.search.pieces, keep))


def _with_deck(problem: Problem, line: Line) -> Line:
    search, goal = problem.search, problem.goal
    lowest_deck(
        problem.terrain,
        line.then(goal.street) if goal.street else line,
        search.pieces.deck,
        search.pieces.rules,
        search.lift,
        first=problem.start.height,
        last=goal.height,
        street=len(line.points) - 1,
        max_height=search.max_height,
    )
    return line


def _check_dry(problem: Problem, line: Line) -> None:
    centre = piece_rectangles(line.points, line.landings[:0], 0.0)
    ground = outline(problem.terrain, centre, lowest=True)
    wet = ground.void.copy()
    depth = sea_level_of(problem.terrain) - ground.height
    wet[ground.rectangle[depth > 0.01]] = True
    # A sea may lie exactly at its level. But where two shores meet in a line of no width, there is no water.
    stretch = (np.diff(ground.rectangle) == 0) & (np.diff(ground.along) > 1.0)
    wet[ground.rectangle[1:][stretch & (depth[1:] >= 0) & (depth[:-1] >= 0)]] = True
    wet[[0, -1]] = False  # an end may lie on the very edge
    if wet.any():
        x, z = centre.origin[wet][0]
        raise NoDeck(f"It clips water or a void at x={x:.0f}, z={z:.0f}.", centre.at(centre.ahead / 2, 0.0)[wet])
