"""What a user says about a level's roads."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pipeline import InputError, Key, Range, did_you_mean
from pipeline.stages.model.road import DECK, RoadClass
from pipeline.stages.roads.alignment.request import Price, SearchConfig

MOST_ROADS, MOST_VIAS = 1000, 100

Share = Annotated[float, Range(gt=0, le=1)]


@dataclass(frozen=True)
class RoadKeys:
    """With neither `from` nor `to`, it changes the road of the same id that joins two places by itself."""

    from_: str | None = None
    to: str | None = None
    class_: str | None = None
    via: list[tuple[float, float]] = field(default_factory=list)
    seed: Annotated[int, Range(ge=0)] | None = None

    @property
    def ends(self) -> tuple[str, ...]:
        return tuple(end for end in (self.from_, self.to) if end is not None)


@dataclass(frozen=True)
class Routing:
    junction_price: Price
    junction_grade: Annotated[float, Range(gt=0, le=0.6)]
    junction_spacing: Annotated[float, Range(ge=15, le=500)]
    rest_every: Annotated[float, Range(ge=50)]
    dearest: Annotated[float, Range(ge=1)]
    search: SearchConfig


@dataclass(frozen=True)
class Joining:
    joins: list[str]
    loop_detour: Annotated[float, Range(ge=0)]
    loop_saving: Annotated[float, Range(ge=0)]
    sharing: Share
    named_sharing: Share
    variety: Annotated[float, Range(ge=0, le=3)]
    reroll: Annotated[float, Range(ge=0, le=3)]


RoadsConfig = Annotated[dict[str, RoadKeys], Key("roads")]
RoutingConfig = Annotated[Routing, Key("network")]
JoiningConfig = Annotated[Joining, Key("network")]


def check_roads(
    roads: Mapping[str, RoadKeys], places: Collection[str], classes: Mapping[str, RoadClass], joins: list[str]
) -> None:
    if len(roads) > MOST_ROADS:
        raise InputError(f"roads: a level may name {MOST_ROADS:,} roads, and this names {len(roads):,}.")
    if roads and not places:
        raise InputError(f"roads.{next(iter(roads))} needs places to join. Give places, or places=auto.")
    if DECK in classes:
        raise InputError(f"road_classes.{DECK}: a deck has its own rules. Set deck.* and route.* for it.")
    if not joins:
        raise InputError("network.joins is empty. Name a class, such as network.joins=[road].")
    for name in joins:
        _check_class("network.joins", name, list(classes))
    seen = {name.casefold(): f"places.{name}" for name in places}
    for name, road in roads.items():
        key = f"roads.{name}"
        if not re.fullmatch(r"\w[\w-]{0,129}", name):
            raise InputError(f"{key}: an id has up to 130 letters, digits, _ and -.")
        if (twin := seen.setdefault(name.casefold(), key)) != key:
            alike = "have one id" if twin.partition(".")[2] == name else "differ only by case"
            raise InputError(f"{twin} and {key} {alike}. Rename one of them.")
        if road.class_ is not None:
            _check_class(f"{key}.class", road.class_, [*classes, DECK])
        if road.class_ == DECK and road.seed is not None:
            raise InputError(f"{key}.seed: a deck's line owes nothing to chance. Lead it with {key}.via.")
        if len(road.via) > MOST_VIAS:
            raise InputError(f"{key}.via: a road may have {MOST_VIAS} points, and this has {len(road.via)}.")
        if road.ends:
            _check_ends(name, roads, places)


def _check_class(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise InputError(f"{key}: {name} is not a class.{did_you_mean(name, known)} Classes: {', '.join(known)}.")


def _check_ends(name: str, roads: Mapping[str, RoadKeys], places: Collection[str]) -> None:
    road, known = roads[name], [*places, *(each for each in roads if roads[each].ends)]
    for word, end in (("from", road.from_), ("to", road.to)):
        key = f"roads.{name}.{word}"
        if end is None:
            raise InputError(f"{key} is needed: give a place or another road.")
        if end == name:
            raise InputError(f"{key} names the road itself. Give a place or another road.")
        if end not in known:
            raise InputError(f"{key}: {end} is neither a place nor a named road.{did_you_mean(end, known)}")
        if end in roads and roads[end].class_ == DECK and road.class_ != DECK:
            raise InputError(
                f"{key}: roads.{end} is a deck, which only a deck can join. Name a place at one of its ends."
            )
    if road.from_ == road.to:
        raise InputError(f"roads.{name}.to: the road would begin and end at {road.to}. Give two different ends.")
    for place, other in (road.ends, road.ends[::-1]):
        if other in roads and place in roads[other].ends and not road.via:
            raise InputError(
                f"roads.{name}.to: roads.{other} already ends at {place}. Name another end, or give roads.{name}.via."
            )
