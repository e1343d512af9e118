"""What the walk test does, as legs worked out from the markers alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.stages.deck.shape import runs_and_headings, turns

HIGH = 1.0  # m over the ground: a piece this high must have parapets.


@dataclass(frozen=True)
class Leg:
    """A walk through `points`, each with a name in `places`; or a `jump` from the first toward the second."""

    kind: str
    name: str
    points: list[list[float]]
    places: list[str]

    @property
    def jump(self) -> bool:
        return self.kind in ("ramp", "landing")

    def back(self, kind: str, name: str) -> Leg:
        return Leg(kind, name, self.points[::-1], self.places[::-1])


def _leg(kind: str, name: str, stops: list[tuple[Any, str]]) -> Leg:
    return Leg(kind, name, [[float(value) for value in point] for point, _ in stops], [place for _, place in stops])


def _joints(way: dict[str, Any], label: str) -> list[tuple[Any, str]]:
    names = [f"joint {index} of the {label}" for index in range(len(way["points"]))]
    for number, (first, last) in enumerate(way["landings"], 1):
        names[first : last + 1] = [f"{name} (landing {number})" for name in names[first : last + 1]]
    return list(zip(way["points"], names, strict=True))


def way_legs(markers: dict[str, Any]) -> list[Leg]:
    spawn = next(marker["at"] for marker in markers["markers"] if marker["name"] == "spawn")
    down = _leg("down", "down the way", [(spawn, "the spawn"), *_joints(markers["way"], "way")])
    return [down, down.back("up", "up the way")]


def building_legs(markers: dict[str, Any]) -> list[Leg]:
    legs = []
    for building in markers["buildings"]:
        apron, name = np.array(building["apron"]), building["id"]
        outward = (apron - building["door"]) * [1, 0, 1]
        street = apron + outward / np.linalg.norm(outward) * markers["way"]["width"] / 2
        inward = [
            (street, f"the street outside {name}"),
            (apron, f"the apron of {name}"),
            (building["door"], f"the door of {name}"),
            (building["at"], f"the middle of {name}"),
        ]
        legs.append(_leg("building", f"into and out of {name}", inward + inward[-2::-1]))
    return legs


def city_legs(markers: dict[str, Any], cells: np.ndarray) -> list[Leg]:
    """From the town along the way and the spur, through `cells` [col, row], and back."""
    way, spur, city = markers["way"], markers["spur"], markers["city"]
    joints, step = _joints(way, "way"), 1 if spur["from"] >= way["street"] else -1
    stops = [joints[index] for index in range(way["street"], spur["from"] + step, step)] + _joints(spur, "spur")
    for col, row in cells.tolist():
        middle = np.array([col + 0.5, 0, row + 0.5]) * city["tile"] + city["origin"]
        stops.append((middle, f"cell [{col}, {row}] of the city"))
    there = _leg("city", "from the town to the city's far corner", stops)
    return [there, there.back("city_back", "from the city's far corner to the town")]


def _jumps(kind: str, name: str, middle: np.ndarray, directions: list[np.ndarray]) -> list[Leg]:
    return [
        _leg(kind, f"at side {side} of {name}", [(middle, name), (middle + direction, f"the parapet of {name}")])
        for side, direction in enumerate(directions, 1)
    ]


def _across(step: np.ndarray) -> np.ndarray:
    return np.array([step[2], 0, -step[0]])


def ramp_jumps(markers: dict[str, Any], ground: np.ndarray) -> list[Leg]:
    """Jumps at both parapets of the highest ramp, the steepest and the most curved. `ground` lies under each joint."""
    way = markers["way"]
    points = np.array(way["points"])
    steps, over = np.diff(points, axis=0), points[:, 1] - ground
    runs, _ = runs_and_headings(points[:, ::2])
    height, slope = np.minimum(over[:-1], over[1:]), np.abs(steps[:, 1]) / runs
    usable = (height > HIGH) & (np.arange(len(steps)) < way["street"])
    for first, last in way["landings"]:
        usable[first:last] = False
    if "spur" in markers:  # The parapet is open where the spur leaves.
        usable &= np.linalg.norm(points[:-1] + steps / 2 - markers["spur"]["points"][0], axis=1) > 3 * way["width"]
    bends = np.abs(turns(points[:, ::2]))
    pieces = np.flatnonzero(usable).tolist()
    chosen = []
    for score in (height, slope, slope * (bends[:-1] + bends[1:]) / runs)[: len(pieces)]:
        chosen.append(pieces.pop(int(score[pieces].argmax())))
    return [
        leg
        for i in sorted(chosen)
        for leg in _jumps(
            "ramp", f"piece {i} of the way", points[i] + steps[i] / 2, [_across(steps[i]), -_across(steps[i])]
        )
    ]


def landing_jumps(way: dict[str, Any], label: str) -> list[Leg]:
    legs = []
    for number, (first, last) in enumerate(way["landings"], 1):
        joints = np.array(way["points"][first : last + 1])
        stub = (joints[1] - joints[0]) * [1, 0, 1]
        sides = [stub, _across(stub), -stub, -_across(stub)]
        legs += _jumps("landing", f"landing {number} of the {label}", joints.mean(axis=0), sides)
    return legs
