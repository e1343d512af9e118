"""The seeds' way against distance: its height, its grade, and how far it stands over the ground."""

import numpy as np

from pipeline.stages.export.pages.markup import Markup, tag
from pipeline.stages.export.profiles import Profile
from pipeline.stages.export.report.drawing import LEFT, WIDTH, Panel, padded, shape, svg, text
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene


def way_profile(profile: Profile, scene: Scene, ground: Heightfield, grade: float) -> Markup:
    way, joints, length, along = scene.sections["way"], profile.line.stations, profile.line.length, profile.along
    levels, over = profile.points[:, 1], np.maximum(profile.over, 0)
    falls = -100 * profile.line.grades
    pier_at, pier_heights = _piers(profile, scene, ground)

    heights = Panel(30, 240, length, *padded((levels - over).min(), levels.max()))
    grades = Panel(314, 110, length, *padded(min(falls.min(), 0), max(falls.max(), 100 * grade)))
    piers = Panel(468, 110, length, 0, padded(0, pier_heights.max(initial=over.max()))[1])
    deck = heights.pixels(joints, profile.road.points[:, 1])
    steps = joints.repeat(2)[1:-1], falls.repeat(2)
    hairpins = deck[[first for first, _ in way["landings"]]].round(1)
    return svg(
        626,
        "The way's profile",
        heights.axes("Deck and ground (m). The street is blue, and dots are hairpins."),
        heights.area(along, levels - over, heights.low, "earth"),
        shape("polyline", deck[: way["street"] + 1], "way"),
        shape("polyline", deck[way["street"] :], "street"),
        [tag("circle", cx=x, cy=y, r=4, class_="hairpin") for x, y in hairpins],
        grades.axes(f"Grade (% downhill). The dashed line is grade={grade:g}."),
        grades.area(*steps, 0, "area"),
        shape("polyline", grades.pixels(*steps), "way"),
        grades.rule(100 * grade, "limit"),
        piers.axes("Pier height (m). Each stroke is a pier; the red line is the deck's centre over the ground."),
        piers.area(along, over, 0, "area"),
        [
            shape("polyline", piers.pixels(at, [0, high]), "pier")
            for at, high in zip(pier_at, pier_heights, strict=True)
        ],
        shape("polyline", piers.pixels(along, over), "way"),
        piers.distances(),
        text((WIDTH + LEFT) / 2, 612, "distance along the way (m)"),
    )


def _piers(profile: Profile, scene: Scene, ground: Heightfield) -> tuple[np.ndarray, np.ndarray]:
    """The distance along the way and the height of each pier whose top is under it."""
    found = [np.empty((0, 3))]
    for boxes in (part.boxes for part in scene.parts if part.boxes is not None):
        chosen = (boxes["tag"].values == "under") & (boxes["part"].values == "deck")
        found.append(boxes["center"].values[chosen] + boxes["size"].values[chosen] * [0, 0.5, 0])
    tops, line = np.concatenate(found), profile.points
    nearest = np.array([np.square(line - top).sum(axis=1).argmin() for top in tops], dtype=int)
    heights = tops[:, 1] - ground_at(ground, tops[:, 0], tops[:, 2])
    reach = profile.road.width + np.diff(profile.along).max()
    shown = (np.linalg.norm(line[nearest] - tops, axis=1) < reach) & (heights > 0)
    return profile.along[nearest[shown]], heights[shown]
