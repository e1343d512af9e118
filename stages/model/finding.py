"""How near a world comes to breaking a rule, and what to say when it does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipeline import BuildError

TOLERANCE = 1e-4  # for the rounding of solvers and of stored heights


@dataclass(frozen=True)
class Rule:
    """`says` tells of a breach, with {} for the worst value. `fix` names the keys to change."""

    name: str
    says: str
    fix: str
    unit: str = "m"

    def at_most(self, limit: float, values: np.ndarray, places: np.ndarray) -> list[Finding]:
        """The worst of `values`, found at the matching one of `places`. Nothing if the rule applies nowhere."""
        return self._worst(limit, values, places, 1.0)

    def at_least(self, limit: float, values: np.ndarray, places: np.ndarray) -> list[Finding]:
        return self._worst(limit, values, places, -1.0)

    def _worst(self, limit: float, values: np.ndarray, places: np.ndarray, sign: float) -> list[Finding]:
        if not len(values):
            return []
        index = int(np.argmax(sign * values))
        worst = float(values[index])
        return [Finding(self, limit, worst, sign * (limit - worst), places[index].tolist())]


@dataclass(frozen=True)
class Finding:
    rule: Rule
    limit: float
    worst: float
    margin: float
    at: list[float]
    on: str = "way"

    @property
    def broken(self) -> bool:
        return not self.margin >= -TOLERANCE

    def record(self) -> dict[str, Any]:
        numbers = {"limit": self.limit, "worst": self.worst, "margin": self.margin}
        return {
            "rule": self.rule.name,
            "on": self.on,
            **{name: round(value, 3) + 0.0 for name, value in numbers.items()},
            "unit": self.rule.unit,
            "at": [round(value, 2) for value in self.at],
        }

    def sentence(self) -> str:
        x, y, z = self.at
        worst, limit = (f"{round(value, 3):g} {self.rule.unit}".strip() for value in (self.worst, self.limit))
        told = self.rule.says.format(worst if math.isfinite(self.worst) else "any distance")
        fix = self.rule.fix + (" The spur follows city.at." if self.on == "spur" else "")
        place = f"{self.on}, at x={x:.1f} z={z:.1f}, height {y:.1f}"
        return f'Rule "{self.rule.name}" ({place}): {told}; the limit is {limit}. {fix}'


@dataclass(frozen=True)
class Findings:
    """What a stage that joins the collection `findings` returns. A broken one keeps the world from being written."""

    findings: tuple[Finding, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)


def refuse_broken(findings: Sequence[Finding]) -> None:
    broken = [finding.sentence() for finding in findings if finding.broken]
    if broken:
        count = "a rule" if len(broken) == 1 else f"{len(broken)} rules"
        raise BuildError("\n  ".join([f"The world breaks {count}, so it was not written.", *broken]))
