"""A deck between two places or roads: the best pair of ends between which the search finds a way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Any

import numpy as np

from pipeline import BuildError, InputError, Key, Range, stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import DECK, Road, Span
from pipeline.stages.roads.deck.ends import THRESHOLD, Ends, Terminal
from pipeline.stages.roads.deck.pairing import Barred, best_pairs, with_run_out
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.heights import lowest_deck
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Point, Pose, SearchConfig


@dataclass(frozen=True)
class Linking:
    detour_price: Annotated[float, Range(ge=0)]
    attempts: Annotated[int, Range(ge=1, le=100)]
    search: SearchConfig


LinkingConfig = Annotated[Linking, Key("spur")]


@dataclass(frozen=True)
class DeckSearch:
    linking: Linking | None


@stage
def deck_search(*, linking: LinkingConfig, places: Annotated[Any, Key("places")]) -> DeckSearch:
    """For the decks between places. The seeds' world has none, so there a new grade does not wake the roads."""
    return DeckSearch(None if places is None else linking)


@dataclass(frozen=True, eq=False)
class Link:
    """`start` is the joint or the gate at which the `road` begins. Its nodes are left unnamed."""

    road: Road
    start: int


class NoRunOut(BuildError):
    """No deck can leave a terminal."""

    def __init__(self, terminal: Terminal) -> None:
        super().__init__(f"{terminal.name} has no level place with free ground within route.max_height under it.")
        self.terminal = terminal


def link(
    terrain: Heightfield,
    name: str,
    start: Terminal,
    goal: Terminal,
    barred: Barred,
    config: Linking,
    via: Sequence[Point] = (),
) -> Link:
    """`barred` holds all that the deck keeps off, but for the two terminals' own ground."""
    search = config.search
    goal, start = (
        _with_run_out(terrain, one, barred.and_(other), config) for one, other in ((goal, start), (start, goal))
    )
    trouble = BuildError(f"no level place on {start.name} has open ground that leads to {goal.name}.")
    for first, last in islice(best_pairs(terrain, start, goal, barred, search, via), config.attempts):
        leave, arrive = _pose(first, 1, start.name), _pose(last, -1, goal.name)
        lead = np.vstack([first.leads, first.at])
        banks = [
            Area(tuple(end.at[::2] - THRESHOLD * end.outward), each.elbow)
            for end, each in ((first, start), (last, goal))
            if each.elbow
        ]
        try:
            line = find_way(
                terrain,
                leave,
                arrive,
                search,
                waypoints=via,
                keep_out=[*barred.and_(start).and_(goal).areas, *banks],
                clear_of=[*barred.lines, Line(lead[:, ::2])],
            )
            heights = lowest_deck(
                terrain,
                line,
                search.pieces.deck,
                search.pieces.rules,
                search.lift,
                first=leave.height,
                last=arrive.height,
                max_height=search.max_height,
            )
        except InputError:
            raise
        except BuildError as error:
            trouble = error
            continue
        points = np.vstack([lead, np.insert(line.points, 1, heights, axis=1), last.at])
        return Link(_road(name, first, points.round(6), line.landings + len(lead), last, config), int(first.index))
    raise trouble


def _road(name: str, first: Ends, built: np.ndarray, landings: np.ndarray, last: Ends, config: Linking) -> Road:
    before = len(first.approaches)
    return Road(
        name,
        DECK,
        config.search.pieces.deck.width,
        start="",
        end="",
        points=np.vstack([first.approaches, built, last.approaches[::-1]]),
        spans=(Span("bridge", before, before + len(built) - 1),),
        serves=(name,),
        landings=tuple(map(tuple, (landings + before).tolist())),
    )


def _with_run_out(terrain: Heightfield, terminal: Terminal, barred: Barred, config: Linking) -> Terminal:
    ends = with_run_out(terrain, terminal.ends, barred.areas, config.search)
    if not len(ends.index):
        raise NoRunOut(terminal)
    return replace(terminal, ends=ends)


def _pose(end: Ends, sign: int, name: str) -> Pose:
    x, y, z = (end.at + np.insert(end.outward, 1, 0.0) * THRESHOLD).tolist()
    return Pose((x, z), tuple((sign * end.outward).tolist()), y, key=name)
