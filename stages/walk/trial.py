"""Running legs in Godot, and saying how they went."""

import json
from collections import Counter, defaultdict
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
    "under": "went under the surface",
    "left": "left the deck",
    "dropped": "dropped more than walk.drop",
    "strayed": "left the road",
    "overturned": "overturned",
    "lost": "found no path: the nearest ends",
    "fell": "ended on another floor",
}
SCRIPTS = {"drive": "drive", "turn": "drive", "navigate": "navigate"}  # by kind of leg; the rest are walked
PROJECT = """config_version=5
[physics]
3d/physics_engine="{}"
[navigation]
world/map_use_async_iterations=false
world/region_use_async_iterations=false
"""
MOST_SHOWN = 10


@dataclass(frozen=True)
class Trial:
    """One engine's trial: a sentence for each leg that failed, and by kind of leg, the seconds, metres and count.

    `snags` are the navigation mesh's paths on which the character stuck, if they are too few to be faults.
    """

    engine: str
    faults: list[str]
    seconds: dict[str, float]
    metres: dict[str, float]
    counts: Counter[str]
    shifted: bool
    snags: list[str]

    def __str__(self) -> str:
        if self.faults:
            more = [f"... and {len(self.faults) - MOST_SHOWN} more."] if len(self.faults) > MOST_SHOWN else []
            return "\n  ".join([f"{self.engine}: FAILED", *self.faults[:MOST_SHOWN], *more])
        seconds, counts = self.seconds, self.counts
        lines = {
            "down": f"walked down in {seconds['down']:.0f} s and back up in {seconds['up']:.0f} s",
            "road": f"walked {counts['road'] // 2} roads both ways, {self.metres['road'] / 1000:.1f} km in all",
            "path": f"walked {counts['path'] // 2} other paths both ways",
            "verge": f"stepped off and on at {counts['verge']} verges",
            "building": f"went into and out of {counts['building']} buildings",
            "ramp": f"jumped at the parapets of {counts['ramp'] // 2} ramps and {counts['landing'] // 4} landings",
            "city": f"walked from the town to the city's far corner in {seconds['city']:.0f} s, and back",
            "drive": f"drove {self.metres['drive'] / 1000:.1f} km, and {counts['turn']} ways through junctions",
            "navigate": f"found all {counts['navigate']} paths on the navigation mesh, "
            f"and walked {counts['navigate'] - len(self.snags)} of them",
        }
        told = [line for kind, line in lines.items() if counts[kind] or (kind == "ramp" and counts["landing"])]
        told += [f"  {snag}" for snag in self.snags[:MOST_SHOWN]]
        if self.shifted:
            told.append("kept the character near the origin by moving the world, as a game this large must")
        return "\n  ".join([f"{self.engine}: passed", *told])


def _script(leg: Leg) -> str:
    return SCRIPTS.get(leg.kind, "walk")


def _fault(leg: Leg, result: dict[str, Any]) -> str:
    x, y, z = result["at"]
    against = f", against {' and '.join(result['against'])}" if result["against"] else ""
    doing, who = {"drive": ("Driving", "car"), "navigate": ("Navigating", "character")}.get(
        _script(leg), ("Jumping" if leg.jump else "Walking", "character")
    )
    return (
        f"{doing} {leg.name}, the {who} {FAULTS[result['fault']]} "
        f"at x={x:.1f} y={y:.1f} z={z:.1f}, heading for {leg.places[result['point']]}{against}."
    )


def run_trial(
    godot: str, project: Path, engine: str, legs: list[Leg], body: dict[str, float], pace: float, arrive: float = 1.0
) -> Trial:
    """Walk and drive `project`'s world/world.tscn. This replaces its project.godot, so give it a scratch folder."""
    setting, classes = ENGINES[engine]
    (project / "project.godot").write_text(PROJECT.format(setting), encoding="utf-8")
    middle = np.mean([leg.points[0] for leg in legs if _script(leg) == "drive"] or [[0, 0, 0]], axis=0).round().tolist()
    results: list[tuple[Leg, dict[str, Any]]] = []
    shifted = False
    for script, given in (("walk", body), ("drive", {"speed": pace, "middle": middle}), ("navigate", body)):
        if own := [leg for leg in legs if _script(leg) == script]:
            report = _run(godot, project, script, own, given)
            if not report["server"].startswith(classes):
                raise InputError(f"This Godot has no {setting}. Use Godot 4.4 or later, or walk.physics=godot.")
            results += zip(own, report["legs"], strict=True)
            shifted |= report["shifted"]
    seconds: dict[str, float] = defaultdict(float)
    metres: dict[str, float] = defaultdict(float)
    for leg, result in results:
        seconds[leg.kind] += result["seconds"]
        metres[leg.kind] += leg.length
    counts = Counter(leg.kind for leg in legs)
    failed = [(leg, result) for leg, result in results if result["fault"]]
    snags = [_fault(leg, result) for leg, result in failed if leg.layers and result["fault"] != "lost"]
    if counts["navigate"] - len(snags) < arrive * counts["navigate"]:
        snags = []
    faults = [fault for pair in failed if (fault := _fault(*pair)) not in snags]
    return Trial(setting, faults, seconds, metres, counts, shifted, snags)


def _run(godot: str, project: Path, script: str, legs: list[Leg], given: dict[str, Any]) -> Any:
    listed = [{name: getattr(leg, name) for name in ("jump", "floored", "room", "layers", "points")} for leg in legs]
    plan = project / f"{script}.json"
    plan.write_text(json.dumps(given | {"legs": listed}), encoding="utf-8")
    seconds = 600 + sum(leg.length for leg in legs) / given["speed"]
    return run_script(godot, project, Path(__file__).with_name(f"{script}.gd"), str(plan), seconds=seconds)
