"""A plan's streets as roads of the network, from node to node."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from pipeline.stages.model.place import Gate
from pipeline.stages.model.road import Junction, Point, Road, RoadClass
from pipeline.stages.places.village.gates import Exit
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import lift, unit
from pipeline.stages.places.village.settings import LANE


def point_at(at: complex, y: float) -> Point:
    return float(at.real), float(y), float(at.imag)


def roads_of(
    place: str, plan: Plan, classes: Mapping[str, RoadClass]
) -> tuple[tuple[Road, ...], tuple[Junction, ...], tuple[Gate, ...]]:
    network, lane = plan.network, classes[LANE]
    names: set[str] = set()

    def name(kind: str, at: complex) -> str:
        """After the nearest face that has not yet lent its name."""
        nearest = (f"{place}_{kind}_{plan.grid.name(face)}" for face in np.argsort(abs(plan.grid.middles - at)))
        names.add(chosen := next(each for each in nearest if each not in names))
        return chosen

    ends = [street.points[end] for street in network.streets for end in (0, -1)]
    levels = {at: float(network.y[network.points == at][0]) for at in ends}
    nodes = {at: place if at == network.centre else name("corner", at) for at in levels}
    roads: list[list[Road]] = []
    for street in network.streets:
        cuts = np.flatnonzero(np.isin(street.points, ends))
        y = street.y.copy()
        y[cuts] = [levels[at] for at in street.points[cuts]]
        roads.append(
            [
                Road(
                    name("street", street.points[(first + last) // 2]),
                    LANE,
                    lane.width,
                    nodes[street.points[first]],
                    nodes[street.points[last]],
                    lift(street.points, y)[first : last + 1],
                    place=place,
                )
                for first, last in pairwise(cuts)
            ]
        )

    # Each piece leads away from the square, so the way back follows the first piece that ends at each node.
    inward = {road.end: road for own in reversed(roads) for road in own}

    def homeward(node: str) -> tuple[str, ...]:
        return () if node == place else (inward[node].id, *homeward(inward[node].start))

    gates = []
    for way in plan.exits:
        outward, limits = unit(way.lead[-1] - way.lead[-2]), network.streets[way.street].limits
        gates.append(
            Gate(
                name("gate", way.lead[-1]),
                nodes[way.lead[0]],
                lift(way.lead[::-1], way.y),
                (float(outward.real), float(outward.imag)),
                tuple(
                    title
                    for title, other in classes.items()
                    if _admits(limits, other, lane) and _lies_within(way, other, network)
                ),
                homeward(nodes[way.lead[0]]),
            )
        )
    junctions = tuple(Junction(node, point_at(at, levels[at])) for at, node in nodes.items() if node != place)
    return tuple(road for own in roads for road in own), junctions, tuple(gates)


def _lies_within(way: Exit, arriving: RoadClass, network: Network) -> bool:
    """Whether a gate's lead keeps a class's cut and fill."""
    _, low, high = network.land.bounds(way.lead, arriving.max_cut, arriving.max_fill)
    return bool(low.max() <= way.y <= high.min())


def _admits(limits: RoadClass, arriving: RoadClass, lane: RoadClass) -> bool:
    """Whether a street can take the class of a road. One that is less than a lane leaves it a lane."""
    return (arriving.width <= lane.width and arriving.carries == lane.carries and arriving.radius <= limits.radius) or (
        arriving.width <= limits.width
        and arriving.radius <= limits.radius
        and arriving.max_grade >= limits.max_grade
        and arriving.max_cut >= limits.max_cut
        and arriving.max_fill >= limits.max_fill
    )
