"""What the walk does on roads and at buildings, as legs worked out from the scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Path

VERGE_EVERY = 50.0  # m
VERGE = 0.7  # m past the road's edge: the whole character is off it
CLEAR = 8.0  # m from a road's end, a bridge, a wall or a drop within which no verge is tried
DROP, DROP_WITHIN = 1.5, 5.0  # m: a fall of this much, this near the edge, may have a rail

type Stop = tuple[Any, str]


@dataclass(frozen=True)
class Leg:
    """A trip through `points`, each with a name in `places`; or a `jump` from the first toward the second.

    On a `floored` leg, bare ground underfoot is a fault. A car may stray `room` metres from the line.
    With navigation `layers`, the way from its first point to its second is left to Godot.
    """

    kind: str
    name: str
    points: list[list[float]]
    places: list[str]
    floored: bool = False
    room: float = 0.0
    layers: int = 0

    @classmethod
    def through(cls, kind: str, name: str, stops: Sequence[Stop], floored: bool = False, room: float = 0.0) -> Leg:
        points = [[float(value) for value in point] for point, _ in stops]
        return cls(kind, name, points, [place for _, place in stops], floored, room)

    @property
    def jump(self) -> bool:
        return self.kind in ("ramp", "landing")

    @property
    def length(self) -> float:
        return Polyline(np.array(self.points)).length

    def back(self, kind: str, name: str) -> Leg:
        return Leg(kind, name, self.points[::-1], self.places[::-1], self.floored, self.room)


def points_of(path: Path) -> list[Stop]:
    return [(point, f"point {index} of {path.name}") for index, point in enumerate(path.points)]


def both_ways(kind: str, path: Path) -> list[Leg]:
    first, last = path.metadata.get("from", "its start"), path.metadata.get("to", "its end")
    there = Leg.through(kind, f"{path.name} from {first} to {last}", points_of(path))
    return [there, there.back(kind, f"{path.name} from {last} to {first}")]


def verge_legs(road: Path, ground: Heightfield) -> list[Leg]:
    """Off the road and on again at both sides, wherever it lies on the ground with no drop beside it."""
    line = Polyline(np.asarray(road.points))
    stations = np.arange(VERGE_EVERY / 2, line.length - CLEAR, VERGE_EVERY)
    for span in road.metadata.get("spans", ()):
        first, last = line.stations[[span["first"], span["last"]]]
        stations = stations[(stations < first - CLEAR) | (stations > last + CLEAR)]
    near = stations[:, None] + np.linspace(-CLEAR, CLEAR, 9)
    middle, left = line.at(near), line.headings[line.piece_at(near)][..., ::-1] * [1, -1]
    legs = []
    for side, outward in (("left", left), ("right", -left)):
        out = road.width / 2 + np.array([VERGE, DROP_WITHIN / 2, DROP_WITHIN])
        x, z = np.moveaxis(middle[:, :, None, ::2] + outward[:, :, None] * out[:, None], -1, 0)
        beside = ground_at(ground, x, z)
        safe = ((middle[..., 1:2] - beside < DROP) & ~water_at(ground, x, z)).all(axis=(1, 2))
        for index in np.flatnonzero(safe):
            name = f"the {side} verge of {road.name}, {stations[index]:.0f} m along"
            on, off = (middle[index, 4], road.name), ((x[index, 4, 0], beside[index, 4, 0], z[index, 4, 0]), name)
            legs.append(Leg.through("verge", f"off and on at {name}", [on, off, on]))
    return legs


def building_legs(buildings: Sequence[dict[str, Any]], streets: Sequence[Path], floored: bool) -> list[Leg]:
    """From the middle of the nearest street, over the apron and the sill to the middle of the floor, and out."""
    if not buildings:
        return []
    aprons = np.array([building["apron"] for building in buildings])
    lines = [Polyline(np.asarray(street.points)) for street in streets]
    nearest = np.array([line.at(line.station_of(aprons[:, ::2])) for line in lines])
    to_edge = np.linalg.norm(nearest - aprons, axis=2) - [[street.width / 2] for street in streets]
    legs = []
    for building, street in zip(buildings, nearest[to_edge.argmin(axis=0), np.arange(len(aprons))], strict=True):
        name = building["id"]
        inward = [
            (street, f"the street outside {name}"),
            (building["apron"], f"the apron of {name}"),
            (building["door"], f"the door of {name}"),
            (building["at"], f"the middle of {name}"),
        ]
        legs.append(Leg.through("building", f"into and out of {name}", inward + inward[-2::-1], floored))
    return legs
