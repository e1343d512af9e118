"""What the cars do: every road that carries them, both ways, and every turn from one to another."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pipeline.stages.export.road_graph import can_turn
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Path
from pipeline.stages.walk.legs import Leg, Stop

SPACING = 2.0  # m between a leg's points
STRETCH = 300.0  # m; the cars drive at once, so a long road is shared out
RUN_UP = 20.0  # m by which stretches overlap, and that a turn takes of each road
INSIDE = 3.0  # m from a dead end at which a car's middle stands
CORNER = 2.0  # m more that a car may stray in a turn, where the corner is rounded


def _stops(road: Path, line: Polyline, first: float, last: float) -> list[Stop]:
    stations = np.linspace(first, last, max(math.ceil(abs(last - first) / SPACING), 1) + 1)
    return [(at, f"{along:.0f} m along {road.name}") for at, along in zip(line.at(stations), stations, strict=True)]


def drive_legs(roads: Sequence[Path]) -> list[Leg]:
    legs, arms = [], defaultdict(list)
    for road in roads:
        if road.metadata.get("carries") != "cars":
            continue
        line, start, end = Polyline(np.asarray(road.points)), road.metadata["from"], road.metadata["to"]
        near = min(RUN_UP, line.length - min(INSIDE, line.length / 2))
        arms[start].append((road, _stops(road, line, 0, near)))
        arms[end].append((road, _stops(road, line, line.length, line.length - near)))
        if line.length < 4 * INSIDE:  # the turns at its ends cover it
            continue
        cuts = np.linspace(INSIDE, line.length - INSIDE, math.ceil(line.length / STRETCH) + 1)
        for first, last in itertools.pairwise(cuts):
            stops = _stops(road, line, max(first - RUN_UP, INSIDE), last)
            there = Leg.through("drive", f"{road.name} toward {end}", stops, room=road.width / 2)
            legs += [there, there.back("drive", f"{road.name} toward {start}")]
    for node, leaving in arms.items():
        for (one, arrive), (other, leave) in itertools.permutations(leaving, 2):
            a, b = (Polyline(np.array([at for at, _ in stops[:3]])).headings[-1] for stops in (arrive, leave))
            if can_turn(-a, b):
                name, room = f"from {one.name} to {other.name} at {node}", max(one.width, other.width) / 2 + CORNER
                legs.append(Leg.through("turn", name, arrive[::-1] + leave[1:], room=room))
    return legs
