"""A roof over a convex block. Its ridge joins the middles of two sides, so that it meets its neighbours' ridges."""

from dataclasses import dataclass
from random import Random

import numpy as np

from pipeline.stages.places.village.dress.sheet import Paint, Sheet
from pipeline.stages.places.village.house import Block
from pipeline.stages.places.village.plane import area, dot, following, lift, normals, offset, unit

EAVES, VERGE = 0.42, 0.22  # m that a roof stands out over a side, and over a gable
THICKNESS = 0.16  # m
NOTCH = 0.5  # m; eaves and ridges stand at multiples of this, so that those of neighbours are one line or clearly two
TALLEST = 4.2  # m from eaves to ridge


def notched(height: float) -> float:
    return float(np.ceil(height / NOTCH - 1e-6) * NOTCH)


@dataclass(frozen=True, eq=False)
class Roof:
    """`gables` holds, for each of the ridge's two `ends`, the side that rises to it, or -1 for a hip."""

    block: Block
    eave: float
    ridge: float
    ends: np.ndarray
    gables: tuple[int, ...]

    @classmethod
    def over(cls, block: Block, eave: float, pitch: float, hipped: bool) -> Roof:
        ring, middle = block.ring, block.ring.mean()
        after, length = following(ring), np.ptp(dot(block.ring, block.along))
        span, ends = area(ring) / length, []
        gables: list[int] = []
        for way in (block.along, -block.along):
            square = dot(normals(ring), way)
            side = int((square * np.minimum(abs(after - ring), 4)).argmax())
            shares_corner = any(other >= 0 and (side - other) % len(ring) in (0, 1, len(ring) - 1) for other in gables)
            if (
                square[side] > 0.72
                and abs(after - ring)[side] > 2.4
                and not shares_corner
                and (not hipped or np.isfinite(block.blind[side]))
            ):
                ends.append((ring[side] + after[side]) / 2)
                gables.append(side)
            else:
                ends.append(middle + way * max(dot(ring - middle, way).max() - 0.75 * span, 0.05))
                gables.append(-1)
        return cls(
            block,
            eave,
            notched(eave + min(np.tan(np.radians(pitch)) * span / 2, TALLEST) - 0.2),
            np.array(ends),
            tuple(gables),
        )

    @classmethod
    def spire(cls, block: Block, eave: float, pitch: float) -> Roof:
        tall = np.tan(np.radians(pitch)) * np.sqrt(area(block.ring)) / 2
        return cls(block, eave, eave + tall, block.ring.mean() + np.array([0.02, -0.02]) * block.along, (-1, -1))

    def draw(self, sheet: Sheet, tiles: Paint, wall: Paint, edge: Paint, luck: Random) -> None:
        ring, count = self.block.ring, len(self.block.ring)
        along = unit(self.ends[1] - self.ends[0])
        end = (dot(ring - self.ends.mean(), along) > 0).astype(int)
        out = np.where(np.array(self.block.blind) > self.eave - 1.0, 0.0, EAVES)
        tips, sloping = self.ends.copy(), np.ones(count, dtype=bool)
        at_gable = np.zeros(count, dtype=bool)
        for which, side in enumerate(self.gables):
            if side >= 0:
                corners = [side, (side + 1) % count]
                end[corners], at_gable[corners], sloping[side] = which, True, False
                out[side] = min(out[side], VERGE)
                tips[which] += normals(ring)[side] * out[side]
        rim = offset(ring, out)

        def from_ridge(points: np.ndarray) -> np.ndarray:
            away = points - self.ends[end]
            return np.maximum(np.where(at_gable, abs(dot(away, 1j * along)), abs(away)), 0.1)

        sag = np.minimum((self.ridge - self.eave) * (from_ridge(rim) / from_ridge(ring) - 1), 0.5)
        low, high = lift(rim, self.eave - sag + THICKNESS), lift(tips[end], self.ridge + THICKNESS)
        down = np.array([0, THICKNESS, 0])

        slopes = np.stack([low, high, following(high), following(low)], axis=1)[sloping]
        sheet.add(slopes, tiles, solid=True, tones=[luck.uniform(1.07, 1.13) for _ in slopes])
        sheet.add((slopes - down)[:, ::-1], edge)

        border = []
        for side in range(count):
            border.append(low[side])
            if not sloping[side]:
                border.append(high[side])
                a, b = ring[side], ring[(side + 1) % count]
                sheet.add(
                    lift([a, (a + b) / 2, b, b], [self.eave, self.ridge + THICKNESS / 2, self.eave, self.eave]),
                    wall,
                    solid=True,
                )
        sheet.band(np.array(border) - down, np.array(border), edge)
        if abs(tips[1] - tips[0]) > 0.5:
            sheet.beam(tips[0], tips[1], 0.26, self.ridge + 0.05, self.ridge + THICKNESS + 0.07, tiles.toned(0.82))
