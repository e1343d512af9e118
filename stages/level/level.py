"""The whole level in plan and profile: every place, and one network of their streets and the roads between them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pipeline import BuildError, stage
from pipeline.stages.model.level import Level
from pipeline.stages.model.road import Road, RoadClass, RoadClasses


@stage(gathers=["layouts"])
def dug_level(layouts: dict[str, Level], *, classes: RoadClasses) -> Level:
    """All that the ground is dug for."""
    whole = _merged(list(layouts.values()))
    return replace(whole, roads=_run_on_to_squares(whole, classes))


@stage(gathers=["undug_layouts"])
def level(dug_level: Level, undug_layouts: dict[str, Level]) -> Level:
    """With what stands on the ground as it is, as the seeds' world does, and so is not needed to make the ground."""
    return _merged([dug_level, *undug_layouts.values()])


def _merged(layouts: list[Level]) -> Level:
    places = tuple(place for layout in layouts for place in layout.places)
    roads = sorted((road for layout in layouts for road in layout.roads), key=lambda road: road.id)
    junctions = {junction.id: junction for layout in layouts for junction in layout.junctions}
    for kind, ids in (("roads", [road.id for road in roads]), ("nodes", [*junctions, *(each.id for each in places)])):
        if twice := [name for name, count in Counter(map(str.casefold, ids)).items() if count > 1]:
            raise BuildError(
                f"Two {kind} of the network have the id {twice[0]}. Rename the place or road that gives it."
            )
    return Level(places, tuple(roads), tuple(junctions[name] for name in sorted(junctions)))


def _run_on_to_squares(whole: Level, classes: dict[str, RoadClass]) -> tuple[Road, ...]:
    """The roads, with the streets from each gate raised to the class of the roads that arrive there."""
    rank = {name: index for index, name in enumerate(classes)}
    roads = {road.id: road for road in whole.roads}
    between = [road for road in whole.roads if road.place is None and road.road_class in classes]
    for gate in (gate for place in whole.places for gate in place.gates if gate.streets):
        for road in between:
            ends = [road.points[end] for end, node in ((0, road.start), (-1, road.end)) if node == gate.node]
            if not any(np.allclose(end, gate.lead[-1], atol=0.05) for end in ends):
                continue
            for street in (roads[name] for name in gate.streets):
                higher = min(street, road, key=lambda each: rank[each.road_class])
                serves = tuple(sorted({*street.serves, *road.serves}))
                roads[street.id] = replace(street, road_class=higher.road_class, width=higher.width, serves=serves)
    return tuple(roads.values())
