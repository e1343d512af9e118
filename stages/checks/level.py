"""The rules of a level's network, and its figures. Nothing here is shared with the code that lays roads."""

from dataclasses import replace
from typing import Any

import numpy as np

from pipeline import stage
from pipeline.stages.checks.roads import Survey, survey_road
from pipeline.stages.geometry.areas import KeepOut, shape_of
from pipeline.stages.model.finding import Finding, Findings, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClasses
from pipeline.stages.model.scene import Scene

PERCHED = Rule("on the ground", "{} of the roads' length stands off the ground", "Lower ground.cell.", "%")
MOST_PERCHED = 1.0  # %


@stage(joins="findings")
def road_findings(
    terrain: Heightfield, ground: Heightfield, scene: Scene, *, classes: RoadClasses, keep_out: KeepOut
) -> Findings:
    places = {area.name: np.array(area.metadata["at"]) for area in scene.areas if "kind" in area.metadata}
    roads = [road for road in scene.roads if road.metadata["class"] in classes]
    if not roads:
        return Findings()
    from pipeline.stages.checks.network import check_connected, check_nodes, check_places, check_spacing

    nodes = places | {each["id"]: np.array(each["at"]) for each in scene.sections.get("junctions", ())}
    barred = shape_of(keep_out)
    surveys = [survey_road(road, classes[road.metadata["class"]], terrain, ground, barred) for road in roads]
    findings = [
        replace(each, on=road.name) for road, survey in zip(roads, surveys, strict=True) for each in survey.findings
    ]
    findings += check_nodes(scene.roads, nodes) + check_connected(scene.roads, places)
    findings += check_spacing(roads, surveys) + check_places(roads, surveys, scene.layer("places"))

    worst = max(range(len(roads)), key=lambda index: surveys[index].perched.sum())
    where = surveys[worst].at[[surveys[worst].perched.argmax()]]
    perched = PERCHED.at_most(MOST_PERCHED, np.array([100 * _mean(surveys, [each.perched for each in surveys])]), where)
    findings += [replace(each, on=roads[worst].name) for each in perched]
    return Findings(_broken_or_closest(findings), _figures(surveys))


def _mean(surveys: list[Survey], values: list[np.ndarray]) -> float:
    """Over the whole length of the roads."""
    steps = np.concatenate([np.full(len(survey.at), survey.step) for survey in surveys])
    return float(np.average(np.concatenate(values), weights=steps))


def _figures(surveys: list[Survey]) -> dict[str, Any]:
    on_ground = [np.where(survey.bridged, 0.0, np.nan_to_num(np.abs(survey.moved))) for survey in surveys]
    bridged = _mean(surveys, [survey.bridged for survey in surveys])
    return {
        "bridged_percent": round(100 * bridged, 1),
        "walled_percent": round(100 * _mean(surveys, [survey.walled & ~survey.bridged for survey in surveys]), 1),
        "mean_cut_or_fill_m": round(_mean(surveys, on_ground) / max(1 - bridged, 1e-9), 2),
    }


def _broken_or_closest(findings: list[Finding]) -> tuple[Finding, ...]:
    """Every breach, and for each rule that is kept, where it comes nearest to being broken."""
    closest: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.margin):
        closest.setdefault(finding.rule.name, finding)
    return tuple(finding for finding in findings if finding.broken or finding is closest[finding.rule.name])
