"""Roads against distance, with the ground that was under them before any was dug."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.export.strokes import spans_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.road import DECK
from pipeline.stages.model.scene import Path, Scene

SPACING, MOST_SAMPLES = 1.0, 1200  # m between samples of the ground, besides those under the road's own points


@dataclass(frozen=True, eq=False)
class Profile:
    """At each distance `along`, the road's `points` and the height of the `ground`."""

    road: Path
    line: Polyline
    along: np.ndarray
    points: np.ndarray
    ground: np.ndarray

    @property
    def over(self) -> np.ndarray:
        return self.points[:, 1] - self.ground

    def stretches(self, kind: str) -> list[np.ndarray]:
        """Which samples lie on each of its bridges, or along each of its walls."""
        ends = (self.line.stations[span][[0, -1]] for span in spans_of(self.road, kind))
        return [(self.along >= first) & (self.along <= last) for first, last in ends]

    @property
    def dug(self) -> np.ndarray:
        """Fill (+) or cut (-), which is 0 on a bridge or a deck."""
        raised = np.any([np.full(len(self.along), self.road.metadata["class"] == DECK), *self.stretches("bridge")], 0)
        return np.where(raised, 0.0, self.over)


def way_of(scene: Scene) -> Path | None:
    """The seeds' way, to the far end of its street."""
    way = scene.sections.get("way")
    return Path("way", np.array(way["points"]), way["width"], {"class": DECK}) if way else None


def profile_of(road: Path, ground: Ground) -> Profile:
    line = Polyline(road.points)
    along = np.union1d(line.stations, line.even_stations(max(SPACING, line.length / MOST_SAMPLES)))
    points = line.at(along)
    x, y, z = points.T
    moved = ground.replaced(height=ground.tiled("moved"))
    now = ground_at(ground, x, z)
    before = now - ground_at(moved, x, z)
    for span in spans_of(road, "bridge"):  # What matters under a bridge is the river's bed, once it is dug.
        under = (along > line.stations[span][0]) & (along < line.stations[span][-1])
        before[under] = now[under]
    return Profile(road, line, along, points, np.where(np.isnan(before), y, before))
