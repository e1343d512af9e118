"""The decks of a network. One that junctions have cut into several roads is still laid and checked whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stages.model.road import DECK, Opening, Road


@dataclass(frozen=True, eq=False)
class Run:
    """`points` is the part on boxes, and `before` and `after` lead to it from its nodes, on other floors.

    It does not climb over its first `no_climb` pieces. From the joint `street` on, it is a street.
    """

    name: str
    start: str
    points: np.ndarray
    landings: np.ndarray
    before: np.ndarray
    after: np.ndarray
    no_climb: int
    street: int | None
    openings: tuple[Opening, ...]


def runs_of(roads: Sequence[Road]) -> list[Run]:
    decks = [road for road in roads if road.road_class == DECK]
    carries_on = {(road.start, road.serves): road for road in decks if road.spans and road.spans[0].first == 0}
    following = {
        road.id: carries_on.get((road.end, road.serves))
        for road in decks
        if road.spans and road.spans[0].last == len(road.points) - 1
    }
    later = {road.id for road in following.values() if road}
    runs = []
    for road in (road for road in decks if road.spans and road.id not in later):
        chain = [road]
        while after := following.get(chain[-1].id):
            chain.append(after)
        runs.append(_joined(chain))
    return runs


def _joined(chain: list[Road]) -> Run:
    line = np.vstack([chain[0].points[:1], *(road.points[1:] for road in chain)])
    starts = np.cumsum([0, *(len(road.points) - 1 for road in chain[:-1])]).tolist()
    first, last = chain[0].spans[0].first, starts[-1] + chain[-1].spans[0].last
    placed = [(start - first, road) for start, road in zip(starts, chain, strict=True)]
    landings = [np.add(landing, start) for start, road in placed for landing in road.landings]
    return Run(
        name=chain[0].id,
        start=chain[0].start,
        points=line[first : last + 1],
        landings=np.array(landings, dtype=np.int64).reshape(-1, 2),
        before=line[:first],
        after=line[last + 1 :],
        no_climb=max((start + road.no_climb for start, road in placed if road.no_climb), default=0),
        street=next((start for start, road in placed if road.place), None),
        openings=tuple(opening for road in chain for opening in road.openings),
    )
