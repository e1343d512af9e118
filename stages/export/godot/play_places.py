"""places.json of the play project: where the player is put in each place, where the car waits, and the doors."""

import json
import math
from typing import Any

import numpy as np
import shapely

from pipeline import Files, stage
from pipeline.stages.export.godot.play_project import Project
from pipeline.stages.export.road_graph import DriveOn, Lane, lanes_of
from pipeline.stages.export.viewpoints import Viewpoint, viewpoints_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Scene

PARKED = 8.0, 150.0  # m, at least and at most, from the player and from the place's middle
LANE_END = 3.0  # m from a lane's ends within which the car would overhang


def _pose(at: np.ndarray, toward: np.ndarray) -> dict[str, Any]:
    return {"at": (at.round(2) + 0.0).tolist(), "yaw": round(math.atan2(toward[0], toward[-1]), 2) + 0.0}


def _parking(view: Viewpoint, lanes: list[Lane]) -> dict[str, Any] | None:
    """The nearest free spot in a lane that leads away."""
    least, found = PARKED[1], None
    for line in (Polyline(lane.points) for lane in lanes):
        stations = np.arange(LANE_END, line.length - LANE_END)
        points, headings = line.at(stations), line.headings[line.piece_at(stations)]
        away, from_middle = (np.linalg.norm(points - at, axis=1) for at in (view.at, view.sight.at))
        leaves = ((points - view.sight.at)[:, ::2] * headings).sum(axis=1) > 0
        from_middle[(np.minimum(away, from_middle) < PARKED[0]) | ~leaves] = np.inf
        if from_middle.min(initial=np.inf) < least:
            best = from_middle.argmin()
            least, found = from_middle[best], _pose(points[best], headings[best])
    return found


@stage(target="godot")
def play_places_file(scene: Scene, *, side: DriveOn, project: Project = True) -> Files:
    if not project:
        return {}
    lanes = [lane for lane in lanes_of(scene.roads, side) if lane.for_cars]
    lines = shapely.STRtree([shapely.LineString(lane.points[:, ::2]) for lane in lanes])

    def near(view: Viewpoint) -> list[Lane]:
        return [lanes[each] for each in sorted(lines.query(shapely.Point(view.sight.at[::2]), "dwithin", PARKED[1]))]

    places = [
        {
            "id": view.sight.id,
            "title": view.sight.title,
            **_pose(view.at, view.toward),
            "car": _parking(view, near(view)),
            "doors": [np.round(building["door"], 2).tolist() for building in view.sight.buildings],
        }
        for view in viewpoints_of(scene)
    ]
    text = ",\n".join(json.dumps(place, ensure_ascii=False) for place in places)
    return {"godot/places.json": f"[\n{text}\n]\n".encode()}
