"""A way in plan, and the cut into straight pieces that both routers share."""

import math
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from pipeline import Key, Range, kernel
from pipeline.stages.deck.shape import DeckConfig, RulesConfig, left_of, turns

STUB_SPARE = 0.5  # m
LEG_GAP = 0.6  # m; the least air between a hairpin's two legs
CREST_JOINTS = 2  # kept beside the yard and each landing, so that a ramp can steepen by stages


@dataclass(frozen=True)
class Hairpin:
    least_stub: Annotated[float, Key("hairpin.stub"), Range(gt=0)]
    least_across: Annotated[float, Key("hairpin.across"), Range(gt=0)]
    width: Annotated[float, Key("deck.width"), Range(gt=0)]

    @property
    def stub(self) -> float:
        """Long enough that the slab's far side, which is as wide as the deck, lies clear of the legs' ends."""
        return max(self.least_stub, self.width / 2 + STUB_SPARE)

    @property
    def across(self) -> float:
        """From one leg's centre line to the other's."""
        return max(self.least_across, self.width + LEG_GAP)

    def joints(self, first: np.ndarray, heading: np.ndarray, side: float) -> np.ndarray:
        """The four joints of the U that begins at `first`. `side` is 1 to turn left and -1 to turn right."""
        ahead, over = heading * self.stub, left_of(heading) * side * self.across
        return np.array([first, first + ahead, first + ahead + over, first + over])


@dataclass(frozen=True)
class Pieces:
    stray: Annotated[float, Range(gt=0)]
    longest: Annotated[float, Range(ge=2)]
    grade: Annotated[float, Key("grade"), Range(gt=0)]
    deck: DeckConfig
    rules: RulesConfig

    @property
    def bend(self) -> float:
        """The sharpest bend, in radians, that a cut may make. Gentler than the rule, so that a ramp needs no tread."""
        lipless = math.asin(min(1.0, self.rules.lip / (self.grade * self.deck.width / 2)))
        return 0.95 * min(math.radians(self.rules.max_bend), lipless)


HairpinConfig = Annotated[Hairpin, Key("hairpin")]
PiecesConfig = Annotated[Pieces, Key("pieces")]


@dataclass(frozen=True)
class Line:
    """Points (x, z), and the first and last point of each landing."""

    points: np.ndarray
    landings: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), dtype=np.int64))

    def then(self, other: Line) -> Line:
        """This line and another that begins at its last point."""
        landings = np.vstack([self.landings, other.landings + len(self.points) - 1]).astype(np.int64)
        return Line(np.vstack([self.points[:-1], other.points]), landings)


def cut(line: Line, pieces: Pieces, keep: np.ndarray | None = None) -> Line:
    """Drop every point that a straight piece can do without, but for those that the mask `keep` marks."""
    count = len(line.points)
    kept = np.zeros(count, dtype=bool) if keep is None else keep.copy()
    kept[: CREST_JOINTS + 1] = kept[-1] = True
    for first, last in line.landings:
        kept[max(0, first - CREST_JOINTS) : last + CREST_JOINTS + 1] = True

    steps = np.diff(line.points, axis=0)
    bearing = np.arctan2(steps[0, 0], steps[0, 1]) + np.cumsum(turns(line.points)[:-1])
    turn = np.abs(np.diff(bearing, prepend=bearing[0], append=bearing[-1]))
    # Each piece may use up half of what the line's own bend leaves at either end.
    swing = np.maximum(pieces.bend - turn, 0) / 2 + 1e-9
    x, z = np.array(line.points.T, np.float64, order="C")
    _keep_joints(x, z, bearing, swing, float(pieces.longest), float(pieces.stray), kept)
    joints = np.flatnonzero(kept)
    return Line(line.points[joints], np.searchsorted(joints, line.landings))


@kernel(error_model="numpy", allocates=False)
def _keep_joints(
    x: np.ndarray, z: np.ndarray, bearing: np.ndarray, swing: np.ndarray, longest: float, stray: float, kept: np.ndarray
) -> None:
    """Keep each point past which the piece that leads to it cannot go on."""
    first = 0
    for last in range(2, len(x)):
        dx, dz = x[last] - x[first], z[last] - z[first]
        length, aim = math.sqrt(dx * dx + dz * dz), math.atan2(dx, dz) + math.pi
        misfit = kept[last - 1] | (length > longest + 1e-9)
        misfit |= abs((aim - bearing[first]) % (2 * math.pi) - math.pi) > swing[first]
        misfit |= abs((aim - bearing[last - 1]) % (2 * math.pi) - math.pi) > swing[last]
        for i in range(first + 1, last):
            misfit |= abs((x[i] - x[first]) * dz - (z[i] - z[first]) * dx) > stray * length
        if misfit:
            first, kept[last - 1] = last - 1, True
