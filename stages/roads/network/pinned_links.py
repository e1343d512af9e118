"""How pins bear on the list of roads: which keys contradict them, and the items that carry them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import shapely

from pipeline import Item
from pipeline.stages.model.pins import RoadPin, contradiction, orphan
from pipeline.stages.model.road import DECK, RoadClass
from pipeline.stages.roads.alignment.request import Sway
from pipeline.stages.roads.network.keys import RoadKeys
from pipeline.stages.roads.network.refusal import point_text
from pipeline.stages.roads.network.ways import Link

PASSES = 1.0  # m from a via point


def check_pinned_roads(
    roads: Mapping[str, RoadKeys], pins: Mapping[str, RoadPin], classes: Mapping[str, RoadClass]
) -> None:
    """A key that is left out asks for nothing."""
    for name, pin in pins.items():
        keys, pinned = roads.get(name, RoadKeys()), f"roads.{name}"
        if pin.named and not keys.ends:
            others = [each for each in roads if roads[each].ends]
            raise orphan(pinned, [f"roads.{each}" for each in get_close_matches(name, others, cutoff=0)])
        if pin.class_ not in (*classes, DECK):
            raise contradiction("road_classes", pinned, f"is a {pin.class_}")
        for key, how in _contradictions(keys, pin, pins):
            raise contradiction(f"{pinned}.{key}", pinned, how)


def _contradictions(keys: RoadKeys, pin: RoadPin, pins: Mapping[str, RoadPin]) -> Iterator[tuple[str, str]]:
    if keys.ends and set(keys.ends) != {pin.from_, pin.to}:
        yield "from" if keys.from_ != pin.from_ else "to", f"runs from {pin.from_} to {pin.to}"
    if keys.class_ not in (None, pin.class_):
        yield "class", f"is a {pin.class_}"
    if keys.seed not in (None, pin.seed):
        yield "seed", "was laid with " + ("no seed of its own" if pin.seed is None else f"seed={pin.seed}")
    for at in keys.via:
        if not shapely.LineString(_plan_of(pin, pins)).dwithin(shapely.Point(at), PASSES):
            yield "via", f"does not pass {point_text(at)}"


def _plan_of(pin: RoadPin, pins: Mapping[str, RoadPin]) -> np.ndarray:
    steps = (step for step in pin.route if not isinstance(step, str))
    return np.vstack([np.array(pins[step.road].ways[step.way].points)[step.indices, :3:2] for step in steps])


def holding(link: Link, pins: Mapping[str, RoadPin]) -> Link:
    """With bounds that hold its pinned line, so that every road that could meet it knows of it."""
    if link.id not in pins:
        return link
    corners = np.vstack([link.bounds, _plan_of(pins[link.id], pins)])
    (west, north), (east, south) = np.floor(corners.min(0)).tolist(), np.ceil(corners.max(0)).tolist()
    return replace(link, bounds=((west, north), (east, south)))


def pinned_item(link: Link, pin: RoadPin) -> Item[Link]:
    """It holds nothing that a seed or another road could change."""
    pin = replace(pin, asked=True, named=link.named)
    value = Link(link.id, (pin.from_, pin.to), (), (), Sway(0, 0.0), 1.0, link.named, pin=pin)
    return Item(link.id, value, {"footing": pin.needed("places"), "link": pin.needed("roads")})
