"""From the ways that were laid to the network's edges: each is cut wherever another ends on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import Junction, Road
from pipeline.stages.roads.network.ways import Laid, Way, point_ids


def assemble(links: Sequence[Laid], places: Mapping[str, Footing]) -> Level:
    ways = [way for laid in links for way in laid.ways]
    if not ways:
        return Level()
    nodes = {complex(point_ids(gate.lead[-1])): gate.node for place in places.values() for gate in place.gates}
    junctions = []
    for end in (way.points[end] for way in ways for end in (0, -1)):
        if (spot := complex(point_ids(end))) not in nodes:
            nodes[spot] = f"junction_{_position(end)}"
            junctions.append(Junction(nodes[spot], (float(end[0]), float(end[1]), float(end[2]))))
    served: dict[complex, set[str]] = {}
    for laid in (laid for laid in links if laid.named):
        for spot in point_ids(laid.route).tolist():
            served.setdefault(spot, set()).add(laid.id)

    roads, cut_at = [], np.array(list(nodes))
    for laid in links:
        edges = [
            (way, *pair)
            for way in laid.ways
            for pair in pairwise(np.flatnonzero(np.isin(point_ids(way.points), cut_at)))
        ]
        for number, (way, first, last) in enumerate(edges):
            start, middle, end = point_ids(way.points[[first, (first + last) // 2, last]]).tolist()
            name = f"{laid.id}_{_position(way.points[first])}" if number else laid.id
            roads.append(_edge(name, way, int(first), int(last), (nodes[start], nodes[end]), served.get(middle, set())))
    length = sum(Polyline(way.points).length for way in ways)
    figures = {"roads": len(roads), "junctions": len(junctions), "metres of road": round(length)}
    notes = tuple(note for laid in links for note in laid.notes)
    return Level(roads=tuple(roads), junctions=tuple(junctions), figures=figures, notes=notes)


def _position(point: np.ndarray) -> str:
    return f"{point[0]:.0f}_{point[2]:.0f}"


def _edge(name: str, way: Way, first: int, last: int, ends: tuple[str, str], serves: set[str]) -> Road:
    return replace(way.as_road().part(first, last), id=name, start=ends[0], end=ends[1], serves=tuple(sorted(serves)))
