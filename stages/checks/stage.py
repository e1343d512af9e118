"""The stage that keeps a world that breaks a rule from being written."""

from dataclasses import dataclass
from typing import Any

from pipeline import stage
from pipeline.stages.model.finding import Findings, refuse_broken


@dataclass(frozen=True)
class Margins:
    """Each rule that applies, with its worst value, its margin and the place."""

    rules: tuple[dict[str, Any], ...]


@stage(gathers=["findings"], guards=["emit_boxes", "scene"])
def check_rules(findings: dict[str, Findings]) -> Margins:
    found = [finding for each in findings.values() for finding in each.findings]
    refuse_broken(found)
    return Margins(tuple(finding.record() for finding in found))
