"""Running the walk's legs in Godot, and saying how they went."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import InputError
from pipeline.stages.export.godot.engine import run_script
from pipeline.stages.walk.legs import Leg

ENGINES = {"godot": ("GodotPhysics3D", "GodotPhysics"), "jolt": ("Jolt Physics", "Jolt")}
"""Each engine's name in the project settings, and how its classes' names begin."""

FAULTS = {
    "stopped": "stopped",
    "under": "went under the deck",
    "left": "left the deck",
    "dropped": "dropped more than walk.drop",
}
MOST_SHOWN = 10


@dataclass(frozen=True)
class Trial:
    """One engine's walk: a sentence for each leg that failed, and the seconds and the count of each kind of leg."""

    engine: str
    faults: list[str]
    seconds: dict[str, float]
    counts: Counter[str]
    shifted: bool

    def __str__(self) -> str:
        if self.faults:
            more = [f"... and {len(self.faults) - MOST_SHOWN} more."] if len(self.faults) > MOST_SHOWN else []
            return "\n  ".join([f"{self.engine}: FAILED", *self.faults[:MOST_SHOWN], *more])
        lines = [
            f"{self.engine}: passed",
            f"walked down in {self.seconds['down']:.0f} s and back up in {self.seconds['up']:.0f} s",
            f"went into and out of {self.counts['building']} buildings",
            f"jumped at the parapets of {self.counts['ramp'] // 2} ramps and {self.counts['landing'] // 4} landings",
        ]
        if self.counts["city"]:
            lines.append(f"walked from the town to the city's far corner in {self.seconds['city']:.0f} s, and back")
        if self.shifted:
            lines.append("kept the character near the origin by moving the world, as a game this large must")
        return "\n  ".join(lines)


def _fault(leg: Leg, result: dict[str, Any]) -> str:
    x, y, z = result["at"]
    against = f", against {' and '.join(result['against'])}" if result["against"] else ""
    return (
        f"{'Jumping' if leg.jump else 'Walking'} {leg.name}, the character {FAULTS[result['fault']]} "
        f"at x={x:.1f} y={y:.1f} z={z:.1f}, heading for {leg.places[result['point']]}{against}."
    )


def run_trial(godot: str, project: Path, engine: str, legs: list[Leg], body: dict[str, float]) -> Trial:
    """Walk `project`'s world/world.tscn. This replaces its project.godot, so give it a scratch folder."""
    setting, classes = ENGINES[engine]
    (project / "project.godot").write_text(f'config_version=5\n[physics]\n3d/physics_engine="{setting}"\n')
    plan = body | {"legs": [{"jump": leg.jump, "points": leg.points} for leg in legs]}
    (project / "walk.json").write_text(json.dumps(plan))
    metres = sum(np.linalg.norm(np.diff(leg.points, axis=0), axis=1).sum() for leg in legs)
    script = Path(__file__).with_name("walk.gd")
    report = run_script(godot, project, script, str(project / "walk.json"), seconds=600 + metres / body["speed"])
    if not report["server"].startswith(classes):
        raise InputError(f"This Godot has no {setting}. Use Godot 4.4 or later, or walk.physics=godot.")
    results = list(zip(legs, report["legs"], strict=True))
    seconds = {leg.kind: result["seconds"] for leg, result in results}
    faults = [_fault(leg, result) for leg, result in results if result["fault"]]
    return Trial(setting, faults, seconds, Counter(leg.kind for leg in legs), report["shifted"])
