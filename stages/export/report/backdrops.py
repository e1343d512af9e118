"""The picture under each place's plan. Each is a work item, so that an edit elsewhere draws none again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from pipeline import Item, stage
from pipeline.stages.export.map.from_above import draw_roofs
from pipeline.stages.export.map.ground import Shaded
from pipeline.stages.export.report.drawing import WIDTH, jpeg_url
from pipeline.stages.export.sights import Sight, sights_of
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.canvas import Canvas
from pipeline.stages.pictures.frame import Frame
from pipeline.stages.pictures.shade import hillshade

MARGIN, TALLEST, LARGEST_SCALE = 60, 900, 9.0  # pixels, and pixels a metre
SLENDER = 2.5  # A place that is this many times as long as it is wide is turned to lie across the page.
BACKDROP = 900  # pixels
HALO = 16  # samples round a picture that its shading may read


@dataclass(frozen=True, eq=False)
class Sheet:
    """How the world lies on the plan."""

    turn: np.ndarray
    middle: np.ndarray
    scale: float
    size: np.ndarray

    @classmethod
    def round(cls, sight: Sight) -> Sheet:
        points = np.vstack([sight.points[:, ::2], *(building["footprint"] for building in sight.buildings)])
        spread, axes = np.linalg.eigh(np.cov(points.T, bias=True))
        dx, dz = axes[:, 1] * np.copysign(1, axes[0, 1]) if spread[1] > SLENDER**2 * spread[0] else (1.0, 0.0)
        turn = np.array([[dx, -dz], [dz, dx]])
        low, high = (points @ turn).min(axis=0), (points @ turn).max(axis=0)
        scale = min(*((np.array([WIDTH, TALLEST]) - 2 * MARGIN) / np.maximum(high - low, 1)), LARGEST_SCALE)
        return cls(turn, (low + high) / 2, scale, np.array([WIDTH, round((high - low)[1] * scale + 2 * MARGIN)]))

    def pixels(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) @ self.turn - self.middle) * self.scale + self.size / 2

    @property
    def frame(self) -> Frame:
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * self.size / 2
        reached = (corners / self.scale + self.middle) @ self.turn.T
        return Frame(*reached.min(axis=0), *reached.max(axis=0))


@dataclass(frozen=True, eq=False)
class Grounds:
    """The land under one plan. `span` is the heights over which its colours run."""

    ground: Ground
    edges: tuple[float, float, float, float]
    span: tuple[float, float]


@dataclass(frozen=True)
class Backdrop:
    url: str


@stage
def plan_grounds(scene: Scene, ground: Ground, map_overview: Shaded) -> list[Item[Grounds]]:
    villages, items = {part.metadata.get("id") for part in scene.layer("villages")}, []
    for sight in (each for each in sights_of(scene) if each.buildings):
        frame = Sheet.round(sight).frame
        # Whether any earth was moved shows in the picture, but not how much.
        near = ground.around(frame[:2], frame[2:], HALO).replaced(figures=dict.fromkeys(ground.figures))
        needs = {"place_parts": [sight.id] * (sight.id in villages)}
        items.append(Item(sight.id, Grounds(near, frame, map_overview.span), needs))
    return items


@stage(over="plan_grounds")
def plan_backdrop(place_parts: dict[str, Scene], *, item: Grounds) -> Backdrop:
    """The shaded ground, with a village's square, gardens and quay."""
    frame, village = Frame(*item.edges), [part for own in place_parts.values() for part in own.layer("villages")]
    size = frame.pixels(BACKDROP if village else BACKDROP // 3)
    picture = Image.fromarray(hillshade(item.ground, frame, size, item.span))
    draw_roofs(Canvas(picture, frame, (0, 0), size), village)
    return Backdrop(jpeg_url(picture))
