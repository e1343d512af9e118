"""What the walk does on decks: along them, and at the parapets that must hold a jump."""

from collections.abc import Sequence

import numpy as np

from pipeline.stages.deck.shape import turns
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Path
from pipeline.stages.walk.legs import Leg, Stop, points_of

HIGH = 1.0  # m over the ground: a piece this high must have parapets.


def joints(deck: Path) -> list[Stop]:
    names = [f"joint {index} of {deck.name}" for index in range(len(deck.points))]
    for number, (first, last) in enumerate(deck.metadata.get("landings", ()), 1):
        names[first : last + 1] = [f"{name} (landing {number})" for name in names[first : last + 1]]
    return list(zip(deck.points, names, strict=True))


def way_legs(spawn: Sequence[float], way: Path) -> list[Leg]:
    down = Leg.through("down", "down the way", [(spawn, "the spawn"), *joints(way)], floored=True)
    return [down, down.back("up", "up the way")]


def city_legs(way: Path, spur: Path, crossing: Path) -> list[Leg]:
    """From the town along the way and the spur, across the city, and back."""
    street, fork = way.metadata["street"], spur.metadata["from"]
    on_way, step = joints(way), 1 if fork >= street else -1
    stops = [on_way[index] for index in range(street, fork + step, step)] + joints(spur) + points_of(crossing)
    there = Leg.through("city", "from the town to the city's far corner", stops, floored=True)
    return [there, there.back("city_back", "from the city's far corner to the town")]


def _jumps(kind: str, name: str, middle: np.ndarray, directions: list[np.ndarray]) -> list[Leg]:
    return [
        Leg.through(kind, f"at side {side} of {name}", [(middle, name), (middle + way, f"the parapet of {name}")], True)
        for side, way in enumerate(directions, 1)
    ]


def _across(step: np.ndarray) -> np.ndarray:
    return np.array([step[2], 0, -step[0]])


def ramp_jumps(deck: Path, ground: Heightfield, openings: Sequence[np.ndarray]) -> list[Leg]:
    """Jumps at both parapets of the highest ramp, the steepest and the most curved, away from other decks' ends."""
    line = Polyline(np.asarray(deck.points))
    points, steps = line.points, np.diff(line.points, axis=0)
    over = points[:, 1] - ground_at(ground, *line.plan.T)
    height, slope = np.minimum(over[:-1], over[1:]), np.abs(line.grades)
    usable = (height > HIGH) & (np.arange(len(steps)) < deck.metadata.get("street", len(steps)))
    for first, last in deck.metadata.get("landings", ()):
        usable[first:last] = False
    for opening in openings:
        usable &= np.linalg.norm(points[:-1] + steps / 2 - opening, axis=1) > 3 * deck.width
    bends = np.abs(turns(line.plan))
    pieces = np.flatnonzero(usable).tolist()
    chosen = []
    for score in (height, slope, slope * (bends[:-1] + bends[1:]) / line.runs)[: len(pieces)]:
        chosen.append(pieces.pop(int(score[pieces].argmax())))
    return [
        leg
        for i in sorted(chosen)
        for leg in _jumps(
            "ramp", f"piece {i} of {deck.name}", points[i] + steps[i] / 2, [_across(steps[i]), -_across(steps[i])]
        )
    ]


def landing_jumps(deck: Path) -> list[Leg]:
    legs = []
    for number, (first, last) in enumerate(deck.metadata.get("landings", ()), 1):
        corners = np.asarray(deck.points)[first : last + 1]
        stub = (corners[1] - corners[0]) * [1, 0, 1]
        sides = [stub, _across(stub), -stub, -_across(stub)]
        legs += _jumps("landing", f"landing {number} of {deck.name}", corners.mean(axis=0), sides)
    return legs
