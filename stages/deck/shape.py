"""The deck's measures, the rules that it keeps, and what it covers in plan."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Key, Range
from pipeline.stages.geometry.polyline import Polyline


@dataclass(frozen=True)
class Deck:
    width: Annotated[float, Range(gt=0)]
    thickness: Annotated[float, Range(gt=0)]
    parapet_thickness: Annotated[float, Range(gt=0)]
    parapet_height: Annotated[float, Range(gt=0)]
    parapet_gap: Annotated[float, Range(ge=0)]
    pier_size: Annotated[float, Range(gt=0)]
    pier_from: Annotated[float, Range(gt=0)]
    pier_spacing: Annotated[float, Range(ge=0)]
    radius: Annotated[float, Key("character.radius"), Range(gt=0)]
    jump: Annotated[float, Key("character.jump"), Range(ge=0)]
    over_jump: Annotated[float, Key("rules.over_jump"), Range(ge=0)]

    @property
    def between_parapets(self) -> float:
        return self.width - 2 * self.parapet_thickness

    @property
    def wall_height(self) -> float:
        """How far a parapet stands over the deck's top."""
        return max(self.parapet_height, self.jump + self.over_jump)


@dataclass(frozen=True)
class Rules:
    """Build to `ramp_limit`, `clear_height` and `edge_limit`, which take the character into account."""

    max_ramp: Annotated[float, Range(gt=0)] | None
    crest: Annotated[float, Range(gt=0)]
    max_bend: Annotated[float, Range(gt=0, le=45)]
    margin: Annotated[float, Range(ge=0)]
    river: Annotated[float, Range(ge=0)]
    lip: Annotated[float, Range(gt=0)]
    headroom: Annotated[float, Range(gt=0)]
    over_head: Annotated[float, Range(ge=0)]
    street_edge: Annotated[float, Range(gt=0)]
    character_height: Annotated[float, Key("character.height"), Range(gt=0)]
    step: Annotated[float, Key("character.step"), Range(gt=0)]
    slope_limit: Annotated[float, Key("character.slope_limit"), Range(gt=0, lt=90)]
    steepest: Annotated[float, Range(gt=0)]
    over_grade: Annotated[float, Range(ge=1)]
    grade: Annotated[float, Key("grade"), Range(gt=0)]

    @property
    def steepest_grade(self) -> float:
        """The limit on ramps at any `grade`."""
        return min(self.max_ramp or self.steepest, math.tan(math.radians(self.slope_limit)))

    @property
    def ramp_limit(self) -> float:
        return self.steepest_grade if self.max_ramp else min(self.steepest_grade, self.over_grade * self.grade)

    @property
    def clear_height(self) -> float:
        return max(self.headroom, self.character_height + self.over_head)

    @property
    def edge_limit(self) -> float:
        return min(self.street_edge, self.step)


DeckConfig = Annotated[Deck, Key("deck")]
RulesConfig = Annotated[Rules, Key("rules")]


@dataclass(frozen=True)
class Rectangles:
    """Rectangles in plan. Each runs from `back` to `ahead` along its `heading` from its `origin`, `half` to each side.

    `joint` is the joint that each belongs to: a piece's first, or a landing's first.
    """

    joint: np.ndarray
    origin: np.ndarray
    heading: np.ndarray
    back: np.ndarray
    ahead: np.ndarray
    half: np.ndarray

    def at(self, along: np.ndarray | float, across: np.ndarray | float) -> np.ndarray:
        """A point (x, z) of each rectangle. `across` is positive to the left."""
        return self.origin + self.heading * np.c_[along] + left_of(self.heading) * np.c_[across]


def left_of(heading: np.ndarray) -> np.ndarray:
    """A walker's left, which is also the x axis of a box whose z axis lies along `heading`."""
    return np.stack([heading[..., 1], -heading[..., 0]], axis=-1)


def runs_and_headings(plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length in plan and the unit heading from each joint to the next."""
    line = Polyline(plan)
    return line.runs, line.headings


def turns(plan: np.ndarray) -> np.ndarray:
    """The turn at each joint in radians, positive to the left, and 0 at both ends."""
    _, heading = runs_and_headings(plan)
    turn = np.zeros(len(plan))
    turn[1:-1] = np.arctan2((heading[1:] * left_of(heading[:-1])).sum(1), (heading[1:] * heading[:-1]).sum(1))
    return turn


def on_landing(joints: int, landings: np.ndarray) -> np.ndarray:
    """For each pair of neighbouring joints, whether it lies on a landing's slab and so has no piece."""
    covered = np.zeros(joints - 1, dtype=bool)
    for first, last in landings:
        covered[first:last] = True
    return covered


def piece_rectangles(plan: np.ndarray, landings: np.ndarray, width: float, margin: float = 0.0) -> Rectangles:
    """The pieces, each run on past its joints to close the outside of the bend, and widened by `margin` a side.

    A piece's top is the plane through its two joints that is level across; `origin` is its first joint.
    """
    runs, heading = runs_and_headings(plan)
    run_on = width / 2 * np.tan(np.abs(turns(plan)) / 2)
    joint = np.flatnonzero(~on_landing(len(plan), landings))
    half = np.full(len(joint), width / 2 + margin)
    return Rectangles(joint, plan[joint], heading[joint], -run_on[joint], runs[joint] + run_on[joint + 1], half)


def landing_rectangles(plan: np.ndarray, landings: np.ndarray, width: float, margin: float = 0.0) -> Rectangles:
    """The level slabs, grown by `margin` on all four sides. `origin` is the middle of the open side."""
    first, last = np.asarray(landings, dtype=np.int64).reshape(-1, 2).T
    stub = plan[first + 1] - plan[first]
    depth = np.hypot(*stub.T)
    half = (np.hypot(*(plan[last] - plan[first]).T) + width) / 2 + margin
    origin = (plan[first] + plan[last]) / 2
    back = np.full(len(first), -margin)
    return Rectangles(first, origin, stub / depth[:, None], back, depth + width / 2 + margin, half)
