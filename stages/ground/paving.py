"""Roads as surfaces in space, and the earthworks under them. A work item is a road, or all the streets of a place."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pipeline import Item, Range, stage
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.config import SamplingConfig, SlopesConfig
from pipeline.stages.ground.grid import dug_cell
from pipeline.stages.ground.junction import LONGEST_ARM, Arm, plan_junction, surface_of
from pipeline.stages.ground.ribbon import APART, Ribbon
from pipeline.stages.ground.works import BED, BRIDGE, Designer, Works, joined
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.road import DECK, Road, RoadClass, RoadClasses


@dataclass(frozen=True, eq=False)
class End:
    """The first `points` of a road from a node, of which a junction may take `limit` metres. `end` is 0 or 1."""

    road: str
    end: int
    points: np.ndarray
    limit: float
    width: float
    road_class: str
    is_street: bool


@dataclass(frozen=True, eq=False)
class Node:
    """`ends` come widest first. `others` are the ends of roads that someone else lays, which must be left open."""

    id: str
    ends: tuple[End, ...]
    others: tuple[End, ...]


@dataclass(frozen=True, eq=False)
class Group:
    """Roads, and every node at which one ends. A node's surface belongs to the group of its widest road."""

    roads: tuple[Road, ...]
    nodes: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Patch:
    """A junction's surface."""

    node: Node
    triangles: np.ndarray
    rims: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Paving:
    """`setbacks` are the metres of each road that the junctions at its start and its end take over."""

    group: Group
    setbacks: dict[str, list[float]]
    patches: tuple[Patch, ...]
    works: Works

    def stretches(self, road: Road, ribbon: Ribbon) -> list[tuple[Ribbon, bool]]:
        """The ribbon between its junctions."""
        first, last = self.setbacks[road.id]
        return list(stretches_of(road, ribbon, first, ribbon.length - last))


def is_laid_here(road: Road) -> bool:
    return road.road_class != DECK and not road.paved


def bridges_of(road: Road) -> np.ndarray:
    """The first and last station of each."""
    spans = sorted((span.first, span.last) for span in road.spans if span.kind == "bridge")
    return Polyline(road.points).stations[np.array(spans, int).reshape(-1, 2)]


def stretches_of(road: Road, ribbon: Ribbon, first: float, last: float) -> Iterator[tuple[Ribbon, bool]]:
    """The ribbon between two stations in pieces, and whether each is a bridge."""
    breaks = np.clip(np.r_[first, bridges_of(road).ravel(), last], first, last)
    for index in np.flatnonzero(np.diff(breaks) > APART):
        yield ribbon.between(breaks[index], breaks[index + 1]), bool(index % 2)


def _end_of(road: Road, end: int) -> End:
    line = Polyline(road.points[::-1] if end else road.points)
    to_bridge = np.abs(end * line.length - bridges_of(road)).min(initial=np.inf)
    limit = float(min(LONGEST_ARM, 0.495 * line.length, max(to_bridge, road.width)))
    points = line.points[: np.searchsorted(line.stations, limit) + 2]
    return End(road.id, end, points, limit, road.width, road.road_class, road.place is not None)


def group_roads(roads: Sequence[Road], classes: Mapping[str, RoadClass]) -> dict[tuple[str, str], Group]:
    ends: dict[tuple[str, bool], list[End]] = defaultdict(list)
    groups: dict[tuple[str, str], list[Road]] = defaultdict(list)
    for road in roads:
        for end, node in enumerate((road.start, road.end)):
            ends[node, is_laid_here(road)].append(_end_of(road, end))
        if is_laid_here(road):
            groups[("place", road.place) if road.place else ("road", road.id)].append(road)

    def node_at(name: str, ids: set[str]) -> Node:
        laid = sorted(ends[name, True], key=lambda end: (-end.width, list(classes).index(end.road_class), end.road))
        # Another group's road goes unnamed, since a new junction far along it would rename it.
        named = (end if end.road in ids else replace(end, road="") for end in laid)
        return Node(name, tuple(named), tuple(ends[name, False]))

    def group_of(own: list[Road]) -> Group:
        nodes, ids = sorted({node for road in own for node in (road.start, road.end)}), {road.id for road in own}
        return Group(tuple(own), tuple(node_at(name, ids) for name in nodes))

    return {key: group_of(own) for key, own in groups.items()}


def pave(group: Group, designer: Designer, corner: float) -> Paving:
    setbacks = {road.id: [0.0, 0.0] for road in group.roads}
    patches, works = [], []
    down = np.array([0.0, designer.slopes.sink, 0.0])
    for node in group.nodes:
        if node.others and len(node.ends) == 1:
            continue
        arms = [Arm(Ribbon.along(end.points, end.width).between(0, end.limit), end.width) for end in node.ends]
        plan = plan_junction(arms, corner)
        for end, setback in zip(node.ends, plan.setbacks, strict=True):
            if end.road in setbacks:
                setbacks[end.road][end.end] = setback
        if node.ends[0].road in setbacks:
            triangles, rims = surface_of(plan)
            patches.append(Patch(node, triangles, tuple(rims)))
            works.append(designer.surface(triangles - down, [rim - down for rim in rims], BED, node.ends[0].width))
    for road in group.roads:
        # The bed runs on under the junctions, so that no ground stands over any road's own profile.
        ribbon, (first, last) = Ribbon.along(road.points - down, road.width), setbacks[road.id]
        for piece, is_bridge in stretches_of(road, ribbon, 0, ribbon.length):
            works.append(designer.surface(piece.triangles(), [], BRIDGE if is_bridge else BED))
        for piece, is_bridge in stretches_of(road, ribbon, first, ribbon.length - last):
            works.append(designer.surface(Works().faces, piece.rims(), BRIDGE if is_bridge else BED, road.width))
    return Paving(group, setbacks, tuple(patches), joined(works))


@stage
def road_groups(dug_level: Level, *, classes: RoadClasses) -> list[Item[Group]]:
    return [Item(key, group) for key, group in group_roads(dug_level.roads, classes).items()]


@stage(over="road_groups", config="ground")
def paving(
    terrain: Heightfield,
    *,
    item: Group,
    sampling: SamplingConfig,
    slopes: SlopesConfig,
    corner: Annotated[float, Range(ge=0.5, le=20)],
) -> Paving:
    return pave(item, Designer(terrain, dug_cell(terrain, sampling), slopes), corner)
