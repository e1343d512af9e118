"""Lays out a village: plans it, dresses it, and hands it over as a place."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import shapely

from pipeline import BuildError, InputError
from pipeline.stages.model.character import Character
from pipeline.stages.model.earthwork import Earthworks, Pad
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.kept_plans import KeptPlan
from pipeline.stages.model.place import Building, Footing, Place, Site
from pipeline.stages.model.road import RoadClass
from pipeline.stages.model.scene import Part, Path
from pipeline.stages.places.village.dress.building import draw_building, eave_of
from pipeline.stages.places.village.dress.facade import sign_of
from pipeline.stages.places.village.dress.gardens import Gardens
from pipeline.stages.places.village.dress.paving import BEDDING, Paving
from pipeline.stages.places.village.dress.sheet import MATERIALS, Sheet
from pipeline.stages.places.village.dress.waterfront import draw_harbour, dredging
from pipeline.stages.places.village.harbour import JETTY_WIDTH
from pipeline.stages.places.village.house import House, Measures
from pipeline.stages.places.village.minding import plan_minding
from pipeline.stages.places.village.pinned import kept_village, restored_village
from pipeline.stages.places.village.plan import Plan, Planner, land_round
from pipeline.stages.places.village.plane import lift, ring_of, unit, xz
from pipeline.stages.places.village.rebuild import edited
from pipeline.stages.places.village.settings import FEWEST, LANE, Palette, Village
from pipeline.stages.places.village.streets import point_at, roads_of
from pipeline.stages.places.village.wishes import Wishes

UNDER_FLOOR = 0.12  # m from a floor down to the ground that is dug for it


def lay_village(
    terrain: Heightfield,
    site: Site,
    classes: Mapping[str, RoadClass],
    character: Character,
    keep_out: shapely.Geometry,
    config: Village,
    ground_cell: float = 1.0,
) -> Place:
    if missing := [name for name in (LANE, *config.main) if name not in classes]:
        raise InputError(
            f"road_classes has no {missing[0]}. A village's streets are of class {LANE}, and of those in village.main."
        )
    wishes, measures = Wishes.of(site, config), Measures.of(config, character, ground_cell, classes[LANE].width)

    def plan_for(buildings: int, counts: Mapping[str, int]) -> Plan | None:
        sized = replace(site, buildings=buildings)
        plan = plan_minding(
            keep_out, lambda met: Planner(terrain, sized, classes, met, config, measures, counts).plan()
        )
        if plan is None or keep_out.is_empty:
            return plan
        # Edits and boats keep out of the other areas too.
        return replace(plan, network=replace(plan.network, land=land_round(terrain, sized, keep_out, config)))

    if kept := site.pinned.village:
        plan: Plan | None = restored_village(kept, site, land_round(terrain, site, keep_out, config), config, measures)
    else:
        plan = plan_for(site.buildings, wishes.forms)
    if plan is None or len(plan.houses) < site.buildings:
        fit = site.buildings
        # A smaller village is planned afresh, so the number that is offered is one that has been built.
        while plan is not None and FEWEST <= len(plan.houses) < fit:
            plan = plan_for(fit := len(plan.houses), {})
        if plan is None or len(plan.houses) != fit:
            raise BuildError(_refusal(site, 0))
        if not site.options.get("or_fewer"):
            raise BuildError(_refusal(site, fit))
    built = Counter(house.form for house in plan.houses)
    for form, count in wishes.forms.items():
        if built[form] < count:
            raise BuildError(
                f"places.{site.id}.forms.{form}: only {built[form]} of {count} fit on this ground."
                f" Lower it, or change places.{site.id}.at or .seed."
            )

    houses = edited(wishes.signed(plan.houses, config), wishes.edits, plan, config.forms, measures)
    streets, junctions, gates = roads_of(site.id, plan, classes)
    part, earthworks = _dress(site, plan, houses, wishes.colours(config, plan.setting), config, measures)
    return Place(
        Footing(
            site.id, "village", point_at(plan.network.centre, plan.network.level), xz(ring_of(plan.outline)), gates
        ),
        site.title,
        streets,
        junctions,
        tuple(_building(site.id, house, config, measures) for house in houses),
        earthworks,
        (part,),
        {"buildings": len(houses), "streets": len(streets)},
        plan=KeptPlan(village=kept_village(plan)),
    )


def _refusal(site: Site, fit: int) -> str:
    key, (x, z) = f"places.{site.id}", site.at
    return (
        f"{key}.buildings: {site.buildings} were asked for, and {fit or 'none'} fit within {site.room:.0f} m of"
        f" x={x:.0f} z={z:.0f}, on dry, free ground that streets can reach and a road can leave."
        + (f" Give {key}.buildings={fit}, or move {key}.at" if fit else f" Move {key}.at")
        + " to gentler ground, further from water and other places."
    )


def _dress(
    site: Site, plan: Plan, houses: list[House], palette: Palette, config: Village, measures: Measures
) -> tuple[Part, Earthworks]:
    sheet, harbour = Sheet(), plan.harbour
    for house in houses:
        draw_building(sheet, house, config.forms[house.form], plan.setting, palette, measures, plan.network)
    quays = harbour.shape if harbour else shapely.Polygon()
    paving = Paving(plan, houses, quays, measures)
    ways = shapely.union_all([quays, *(house.seat.path(measures.door[0] + 0.8) for house in houses)])
    gardens = Gardens(plan, houses, paving.shape, ways, measures.smear)
    gardens.draw(sheet)
    paving.draw(sheet, gardens.surface, quays.buffer(0.5))

    paved = paving.earthworks(site.id, measures.smear)
    pads = [*paved.pads, *gardens.pads(site.id)]
    for house in houses:
        seat = house.seat
        pads.append(Pad(house.id, xz(seat.footprint), seat.floor - UNDER_FLOOR, walled=True, cut_only=True))
        pads.append(
            Pad(
                f"{house.id}_apron",
                xz(ring_of(seat.path(measures.door[0]))),
                min(seat.apron.kerb) - BEDDING,
                walled=True,
                cut_only=True,
            )
        )
    paths: tuple[Path, ...] = ()
    if harbour:
        draw_harbour(sheet, harbour, plan.network.land, site.seed)
        pads += dredging(site.id, harbour).pads
        way = unit(harbour.head - harbour.root)
        paths = (Path("Jetty", lift([harbour.root - 3 * way, harbour.head - 1.5 * way], harbour.deck), JETTY_WIDTH),)
    meshes, collider = sheet.merged()
    part = Part(
        f"Villages/{site.id}",
        "villages",
        meshes=meshes,
        colliders=(collider,),
        paths=paths,
        solid=False,
        materials=MATERIALS,
        owners=tuple(sheet.owners),
        metadata={"id": site.id, "setting": plan.setting},
    )
    return part, Earthworks(paved.beds, tuple(pads))


def _building(place: str, house: House, config: Village, measures: Measures) -> Building:
    seat = house.seat
    walls = eave_of(house, house.blocks[0], config.forms[house.form], measures) - seat.floor
    sign_at, sign_size = sign_of(house, measures) if house.sign else (None, None)
    return Building(
        house.id,
        house.form,
        house.sign,
        point_at(seat.at, seat.floor),
        math.atan2(seat.facing.real, seat.facing.imag),
        (seat.room[0], walls, seat.room[1]),
        point_at(seat.door, seat.floor),
        point_at(seat.apron.edge, seat.apron.edge_y),
        place,
        xz(seat.footprint),
        sign_at,
        sign_size,
        measures.door[0],
        house.scene,
    )
