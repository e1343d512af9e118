"""The stage that keeps a world that breaks a rule from being written."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.checks.buildings import check_aprons, check_doors, check_floors, check_mouth, nearest_on
from pipeline.stages.checks.deck import DeckLine, check_line
from pipeline.stages.deck.shape import DeckConfig, RulesConfig
from pipeline.stages.deck.solids import Solids
from pipeline.stages.model.finding import Findings
from pipeline.stages.model.heightfield import Heightfield


@stage(joins="findings", when={"places": None})
def deck_findings(
    terrain: Heightfield,
    site: xr.Dataset,
    relax_heights: xr.Dataset,
    plan_town: xr.Dataset,
    world_markers: xr.Dataset,
    emit_boxes: xr.Dataset,
    *,
    deck: DeckConfig,
    rules: RulesConfig,
    max_height: Annotated[float, Key("route.max_height"), Range(gt=0)],
    floor_lift: Annotated[float, Key("town.floor_lift"), Range(ge=0)],
) -> Findings:
    """`attrs["rules"]` lists each rule that applies, with its worst value, its margin and the place."""
    markers, solids = world_markers.attrs["markers"], Solids.of(emit_boxes)
    points, street, yard = np.array(markers["way"]["points"]), markers["way"]["street"], site.attrs["yard"]
    in_yard = np.insert(np.array(yard["center"], dtype=np.float64), 1, yard["level"])
    lines = [
        DeckLine(
            name="way",
            points=points,
            landings=np.array(markers["way"]["landings"], dtype=np.int64),
            before=in_yard,
            from_yard=True,
            street=street,
            no_climb=relax_heights["no_climb"].values,
            max_height=max_height,
        )
    ]
    if spur := markers.get("spur"):
        branch, landings = np.array(spur["points"]), np.array(spur["landings"], dtype=np.int64)
        before = nearest_on(np.vstack([in_yard, points]), branch[0])
        lines.append(DeckLine(name="spur", points=branch, landings=landings, before=before))
    findings = [found for line in lines for found in check_line(solids, line, terrain, deck, rules)]

    if buildings := markers["buildings"]:
        doorway = min(plot["form"]["door"][0] for plot in plan_town.attrs["plots"])
        findings += check_doors(solids, buildings, points[street:], doorway / 2, rules, deck.radius)
        findings += check_aprons(solids, buildings, terrain, rules.lip)
        findings += check_floors(solids, buildings, terrain, floor_lift)
        if site.attrs["mouth"] and site.attrs["name"] != "B":
            findings += check_mouth(solids, site.attrs["mouth"])
    return Findings(tuple(findings))
