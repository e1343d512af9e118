"""The stage that holds every deck, and every street of decks, to its rules."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from pipeline import Key, Range, stage
from pipeline.stages.checks.buildings import check_aprons, check_doors, check_floors, check_mouth
from pipeline.stages.checks.deck import DeckLine, check_line
from pipeline.stages.deck.boxes import join_boxes
from pipeline.stages.deck.runs import Run, runs_of
from pipeline.stages.deck.shape import DeckConfig, RulesConfig
from pipeline.stages.deck.solids import Solids
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.finding import Finding, Findings, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.scene import Scene

THRESHOLD = Rule("threshold", "there is a step of {} between the ground and the deck's end", "")
STRIDE = 0.3  # m short of a deck's end, where the foot stands that steps onto it
BANK_RISE = 0.06  # m that the ground may slope over that stride


@stage(joins="findings")
def deck_findings(
    ground: Heightfield,
    level: Level,
    scene: Scene,
    *,
    deck: DeckConfig,
    rules: RulesConfig,
    max_height: Annotated[float, Key("route.max_height"), Range(gt=0)],
    floor_lift: Annotated[float, Key("town.floor_lift"), Range(ge=0)],
) -> Findings:
    if not (runs := runs_of(level.roads)):
        return Findings()
    solids = Solids.of(join_boxes(part.boxes for part in scene.parts if part.solid and part.boxes is not None))
    is_seeds, spots = "way" in scene.sections, {place.id for place in level.places if place.kind == "spot"}
    findings = []
    for run in sorted(runs, key=lambda run: run.street is None):
        found = _check_run(solids, run, ground, run.start in spots, max_height, deck, rules)
        key = f"places.{run.name.removesuffix('_street')}.at" if run.street is not None else f"roads.{run.name}.via"
        findings += found if is_seeds else _advised(found, key)
    for place in (place for place in level.places if place.kind == "street"):
        buildings = [entry for entry in scene.sections.get("buildings", ()) if entry["place"] == place.id]
        if not buildings:
            continue
        own = [road.points for road in level.roads if road.place == place.id]
        street = next(
            run.points[run.street :] for run in runs if any((run.points[-1] == line[-1]).all() for line in own)
        )
        half = min(entry["doorway"] for entry in buildings) / 2
        found = check_doors(solids, buildings, street, half, rules, deck.radius)
        found += check_aprons(solids, buildings, ground, rules.lip) + check_floors(
            solids, buildings, ground, floor_lift
        )
        found += [each for area in scene.areas if area.metadata.get("unbuilt") for each in check_mouth(solids, area)]
        named = [replace(each, on=f"{each.on} of {place.id}") for each in found]
        findings += found if is_seeds else _advised(named, f"places.{place.id}.at")
    return Findings(tuple(findings))


def _advised(findings: list[Finding], key: str) -> list[Finding]:
    """The rules' own advice is for the seeds' world."""
    return [replace(each, rule=replace(each.rule, fix=f"Change {key}, grade or the deck's keys.")) for each in findings]


def _check_run(
    solids: Solids,
    run: Run,
    ground: Heightfield,
    from_spot: bool,
    max_height: float,
    deck: DeckConfig,
    rules: RulesConfig,
) -> list[Finding]:
    """Each end is met from a floor of boxes, which the walk along the deck then begins on, or from the ground."""
    before, steps = run.points[0], []
    for approach, end in ((run.before, run.points[0]), (run.after[::-1], run.points[-1])):
        if not len(approach):
            continue
        foot = Polyline(np.array([end, approach[-1]])).at(STRIDE)
        if not len(solids.trace(foot[None], (foot + approach[-1])[None] / 2, solids.tag == "floor", 0.3, 0.3).box):
            steps.append((abs(end[1] - float(ground_at(ground, *foot[::2]))), end))
        elif approach is run.before:
            before = approach[-1]
    line = DeckLine(
        name=run.name,
        points=run.points,
        landings=run.landings,
        before=before,
        from_yard=from_spot and not np.array_equal(before, run.points[0]),
        street=run.street,
        no_climb=np.arange(len(run.points) - 1) < run.no_climb,
        max_height=max_height,
    )
    heights, places = (np.array([step[field] for step in steps]) for field in (0, 1))
    found = [replace(each, on=run.name) for each in THRESHOLD.at_most(rules.lip + BANK_RISE, heights, places)]
    return check_line(solids, line, ground, deck, rules) + found
