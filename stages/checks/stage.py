"""The stage that keeps a world that breaks a rule from being written."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pipeline import Key, stage
from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.model.finding import Finding, Findings, refuse_broken
from pipeline.stages.model.materials import Material
from pipeline.stages.model.pins import Pins, release
from pipeline.stages.model.scene import Label, Marker, Part, Scene

BEACON = 30.0  # m tall
FAULT = Material("#ff1fb4", glows=True)


@dataclass(frozen=True)
class Margins:
    """Each rule that applies, with its worst value, its margin and the place."""

    rules: tuple[dict[str, Any], ...]
    breaches: tuple[str, ...] = ()
    broken: tuple[Finding, ...] = ()


@stage(gathers=["findings"], guards=["emit_boxes", "scene"])
def check_rules(findings: dict[str, Findings], pinned: Pins, *, draft: Annotated[bool, Key("draft")]) -> Margins:
    found = [_with_pin(finding, pinned) for each in findings.values() for finding in each.findings]
    if not draft:
        refuse_broken(found)
    broken = tuple(finding for finding in found if finding.broken)
    return Margins(tuple(each.record() for each in found), tuple(each.sentence() for each in broken), broken)


@stage(guards="ground")
def ground_guard(check_rules: Margins) -> Margins:
    """A level's roads and places are dug into its ground, so no form of that is written unchecked."""
    return Margins(())


@stage(name="ground_guard", when={"places": None})
def no_ground_guard() -> Margins:
    """The seeds' world digs nothing, so its ground needs no way to be found."""
    return Margins(())


def _with_pin(finding: Finding, pins: Pins) -> Finding:
    """A pinned thing cannot give way, so a fault on it says so. The ids of its parts begin with its own."""
    holders = [
        each for each in pins.ids if f"{finding.on.rpartition(' ')[2]}_".startswith(f"{each.partition('.')[2]}_")
    ]
    if not (finding.broken and holders) or "unpin" in finding.rule.fix:
        return finding
    holder = max(holders, key=len)
    fix = f"{finding.rule.fix} {holder} is pinned: to lay it afresh, {release(holder)}."
    return replace(finding, rule=replace(finding.rule, fix=fix))


@stage
def fault_marks(check_rules: Margins) -> Scene:
    """A beacon at each fault of a draft. The checks read the scene, so exports add these to it themselves."""
    parts = []
    for number, finding in enumerate(check_rules.broken, 1):
        x, y, z = finding.at
        beacon = make_boxes([x, y + BEACON / 2, z], [0.4, BEACON, 0.4], tag="wall", material="fault")
        labels = tuple(
            Label(f"Rule_{side}", finding.rule.name, (x, y + 3, z + out), (8.0, 1.0), yaw)
            for side, out, yaw in (("south", 0.3, 0.0), ("north", -0.3, math.pi))
        )
        marker = Marker(f"fault_{number}", (x, y, z), metadata={"rule": finding.rule.name, "says": finding.sentence()})
        part = Part(f"Faults/fault_{number}", "faults", beacon, markers=(marker,), labels=labels, solid=False)
        parts.append(replace(part, materials={"fault": FAULT}))
    return Scene(tuple(parts))
