"""How near the world comes to breaking each rule."""

from collections.abc import Iterable
from typing import Any

from pipeline.stages.export.pages.markup import Markup, table, tag
from pipeline.stages.export.report.drawing import place, wide
from pipeline.stages.model.finding import Finding

AMPLE = 1.0  # in the rule's unit, such as a metre of clearance


def room_left(finding: Finding) -> float:
    """From 0 to 1: the margin as a share of a ceiling, or as a share of an ample amount over a floor."""
    is_ceiling = abs(finding.worst) <= abs(finding.limit)
    whole = abs(finding.limit) if is_ceiling else max(abs(finding.limit), AMPLE)
    return float(min(max(finding.margin, 0) / (whole or AMPLE), 1))


def rule_table(findings: Iterable[Finding]) -> list[Markup]:
    def row(finding: Finding) -> list[Any]:
        rule = finding.record()
        limit, worst, margin = (f"{rule[name]:g} {rule['unit']}".strip() for name in ("limit", "worst", "margin"))
        bar = tag("span", tag("span", style=f"width:{room_left(finding):.0%}"), class_="room")
        return [finding.rule.name, finding.on, limit, worst, [bar, margin], place(finding.at)]

    findings = list(findings)
    verdict = "This draft breaks rules." if any(each.broken for each in findings) else "The world keeps every rule."
    words = (
        f"{verdict} The margin is how far its worst place is from the limit. "
        "A full bar is a margin as large as the limit, and at least a metre over a least height."
    )
    headings = ["Rule", "On", "Limit", "Worst", "Margin", "At x, y, z (m)"]
    return [tag("p", words, class_="faint"), wide(table(headings, map(row, findings)))]
