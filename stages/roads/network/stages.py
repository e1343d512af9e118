"""The stages that list a level's roads, lay each, and make one network of them."""

from dataclasses import replace
from typing import Annotated

from pipeline import Item, Key, Range, stage
from pipeline.stages.geometry.areas import KeepOut, shape_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, RoadClasses
from pipeline.stages.roads.alignment.request import SearchConfig
from pipeline.stages.roads.deck.link import LinkingConfig
from pipeline.stages.roads.network.assemble import assemble
from pipeline.stages.roads.network.deck import lay_deck_link
from pipeline.stages.roads.network.keys import JoiningConfig, RoadsConfig, RoutingConfig
from pipeline.stages.roads.network.lay import lay_link
from pipeline.stages.roads.network.links import Planner
from pipeline.stages.roads.network.minding import Surroundings
from pipeline.stages.roads.network.ways import Laid, Link


@stage
def links(
    watered: Heightfield,
    footing: dict[str, Footing],
    *,
    roads: RoadsConfig,
    classes: RoadClasses,
    joining: JoiningConfig,
    search: Annotated[SearchConfig, Key("network.search")],
    keep_out: KeepOut,
    deck: LinkingConfig,
    seed: Annotated[int, Key("seed"), Range(ge=0)],
) -> list[Item[Link]]:
    """The roads that the config names, and those that join the places which they leave apart."""
    items = Planner(watered, footing, roads, classes, joining, search, shape_of(keep_out), seed).items()
    return [
        replace(each, value=replace(each.value, deck=deck)) if DECK in each.value.classes else each for each in items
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
    around = Surroundings(footing, link, [area.shape for area in keep_out])
    if item.deck:
        return lay_deck_link(watered, item, around, item.deck)
    return lay_link(watered, item, around, classes, routing)


@stage(joins="layouts")
def network(footing: dict[str, Footing], link: dict[str, Laid]) -> Level:
    """The roads between places, cut into edges at their junctions."""
    return assemble([link[name] for name in sorted(link)], footing)
