"""The stages that list a level's roads, lay each, and make one network of them."""

from dataclasses import replace
from typing import Annotated

from pipeline import Item, Key, Range, stage
from pipeline.stages.geometry.areas import KeepOut, shape_of
from pipeline.stages.model.finding import Findings
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, RoadClasses
from pipeline.stages.roads.alignment.request import SearchConfig
from pipeline.stages.roads.deck.link import DeckSearch
from pipeline.stages.roads.network.assemble import assemble
from pipeline.stages.roads.network.keys import JoiningConfig, RoadsConfig, RoutingConfig, check_roads
from pipeline.stages.roads.network.stopped import faults_of, laid_or_stopped, refuse_stopped
from pipeline.stages.roads.network.ways import Laid, Link


@stage
def links(
    watered: Heightfield,
    footing: dict[str, Footing],
    pinned: Pins,
    deck_search: DeckSearch,
    *,
    roads: RoadsConfig,
    classes: RoadClasses,
    joining: JoiningConfig,
    search: Annotated[SearchConfig, Key("network.search")],
    keep_out: KeepOut,
    seed: Annotated[int, Key("seed"), Range(ge=0)],
) -> list[Item[Link]]:
    """The roads that the config names, and those that join the places which they leave apart."""
    if not (footing or pinned.roads):  # so the seeds' world loads none of the router
        check_roads(roads, footing, classes, joining.joins)
        return []
    from pipeline.stages.roads.network.links import Planner

    items = Planner(watered, footing, roads, classes, joining, search, shape_of(keep_out), seed, pinned.roads).items()
    deck = deck_search.linking
    return [
        replace(each, value=replace(each.value, deck=deck)) if each.value and DECK in each.value.classes else each
        for each in items
    ]


@stage(over="links")
def link(
    watered: Heightfield,
    footing: dict[str, Footing],
    link: dict[str, Laid],
    *,
    item: Link,
    classes: RoadClasses,
    routing: RoutingConfig,
    keep_out: KeepOut,
) -> Laid:
    """One road in plan and profile, among the places and the earlier roads."""
    from pipeline.stages.roads.network.deck import lay_deck_link
    from pipeline.stages.roads.network.lay import lay_link
    from pipeline.stages.roads.network.minding import Surroundings
    from pipeline.stages.roads.network.pinned import restore_link

    around = Surroundings(footing, link, keep_out, item.pinned_later)

    def lay() -> Laid:
        if item.pin:
            return restore_link(watered, item.id, item.pin, around, classes, routing.junction_grade)
        if item.deck:
            return lay_deck_link(watered, item, around, item.deck)
        return lay_link(watered, item, around, classes, routing)

    return laid_or_stopped(lay, watered, item, around)


@stage(joins="layouts")
def network(footing: dict[str, Footing], link: dict[str, Laid], *, draft: Annotated[bool, Key("draft")]) -> Level:
    """The roads between places, cut into edges at their junctions. A draft does without those that were stopped."""
    laid = [link[name] for name in sorted(link)]
    if not draft:
        refuse_stopped(laid)
    return assemble(laid, footing)


@stage(joins="findings")
def stopped_roads(link: dict[str, Laid]) -> Findings:
    return faults_of([link[name] for name in sorted(link)])
