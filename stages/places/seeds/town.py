"""The seeds' town: where each building stands on the street that ends the way, and its markers and places."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.deck.shape import DeckConfig
from pipeline.stages.geometry import areas
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan
from pipeline.stages.model.place import Building
from pipeline.stages.model.scene import Area, Marker
from pipeline.stages.places.seeds.results import Way, WorldSite
from pipeline.stages.places.street.boxes import street_boxes
from pipeline.stages.places.street.buildings import BuildingKeys, FabricConfig
from pipeline.stages.places.street.plan import Lot, PlanningConfig, plan_street, safe_houses
from pipeline.stages.places.street.plots import Frontage
from pipeline.stages.places.street.volumes import mouth_place, street_place
from pipeline.stages.roads.way.land import Land

STREET = "street"
WAY_CLEARANCE = 1.0  # m between a plot and the way that leads to the street


@dataclass(frozen=True)
class Town:
    name: str
    at: Plan
    lots: tuple[Lot, ...] = ()
    markers: tuple[Marker, ...] = ()
    places: tuple[Area, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def buildings(self) -> list[Building]:
        return [lot.building for lot in self.lots]


@stage(config="town", when={"places": None})
def plan_town(
    way_terrain: Heightfield,
    site: WorldSite,
    relax_heights: Way,
    *,
    name: str,
    buildings: list[BuildingKeys],
    planning: PlanningConfig,
) -> Town:
    points, first, street = relax_heights.points, relax_heights.street, planning.street
    at, yard = site.street[0], site.yard
    lots: tuple[Lot, ...] = ()
    notes: tuple[str, ...] = ()
    places = []
    if buildings:
        heading = np.array(site.street_heading)
        way = way_areas(points[: first + 1, ::2], at, heading, street.first_plot, street.width)
        front = Frontage(Land(way_terrain, [*site.no_plots, *way]), street, at, heading, points[first:, 1])
        lots, notes = plan_street(front, buildings, planning, STREET, "town")
        facts = {"kind": "street", "at": points[first].round(6).tolist(), "title": name}
        places.append(street_place(front, [lot.building for lot in lots], facts))
    if site.mouth:
        places.append(mouth_place(Land(way_terrain), site.mouth, unbuilt=site.name != "B"))
    markers = Marker("spawn", (yard.center[0], yard.level, yard.center[1]), yard.yaw), *safe_houses(lots)
    return Town(name, tuple(at.tolist()), lots, markers, tuple(places), {"buildings": len(buildings)}, notes)


@stage(config="town", when={"places": None})
def town_boxes(
    plan_town: Town, *, fabric: FabricConfig, deck: DeckConfig, lip: Annotated[float, Key("rules.lip"), Range(ge=0.005)]
) -> xr.Dataset:
    return street_boxes(plan_town.lots, fabric, deck, lip)


def way_areas(
    plan: np.ndarray, at: np.ndarray, heading: np.ndarray, first_plot: float, width: float
) -> list[areas.Area]:
    """The ground that the way takes, where it comes level with the plots."""
    line, along, radius = Polyline(plan), (plan - at) @ heading, width / 2 + WAY_CLEARANCE
    return [
        areas.Area(tuple((plan[i] + plan[i + 1]) / 2), radius, (0.0, line.runs[i]), float(yaw_of(line.headings[i])))
        for i in np.flatnonzero(np.maximum(along[:-1], along[1:]) + radius > first_plot)
    ]
