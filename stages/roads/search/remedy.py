"""The limit to relax when there is no way, found by trying it."""

import bisect
import math
from collections.abc import Callable
from dataclasses import replace

from pipeline.stages.roads.way.request import Search

GRADES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
USUAL_WIDTH = 4.0  # m; only a wider deck is blamed


def remedy_for(search: Search, gets_through: Callable[[Search], bool]) -> str | None:
    """The overrides under which a quick search finds a way. Of the grades that do, it names the gentlest."""
    quick = replace(search, effort=search.effort / 4)
    higher = max(2 * search.max_height, search.max_height + 10)
    found = []
    if search.pieces.deck.width > USUAL_WIDTH and gets_through(_narrowed(quick)):
        found.append(f"deck.width={USUAL_WIDTH:g}, since a wider deck stands higher on a slope and turns wider")
    if gets_through(replace(quick, max_height=higher)):
        found.append(f"route.max_height={higher:g}")
    steepest = math.floor(search.pieces.rules.steepest_grade * 100) / 100
    grades = [grade for grade in (*(each for each in GRADES if each < steepest), steepest) if grade > search.grade]
    if not found and grades and gets_through(_graded(quick, steepest)):
        gentlest = bisect.bisect(grades[:-1], False, key=lambda grade: gets_through(_graded(quick, grade)))
        found.append(f"grade={grades[gentlest]:g}")
    return ", or with ".join(found) or None


def _graded(search: Search, grade: float) -> Search:
    pieces = replace(search.pieces, grade=grade, rules=replace(search.pieces.rules, grade=grade))
    return replace(search, grade=grade, pieces=pieces)


def _narrowed(search: Search) -> Search:
    pieces = replace(search.pieces, deck=replace(search.pieces.deck, width=USUAL_WIDTH))
    return replace(search, pieces=pieces, hairpin=replace(search.hairpin, width=USUAL_WIDTH))
