"""A place of kind `street`: a clearing at which roads arrive, and from it the seeds' town on levelled ground."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import shapely

from pipeline import BuildError, InputError, Key, did_you_mean
from pipeline.stages.deck.shape import left_of
from pipeline.stages.model.earthwork import Bed, Earthworks
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Place, Site
from pipeline.stages.model.road import DECK, Junction, Road, RoadClass, Span
from pipeline.stages.model.scene import Part
from pipeline.stages.places.spot import SpotConfig, lay_spot
from pipeline.stages.places.street.bench import LANE, Bench, LevellingConfig, best_bench
from pipeline.stages.places.street.boxes import openings_of, street_boxes
from pipeline.stages.places.street.buildings import MOST_BUILDINGS, BuildingKeys, ids_of
from pipeline.stages.places.street.pinned import kept_row, pinned_bench, pinned_buildings
from pipeline.stages.places.street.plan import Planning, PlanningConfig, plan_street, safe_houses
from pipeline.stages.places.street.plots import Frontage
from pipeline.stages.places.street.volumes import painted_name
from pipeline.stages.places.village.edits import Edit
from pipeline.stages.roads.way.land import Land, place_text

UNDER = 0.06  # m from the street's top down to the ground
PLAY = 0.04  # m by which the finished ground may stand over that between its samples
SLACK = 1.3  # times the frontage that the buildings need, since their doors keep to the street's pieces


@dataclass(frozen=True)
class StreetPlace:
    buildings: Annotated[list[BuildingKeys], Key("town.buildings")]
    planning: PlanningConfig
    levelling: LevellingConfig
    spot: SpotConfig


def lay_street(
    terrain: Heightfield, site: Site, classes: Mapping[str, RoadClass], keep_out: shapely.Geometry, config: StreetPlace
) -> Place:
    key, buildings = f"places.{site.id}", _buildings(site, config.buildings)
    clearing = lay_spot(terrain, site, config.spot, classes)
    paving = "lane" if "lane" in classes else list(classes)[-1]
    node = np.array(clearing.footing.at)
    if row := site.pinned.row:
        bench = pinned_bench(
            terrain, key, row, config.planning.street, node, keep_out, classes[paving], config.levelling
        )
        buildings = pinned_buildings(row, buildings)
    else:
        bench = _new_bench(terrain, site, buildings, node, keep_out, classes[paving], config)
    street = bench.street
    points = bench.line(LANE + street.stations)
    front = Frontage(Land(bench.as_ground(UNDER - PLAY)), street, points[0, ::2], bench.heading, points[:, 1])
    edits = {name: Edit(**fields) for name, fields in site.options.get("edits", {}).items()}
    planned, notes = plan_street(
        front, _edited(buildings, edits, front, config.planning), config.planning, site.id, key
    )
    # A removed building keeps its plot, so that no other moves.
    lots = [
        replace(lot, building=replace(lot.building, scene=edit.scene))
        for lot in planned
        if not (edit := edits.get(lot.building.id, Edit())).removed
    ]

    head, end = (Junction(f"{site.id}_{name}", tuple(points[at].tolist())) for name, at in (("head", 0), ("end", -1)))
    lane = Road(
        f"{site.id}_lane", paving, street.width, site.id, head.id, bench.line([0, LANE / 2, LANE]), place=site.id
    )
    whole = (Span("bridge", 0, len(points) - 1),)
    deck = Road(f"{site.id}_street", DECK, street.width, head.id, end.id, points, whole, site.id)
    part = Part(
        f"Villages/{site.id}",
        "town",
        street_boxes(lots, config.planning.fabric, street.deck, street.rules.lip).drop_attrs(),
        markers=tuple(safe_houses(lots, f"{site.id}_")),
        labels=(painted_name(site.title, points[0], points[1], street.width),),
        metadata={"name": site.title},
    )
    outline = shapely.get_coordinates((shapely.Polygon(clearing.footing.outline) | bench.shape).exterior)[:-1]
    gates = tuple(gate for gate in clearing.footing.gates if np.dot(gate.outward, bench.heading) < 0.2)
    return Place(
        replace(clearing.footing, kind="street", outline=outline, gates=gates),
        site.title,
        streets=(lane, replace(deck, openings=openings_of(lots))),
        junctions=(head, end),
        buildings=tuple(lot.building for lot in lots),
        earthworks=Earthworks(_beds(site.id, bench), clearing.earthworks.pads),
        parts=(part,),
        figures={"buildings": len(lots)},
        notes=notes,
        plan=replace(clearing.plan, row=kept_row(terrain, bench, planned)),
    )


def _new_bench(
    terrain: Heightfield,
    site: Site,
    buildings: list[BuildingKeys],
    node: np.ndarray,
    keep_out: shapely.Geometry,
    lane: RoadClass,
    config: StreetPlace,
) -> Bench:
    key, barred = f"places.{site.id}", shapely.union_all([keep_out, *map(shapely.Polygon, site.bounds)])
    for length in _lengths(buildings, config.planning, len(config.buildings)):
        street = replace(config.planning.street, length=length)
        if bench := best_bench(terrain, street, node, barred, lane, config.levelling):
            return bench
    raise BuildError(
        f"{key}: no street of {length:.0f} m from [{site.at[0]:g},{site.at[1]:g}] stays on dry, free ground, clear "
        f"of the other places and within street.most_moved={config.levelling.most_moved:g} m of the hill. "
        f"Move {key}.at, or lower {key}.buildings."
    )


def _buildings(site: Site, listed: list[BuildingKeys]) -> list[BuildingKeys]:
    """The list as far as the count goes, and after it its forms over again."""
    if not 1 <= site.buildings <= MOST_BUILDINGS:
        raise InputError(f"places.{site.id}.buildings: a street has from 1 to {MOST_BUILDINGS}, got {site.buildings}.")
    if not listed:
        raise InputError(f"town.buildings is empty, and places.{site.id} is a street that takes its forms from it.")
    more = (BuildingKeys(listed[index % len(listed)].form) for index in range(len(listed), site.buildings))
    buildings = [*listed[: site.buildings], *more]
    return [replace(each, id=f"{site.id}_{name}") for each, name in zip(buildings, ids_of(buildings), strict=True)]


def _edited(
    buildings: list[BuildingKeys], edits: Mapping[str, Edit], front: Frontage, planning: Planning
) -> list[BuildingKeys]:
    """An edit's `at` chooses the side of the street, and how far along it."""
    by_id = {str(each.id): each for each in buildings}
    for name, edit in edits.items():
        if name not in by_id:
            raise InputError(f"buildings.{name}: the street has no such building.{did_you_mean(name, by_id)}")
        if edit.yaw is not None:
            raise InputError(f"buildings.{name}.yaw: a street's buildings face it. Leave yaw out.")
        if edit.form is not None and edit.form not in planning.forms:
            raise InputError(f"buildings.{name}.form: expected one of {', '.join(planning.forms)}, got {edit.form}.")
        keys = replace(by_id[name], form=edit.form or by_id[name].form)
        if edit.sign is not None:
            keys = replace(keys, sign=edit.sign)
        if edit.at is not None:
            along, left = (float((edit.at - front.at) @ axis) for axis in (front.heading, left_of(front.heading)))
            if not (0 <= along <= front.street.length and abs(left) <= front.street.frontage + front.street.plot_depth):
                raise InputError(f"buildings.{name}.at={place_text(edit.at)} is not among its street's plots.")
            keys = replace(keys, along=along, side="left" if left > 0 else "right")
        by_id[name] = keys
    return list(by_id.values())


def _lengths(buildings: list[BuildingKeys], planning: Planning, listed: int) -> list[float]:
    """The street's own length, less for fewer buildings and more for many, and then the least that holds them."""
    street, spacing = planning.street, planning.spacing
    widths = [spacing.gap + planning.forms[each.form].across for each in buildings if each.form in planning.forms]
    widest = max(widths, default=0.0)
    least = street.first_plot + max(SLACK * sum(widths) / 2, widest) + widest / 2 + street.piece
    own = street.length - spacing.door_spacing * max(listed - len(buildings), 0)
    return sorted({max(own, least), least}, reverse=True)


def _beds(name: str, bench: Bench) -> tuple[Bed, ...]:
    begins, ends = bench.reach
    lines = bench.line([LANE, begins + 1]), bench.line(sorted({begins, bench.brink, ends}))
    widths = 2 * bench.street.width, 2 * bench.half
    return tuple(
        Bed(f"{name}_{part}", line - [0, UNDER, 0], width)
        for part, line, width in zip(("neck", "plots"), lines, widths, strict=True)
    )
