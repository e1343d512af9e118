"""The ground under map.png, in stages of its own so that a small edit seldom shades it again."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Range, stage
from pipeline.stages.export.map.from_above import reach_of
from pipeline.stages.export.sights import added_parts, sights_of
from pipeline.stages.export.strokes import strokes_of
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.frame import Frame, around, whole
from pipeline.stages.pictures.shade import height_span, hillshade
from pipeline.stages.pictures.text import can_set

INSET = 280  # pixels a side
ASPECTS = (0.65, 1.25)  # the narrowest and widest main picture
CLOSE_UP = 110.0  # m; the least that an inset shows


@dataclass(frozen=True)
class View:
    """What a picture shows, and its size in pixels. A close-up is of the `sight` with that id."""

    edges: tuple[float, float, float, float]
    size: tuple[int, int]
    sight: str | None = None

    @property
    def frame(self) -> Frame:
        return Frame(*self.edges)


@dataclass(frozen=True)
class Frames:
    main: View
    close_ups: tuple[View, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Shaded:
    """`span` is the heights over which its colours run."""

    view: View
    picture: np.ndarray
    span: tuple[float, float]


@dataclass(frozen=True)
class MapGround:
    main: Shaded
    close_ups: tuple[Shaded, ...]


def shaded(ground: Ground, view: View, span: tuple[float, float]) -> Shaded:
    return Shaded(view, hillshade(ground, view.frame, view.size, span), span)


@stage
def map_overview(ground: Ground) -> Shaded:
    """The whole terrain, small."""
    frame, small = whole(ground), ground.overview(2 * INSET)
    return shaded(small, View(frame, frame.pixels(INSET)), height_span(small))


@stage(config="map")
def map_frames(
    map_overview: Shaded,
    scene: Scene,
    *,
    height: Annotated[int, Range(ge=800, le=8000)],
    margin: Annotated[float, Range(gt=0, le=100)],
) -> Frames:
    everything, sights = map_overview.view.frame, sights_of(scene)
    aspect = float(np.clip(everything.size[0] / everything.size[1], *ASPECTS))
    size = round(height * aspect), height
    reached = [each.points for each in sights] + [each.points for each in strokes_of(scene)]
    world = np.vstack([np.empty((0, 3)), *reached, *map(reach_of, added_parts(scene))])[:, ::2]
    main = around(world if len(world) else everything, everything, margin=margin, least=2 * CLOSE_UP, aspect=aspect)
    # Where the main picture shows much less than the whole terrain, the overview takes the second close-up's place.
    count = 1 if (np.array(main.size) < 0.75 * np.array(everything.size)).any() else 2
    chosen = sorted(sights, key=lambda sight: (sight.id == "City", sight.kind == "start", -len(sight.buildings)))
    close_ups = tuple(
        View(around(sight.points[:, ::2], everything, least=CLOSE_UP), (INSET, INSET), sight.id)
        for sight in chosen[:count]
    )
    notes = tuple(
        f"The map shows {sight.title!r} as {sight.id!r}: "
        "it sets text from left to right, in DejaVu Sans or Noto Sans CJK where they are installed."
        for sight in sights
        if not can_set(sight.title)
    )
    return Frames(View(main, size), close_ups, notes)


@stage
def map_ground(ground: Ground, map_overview: Shaded, map_frames: Frames) -> MapGround:
    main, *close_ups = (shaded(ground, view, map_overview.span) for view in (map_frames.main, *map_frames.close_ups))
    return MapGround(main, tuple(close_ups))
