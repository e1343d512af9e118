"""The scene's paths as coloured lines, for the map, the report and the live view."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.export.sights import added_parts
from pipeline.stages.model.road import DECK
from pipeline.stages.model.scene import Path, Scene
from pipeline.stages.pictures.canvas import ACCENT, Colour


@dataclass(frozen=True)
class Style:
    """`least` is its width in pixels where its true width would be less."""

    name: str
    colour: Colour
    least: float


WAY, STREET = Style("Way", ACCENT, 2.2), Style("Street", (24, 100, 160), 2.2)
SPUR = Style("Spur to the city", (112, 66, 168), 2.2)
BRIDGE = Style("Bridge", (20, 20, 24), 0.0)
CLASSES = {
    "road": Style("Road", ACCENT, 3.2),
    "track": Style("Track", (226, 140, 30), 2.4),
    "lane": Style("Lane", (110, 106, 118), 1.4),
    "path": Style("Path", (96, 58, 30), 1.5),
    DECK: Style("Deck", SPUR.colour, 2.2),
}
OTHERS = ((0, 132, 132), (200, 60, 150), (60, 90, 220), (120, 130, 20))  # for users' classes and plug-ins' layers


@dataclass(frozen=True, eq=False)
class Stroke:
    style: Style
    points: np.ndarray
    width: float


def styles_of(scene: Scene) -> dict[str, Style]:
    """By a road's class, or by the layer of any other path."""
    kinds = {path.metadata.get("class", part.layer) for part in scene.parts for path in part.paths}
    others = sorted(map(str, kinds - CLASSES.keys()))
    return CLASSES | {name: Style(name, OTHERS[index % len(OTHERS)], 2.0) for index, name in enumerate(others)}


def strokes_of(scene: Scene) -> list[Stroke]:
    """In the order in which they are drawn. The seeds' decks are told apart as the way, the street and the spur."""
    styles, sections, added = styles_of(scene), scene.sections, set(added_parts(scene))
    strokes = [
        Stroke(styles[str(path.metadata.get("class", part.layer))], path.points, path.width)
        for part in scene.parts
        for path in part.paths
        if (path.is_road or part in added) and not ("way" in sections and path.metadata.get("class") == DECK)
    ]
    strokes.sort(key=lambda stroke: stroke.style.least)
    if spur := sections.get("spur"):
        strokes.append(Stroke(SPUR, np.array(spur["points"]), spur["width"]))
    if way := sections.get("way"):
        points, street = np.array(way["points"]), way["street"]
        strokes += [Stroke(WAY, points[: street + 1], way["width"]), Stroke(STREET, points[street:], way["width"])]
    return [stroke for stroke in strokes if len(stroke.points) > 1]


def spans_of(road: Path, kind: str) -> list[slice]:
    """The points of each of its bridges, or of its walls."""
    return [slice(span["first"], span["last"] + 1) for span in road.metadata.get("spans", ()) if span["kind"] == kind]


def bridges_of(scene: Scene) -> list[Stroke]:
    roads = [road for road in scene.roads if road.metadata["class"] != DECK]
    return [Stroke(BRIDGE, road.points[span], road.width) for road in roads for span in spans_of(road, "bridge")]
