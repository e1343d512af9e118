"""The road network as a directed graph of lanes, for a game's traffic."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Annotated, Any, Literal

import numpy as np

from pipeline import Files, Key, stage
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Path, Scene

READER = "godot/road_graph.gd"
TWO_LANES = 5.0  # m; on a narrower road, both directions share the middle
SHARPEST_TURN = 130.0  # degrees; a driver would not double back more sharply
HEADING_OVER = 4.0  # m of a road from its node, along which its direction is taken

type Side = Literal["right", "left"]
DriveOn = Annotated[Side, Key("export.drive_on")]


@dataclass(frozen=True, eq=False)
class Lane:
    """One direction of a road. It stops short of a junction, and `leaving` and `arriving` are unit (x, z) there."""

    id: str
    road: Path
    start: str
    end: str
    points: np.ndarray
    leaving: np.ndarray
    arriving: np.ndarray

    @property
    def for_cars(self) -> bool:
        return self.road.metadata.get("carries") == "cars"


def can_turn(arriving: np.ndarray, leaving: np.ndarray) -> bool:
    return bool(arriving @ leaving > math.cos(math.radians(SHARPEST_TURN)))


def _is_divided(road: Path) -> bool:
    return road.metadata.get("carries") == "cars" and road.width >= TWO_LANES


def _ends(road: Path) -> tuple[str, str]:
    """A plug-in's road may name no nodes."""
    return road.metadata.get("from", f"{road.name}.start"), road.metadata.get("to", f"{road.name}.end")


def lanes_of(roads: list[Path], side: Side) -> list[Lane]:
    widths = defaultdict(list)
    for road in roads:
        for node in _ends(road):
            widths[node].append(road.width)
    room = {node: max(each) / 2 if len(each) > 2 else 0.0 for node, each in widths.items()}
    lanes = []
    for road in roads:
        offset = road.width / 4 * (1 if side == "right" else -1) * _is_divided(road)
        for name, step in (("forward", 1), ("back", -1)):
            (start, end), line = _ends(road)[::step], Polyline(road.points[::step])
            first, last = min(room[start], line.length / 3), line.length - min(room[end], line.length / 3)
            inner = line.stations[(line.stations > first + 0.1) & (line.stations < last - 0.1)]
            middle = Polyline(line.at(np.r_[first, inner, last]))
            right = np.insert(middle.tangents[:, ::-1] * [-1, 1], 1, 0, axis=1)
            runs = line.at([HEADING_OVER, line.length]) - line.at([0, line.length - HEADING_OVER])
            leaving, arriving = runs[:, ::2] / np.hypot(*runs[:, ::2].T)[:, None]
            points = middle.points + offset * right
            lanes.append(Lane(f"{road.name}:{name}", road, start, end, points, leaving, arriving))
    return lanes


def _onward(lane: Lane, leaving: list[Lane]) -> list[str]:
    """Where a car may go next. It turns round only where it has no other way."""
    open_to_cars = [other for other in leaving if other.for_cars and lane.for_cars]
    ahead = [other for other in open_to_cars if can_turn(lane.arriving, other.leaving)]
    return [other.id for other in ahead or open_to_cars]


def graph_document(scene: Scene, side: Side) -> dict[str, Any]:
    lanes, leaving = lanes_of(scene.roads, side), defaultdict(list)
    for lane in lanes:
        leaving[lane.start].append(lane)
    nodes = {node: road.points[end] for road in scene.roads for node, end in zip(_ends(road), (0, -1), strict=True)}
    places = {area.name for part in scene.layer("places") for area in part.areas}
    return {
        "nodes": [
            {
                "id": node,
                "kind": "place" if node in places else "junction",
                "at": _rounded(at),
                "lanes": [lane.id for lane in leaving[node]],
            }
            for node, at in sorted(nodes.items())
        ],
        "roads": [
            {
                "id": road.name,
                **dict(zip(("from", "to"), _ends(road), strict=True)),
                "class": road.metadata["class"],
                "carries": road.metadata.get("carries", "walkers"),
                "width": road.width,
                "length": round(Polyline(road.points).length, 3),
            }
            for road in scene.roads
        ],
        "lanes": [
            {
                "id": lane.id,
                "road": lane.road.name,
                "from": lane.start,
                "to": lane.end,
                "cars": lane.for_cars,
                "shared": not _is_divided(lane.road),
                "next": _onward(lane, leaving[lane.end]),
                "points": _rounded(lane.points),
            }
            for lane in lanes
        ],
    }


def _rounded(points: np.ndarray) -> list[Any]:
    return (points.round(3) + 0.0).tolist()


@stage(target="road_graph")
def road_graph_file(scene: Scene, *, side: DriveOn) -> Files:
    """An entry a line, so that an edit makes a small difference."""
    sections = (
        f'"{name}": [\n' + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries) + "\n]"
        for name, entries in graph_document(scene, side).items()
    )
    return {"road_graph.json": (f'{{"format": 1, "drive_on": "{side}",\n' + ",\n".join(sections) + "}\n").encode()}


@stage(target="godot", assets=[READER])
def godot_road_graph_files(road_graph_file: Files) -> Files:
    files = road_graph_file | {"road_graph.gd": (FilePath(__file__).parent / READER).read_bytes()}
    return {f"godot/world/{name}": content for name, content in files.items()}
