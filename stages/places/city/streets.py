"""A city's share of the network: its node, its gates, and its own streets between them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pipeline import BuildError
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Gate, Site
from pipeline.stages.model.road import DECK, Junction, Point, Road, RoadClass
from pipeline.stages.places.city.spokes import Spoke

SPARE = 0.9  # share of a class's cut and fill that a street may use
LEAD = 3.0  # m of level road outside a gate
APART = 10.0  # m, at least, between two nodes
STEP = 3.0  # m between a street's points
GATE_WORTH = 60.0  # m that the node would sooner lie from the middle than do without a gate on one more side


@dataclass(frozen=True)
class Streets:
    node: Point
    roads: tuple[Road, ...]
    junctions: tuple[Junction, ...]
    gates: tuple[Gate, ...]


def city_streets(
    terrain: Heightfield, site: Site, spokes: list[Spoke], level: float, classes: Mapping[str, RoadClass]
) -> Streets:
    """One street holds the node, and the others run into it. Each counts as far as the highest class can follow it."""
    name, kind = next(iter(classes.items()))
    spokes = [replace(spoke, length=_usable(terrain, spoke, level, kind)) for spoke in spokes]
    trees = [_Tree.round(main, spokes, site) for main in spokes if main.length > 0]
    if not trees:
        key = f"places.{site.id}"
        raise BuildError(f"{key}: no {name} can enter the city within its cut and fill. Move {key}.at.")
    gates = {spoke.name: _gate(terrain, f"{site.id}_{spoke.name}", spoke, level, classes) for spoke in spokes}

    def rank(tree: _Tree) -> tuple[int, float]:
        taken = {each for spoke in tree.entries.values() for each in gates[spoke.name].classes}
        return -len(taken), math.dist(tree.nodes[site.id], site.at) - GATE_WORTH * tree.sides

    tree = min(trees, key=rank)
    at = {node: (float(x), level, float(z)) for node, (x, z) in tree.nodes.items()}
    roads = []
    for start, end, width in tree.edges:
        line = Polyline(np.array([at[start], at[end]]))
        points = line.at(line.even_stations(STEP))
        roads.append(Road(f"{start}_in", name, min(width, kind.width), start, end, points, place=site.id, paved=True))
    return Streets(
        node=at[site.id],
        roads=tuple(roads),
        junctions=tuple(Junction(node, point) for node, point in at.items() if node != site.id),
        gates=tuple(gates[spoke.name] for spoke in tree.entries.values()),
    )


@dataclass(frozen=True)
class _Tree:
    """`nodes` are (x, z), `edges` two nodes and a width, and `entries` the street in from each gate's node."""

    nodes: dict[str, np.ndarray]
    edges: list[tuple[str, str, float]]
    entries: dict[str, Spoke]

    @property
    def sides(self) -> int:
        return len({tuple(spoke.outward) for spoke in self.entries.values()})

    @classmethod
    def round(cls, main: Spoke, spokes: list[Spoke], site: Site) -> _Tree:
        def gate(spoke: Spoke) -> str:
            return f"{site.id}_{spoke.name}"

        crossings: dict[float, list[Spoke]] = {}
        for spoke in sorted(spokes, key=lambda spoke: -spoke.width):
            along = round(main.along_to(spoke.edge), 6)
            meets = spoke.outward @ main.outward == 0 and APART / 2 <= spoke.along_to(main.edge) <= spoke.length
            clear = all(along == other or abs(along - other) >= APART for other in crossings)
            if meets and clear and APART / 2 <= along <= main.length:
                crossings.setdefault(along, []).append(spoke)
        depth = min(main.along_to(np.array(site.at)), main.length)
        depth = next((along for along in crossings if abs(along - depth) < APART), depth)
        stops = {0.0: gate(main), **{along: f"{site.id}_{along:.0f}" for along in crossings}, depth: site.id}
        entries = {gate(main): main}
        for far in (spoke for spoke in spokes if spoke.outward @ main.outward < 0):
            through = main.along_to(far.edge)
            if math.dist(main.at(through), far.edge) < 1e-6 and main.length + far.length >= through:
                stops[through], entries[gate(far)] = gate(far), far

        nodes = {node: main.at(along) for along, node in stops.items()}
        nodes |= {node: spoke.edge for node, spoke in entries.items()}
        edges = [(stops[a], stops[b], main.width) for a, b in pairwise(sorted(stops))]
        for along, spoke in ((along, spoke) for along, each in crossings.items() for spoke in each):
            nodes[gate(spoke)], entries[gate(spoke)] = spoke.edge, spoke
            edges.append((gate(spoke), stops[along], spoke.width))
        return cls(nodes, edges, entries)


def _within(terrain: Heightfield, plan: np.ndarray, level: float, kind: RoadClass) -> np.ndarray:
    moved = level - np.array([base_at(terrain, *plan.T), ground_at(terrain, *plan.T)])
    return ((-moved <= SPARE * kind.max_cut) & (moved <= SPARE * kind.max_fill)).all(axis=0)


def _usable(terrain: Heightfield, spoke: Spoke, level: float, kind: RoadClass) -> float:
    along = np.r_[np.arange(-LEAD, spoke.length), spoke.length]
    return float(along[np.logical_and.accumulate(_within(terrain, spoke.at(along), level, kind))].max(initial=0))


def _gate(terrain: Heightfield, node: str, spoke: Spoke, level: float, classes: Mapping[str, RoadClass]) -> Gate:
    lead = np.insert(spoke.at(np.array([-LEAD, -LEAD / 2, 0.0])), 1, level, axis=1)
    fitting = (name for name, kind in classes.items() if _within(terrain, lead[:, ::2], level, kind).all())
    return Gate(node, node, lead, tuple(spoke.outward.tolist()), (*fitting, DECK))
