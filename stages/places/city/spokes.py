"""The streets by which roads enter a city: those that run straight in from its edge."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.city.cells import ROAD, runs
from pipeline.stages.places.city.frame import SIDES, CityFrame

LEAST_WIDTH = 4.0  # m


@dataclass(frozen=True, eq=False)
class Spoke:
    """From `edge`, an (x, z) on the rim of the walkway, against `outward` for `length` metres."""

    name: str
    edge: np.ndarray
    outward: np.ndarray
    width: float
    length: float

    def at(self, along: np.ndarray | float) -> np.ndarray:
        return self.edge - np.multiply.outer(along, self.outward)

    def along_to(self, point: np.ndarray) -> float:
        """How far in it comes level with a point."""
        return float((self.edge - point) @ self.outward)


def spokes_of(cells: np.ndarray, frame: CityFrame, margin: float) -> list[Spoke]:
    """Neighbouring lines of road that reach equally far in are one street."""
    spokes = []
    for turns, (side, outward) in enumerate(SIDES.items()):
        road = np.rot90(cells == ROAD, turns)  # with this side to the north
        depth = np.cumprod(road, axis=0).sum(axis=0)
        for first, count in zip(*runs(depth[None]), strict=True):
            width, deep = count * frame.tile, depth[first] * frame.tile
            # The ring road's own width makes no street between two that run in.
            if width >= LEAST_WIDTH and deep > width and (count <= 8 or depth[first] == len(road)):
                out = np.array(outward)
                aside = (first + count / 2 - road.shape[1] / 2) * frame.tile * np.array([-out[1], out[0]])
                edge = frame.at(np.divide(frame.size, 2))[::2] + out * (len(road) * frame.tile / 2 + margin) + aside
                spokes.append(Spoke(f"{side}_{first}", edge, out, width, margin + deep - LEAST_WIDTH / 2))
    return spokes
