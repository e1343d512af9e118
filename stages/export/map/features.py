"""What the map draws over the ground: the network, the buildings and the names."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from pipeline.stages.export.map.from_above import draw_roofs
from pipeline.stages.export.sights import Sight, added_parts, outline_of
from pipeline.stages.export.strokes import BRIDGE, Stroke, bridges_of, strokes_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.canvas import FAINT, INK, WHITE, Canvas

HAIRPIN, BUILDING, ADDED = (250, 190, 40), (92, 56, 38), (0, 110, 120)
NUMBERED = 12  # more hairpins or markers than this are marked but not named
BADGE = 8  # pixels of radius
ROOFS_SHOW = 1.5  # pixels a metre from which a building is told by its roof


def draw_lines(canvas: Canvas, strokes: Sequence[Stroke], bridges: Sequence[Stroke] = ()) -> None:
    """All casings go first, so that roads run into each other at a junction."""

    def width(stroke: Stroke) -> float:
        return round(max(stroke.style.least, stroke.width * canvas.scale[0]), 1)

    groups = [
        (style, wide, [stroke.points[:, ::2] for stroke in group])
        for (style, wide), group in groupby(strokes, key=lambda stroke: (stroke.style, width(stroke)))
    ]
    for style, wide, lines in groups:
        canvas.lines(lines, WHITE, wide + style.least * 0.8)
    for bridge in bridges:
        canvas.line(bridge.points[:, ::2], BRIDGE.colour, max(3.2, width(bridge)) + 4)
    for style, wide, lines in groups:
        canvas.lines(lines, style.colour, wide)


def junctions_of(scene: Scene) -> np.ndarray:
    """(x, z) of each junction at which roads part, outside the villages."""
    roads = [road for road in scene.roads if not road.metadata.get("place")]
    ends = Counter(road.metadata.get(end) for road in roads for end in ("from", "to"))
    found = [each["at"][::2] for each in scene.sections.get("junctions", ()) if ends[each["id"]] > 2]
    return np.reshape(found, (-1, 2))


def draw_network(canvas: Canvas, scene: Scene) -> None:
    """From afar, roads are only lines and villages only footprints."""
    afar = canvas.scale[0] < ROOFS_SHOW
    draw_roofs(canvas, [part for part in scene.parts if not (afar and part.layer in ("roads", "villages"))])
    draw_lines(canvas, strokes_of(scene), bridges_of(scene))
    if afar:
        footprints = [part.outline for part in scene.layer("buildings") if part.outline is not None]
        canvas.polygons(footprints, BUILDING, outline=BUILDING if canvas.scale[0] < 0.25 else None)
    for at in junctions_of(scene):
        canvas.dot(at, 2.2, WHITE, rim=INK)


def draw_names(canvas: Canvas, scene: Scene, sights: Sequence[Sight]) -> None:
    """What matters most is placed first, and what finds no room is left out."""
    for stroke in strokes_of(scene):
        line = Polyline(canvas.pixels(stroke.points[:, ::2]))
        canvas.room.shun(line.at(line.even_stations(4.0)))
    dotted = [sight for sight in sights if not sight.buildings and sight.kind != "city"]
    for sight in dotted:
        canvas.dot(sight.at[::2], 4.5, INK)
        canvas.room.take(canvas.pixels(sight.at[::2])[0], (12, 12))
    for sight in sights:
        if sight.buildings:
            middles = canvas.pixels([building["at"][::2] for building in sight.buildings])
            sides = [max(building["size"][::2]) * canvas.scale for building in sight.buildings]
            canvas.room.take(middles, sides)
    for sight in sorted(sights, key=lambda sight: -len(sight.buildings)):
        canvas.name(sight.at[::2], sight.title, 16 if sight.buildings else 14, tries=24, otherwise=sight.id)
    _draw_hairpins(canvas, scene)
    _draw_added(canvas, scene)
    for name, at in _named_roads(scene).items():
        canvas.name(at, name, 12, FAINT, tries=1)


def _named_roads(scene: Scene) -> dict[str, np.ndarray]:
    """The middle of the longest stretch of each road of the config."""
    lines = [(Polyline(road.points[:, ::2]), road.metadata.get("serves", ())) for road in scene.roads]
    lines.sort(key=lambda each: (-len(each[1]), each[0].length))
    return {name: line.at(line.length / 2) for line, names in lines for name in names}


def _draw_hairpins(canvas: Canvas, scene: Scene) -> None:
    if not (way := scene.sections.get("way")):
        return
    plan = np.array(way["points"])[:, ::2]
    for number, (first, last) in enumerate(way["landings"], 1):
        middle = plan[first : last + 1].mean(axis=0)
        # The badge stands off the outside of the turn, so that the turn itself shows.
        outward = Polyline(plan[first : first + 2]).headings[0] / canvas.scale[0]
        places = middle + np.outer(np.array([14, 24, 34]) + way["width"] * canvas.scale[0], outward)
        few = len(way["landings"]) <= NUMBERED
        if few and (free := canvas.room.claim(canvas.pixels(places), [2 * BADGE + 3] * 2)) is not None:
            canvas.dot(places[free], BADGE, HAIRPIN, text=str(number), rim=INK)
        else:
            canvas.dot(middle, 2.2, HAIRPIN, rim=INK)


def _draw_added(canvas: Canvas, scene: Scene) -> None:
    for part in added_parts(scene):
        outlines = [outline_of(area) for area in part.areas] + ([] if part.outline is None else [part.outline])
        canvas.lines([np.vstack([outline, outline[:1]]) for outline in outlines], ADDED, 1.2)
        few = len(part.markers) + len(part.areas) + len(part.labels) <= NUMBERED
        for marker in part.markers:
            canvas.dot(marker.at[::2], 2.4 if few else 0.8, ADDED)
        names = [(label.at, label.text) for label in part.labels] + [(area.center, area.name) for area in part.areas]
        for at, name in [*names, *((marker.at, marker.name) for marker in part.markers)] if few else ():
            canvas.name(at[::2], name, 12, ADDED)
