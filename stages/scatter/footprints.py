"""What the scene keeps bare."""

from collections.abc import Iterator

import numpy as np
import shapely

from pipeline import stage
from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.geometry.footprints import PLACE, PLOT, STRUCTURE, Footprint, Footprints
from pipeline.stages.model.road import DECK
from pipeline.stages.model.scene import Part, Path, Scene

TOP = [2, 3, 7, 6]  # a box's upper corners, in turn


@stage
def footprints(scene: Scene) -> Footprints:
    return Footprints(tuple(each for part in scene.parts for each in footprints_of(part)))


def footprints_of(part: Part) -> Iterator[Footprint]:
    if part.outline is not None:
        yield Footprint({"buildings": PLOT, "places": PLACE}.get(part.layer, STRUCTURE), np.asarray(part.outline))
    for path in part.paths:
        if path.width:
            yield from _stretches(path)
    if part.box_count:
        assert part.boxes is not None
        corners, kinds = corners_of(part.boxes)[..., ::2], part.boxes["part"].values
        floors = part.boxes["tag"].values == "floor"
        if (kinds == "city").any():
            yield Footprint(STRUCTURE, _hull(corners[kinds == "city"].reshape(-1, 2)))
        # A deck's and a town's walls stand on their floors. A plug-in's boxes may stand anywhere.
        chosen = (kinds != "city") & (floors | (part.layer not in ("deck", "town")))
        yield from (Footprint(STRUCTURE, outline) for outline in corners[chosen][:, TOP])


def _hull(points: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.LineString(points).convex_hull)


def _stretches(path: Path) -> Iterator[Footprint]:
    plan, kind = np.asarray(path.points)[:, ::2], path.metadata.get("class", DECK)
    bridges = [(span["first"], span["last"]) for span in path.metadata.get("spans", ()) if span["kind"] == "bridge"]
    cuts = [0, *np.ravel(sorted(bridges)).astype(int).tolist(), len(plan) - 1]
    for number in range(len(cuts) - 1):
        if len(points := plan[cuts[number] : cuts[number + 1] + 1]) > 1:
            yield Footprint(STRUCTURE if number % 2 or kind == DECK else kind, points, path.width)
