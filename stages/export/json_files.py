"""markers.json and boxes.json: the scene as a game reads it."""

import json
from typing import Any

import numpy as np

from pipeline import Files, stage
from pipeline.stages.model.scene import Area, Marker, Part, Path, Scene

DECIMALS = {"center": 5, "size": 5, "rotation": 8}
# The labels come from fixed lists or are colours, so none needs escaping.
LINE = '{{"center":{},"size":{},"rotation":{},"tag":"{}","part":"{}","material":"{}"}}'


def marker_entry(marker: Marker) -> dict[str, Any]:
    return {**marker.metadata, "name": marker.name, "at": list(marker.at), "yaw": marker.yaw}


def area_entry(area: Area) -> dict[str, Any]:
    return {**area.metadata, "name": area.name, "center": list(area.center), "size": list(area.size), "yaw": area.yaw}


def path_entry(path: Path) -> dict[str, Any]:
    points = (path.points.round(6) + 0.0).tolist()
    return {**path.metadata, "id": path.name, "width": path.width, "points": points}


def markers_document(scene: Scene) -> dict[str, Any]:
    others = [path_entry(path) for path in scene.paths if not path.is_road]
    return {
        "format": 1,
        "buildings": [],
        "junctions": [],
        **scene.sections,
        "markers": [marker_entry(marker) for marker in scene.markers],
        "places": [area_entry(area) for area in scene.areas],
        "roads": [path_entry(road) for road in scene.roads],
        **({"paths": others} if others else {}),
    }


@stage(target="markers", writes=["markers.json"])
def markers_file(scene: Scene) -> Files:
    sections = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, sort_keys=True)}"
        for key, value in sorted(markers_document(scene).items(), key=lambda item: (item[0] != "format", item[0]))
    )
    return {"markers.json": ("{" + ",\n ".join(sections) + "}\n").encode()}


@stage(target="boxes", writes=["boxes.json"])
def boxes_file(scene: Scene) -> Files:
    """Every solid box, a box a line. Those with an `order` come first, in that order."""
    lines = [line for part in scene.parts if part.solid for line in _lines(part)]
    text = ",\n".join(line for _, line in sorted(lines, key=lambda line: line[0])).replace(" ", "")
    return {"boxes.json": f'{{"format":1,"boxes":[\n{text}\n]}}\n'.encode()}


def _lines(part: Part) -> list[tuple[float, str]]:
    if (boxes := part.boxes) is None:
        return []
    vectors = [(boxes[name].values.round(decimals) + 0.0).tolist() for name, decimals in DECIMALS.items()]
    tags, kinds, names = (boxes[name].values.tolist() for name in ("tag", "part", "material"))
    materials = [part.materials[name].colour if name in part.materials else name for name in names]
    order = boxes["order"].values if "order" in boxes else np.full(len(tags), np.inf)
    return list(zip(order.tolist(), map(LINE.format, *vectors, tags, kinds, materials, strict=True), strict=True))
