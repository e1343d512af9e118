"""The seeds' world as parts: its deck, its town, and the city on its plinth."""

import numpy as np
import xarray as xr

from pipeline import stage
from pipeline.stages.level.buildings import building_part
from pipeline.stages.model.level import Level
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.results import Way
from pipeline.stages.places.seeds.spur import Spur
from pipeline.stages.places.seeds.town import Town
from pipeline.stages.places.street.volumes import painted_name


@stage(joins="parts", when={"places": None})
def seeds_parts(
    emit_boxes: xr.Dataset, relax_heights: Way, plan_town: Town, city_site: CitySite, spur: Spur, level: Level
) -> Scene:
    way, town, points = relax_heights, plan_town, relax_heights.points.round(6) + 0.0
    line = {"width": way.width, "points": points.tolist(), "landings": way.landings.tolist(), "street": way.street}
    boxes = emit_boxes.drop_attrs().assign(order=("box", np.arange(emit_boxes.sizes["box"])))
    kind, in_city = boxes["part"].values, boxes["owner"].values == "city"
    first = min(way.street, len(points) - 2)
    # A node that has no volume among the places is listed with the junctions, so that every road's ends can be found.
    volumes = {area.name for area in town.places}
    nodes = [{"id": each.id, "at": np.round(each.at, 3).tolist()} for each in level.places if each.id not in volumes]
    parts = [
        Part("Deck", "deck", boxes.isel(box=kind == "deck"), sections={"way": line}),
        Part(
            "Town",
            "town",
            boxes.isel(box=kind == "town"),
            labels=(painted_name(town.name, points[first], points[first + 1], way.width),),
            metadata={"name": town.name},
            sections={"town": {"name": town.name, "at": town.at}},
        ),
        *(building_part(building, "Town") for building in town.buildings),
        Part("Marks/plan_town", "marks", markers=town.markers, areas=town.places, sections={"junctions": nodes}),
        Part("Plinth", "city", boxes.isel(box=(kind == "city") & ~in_city)),
    ]
    if spur.road and city_site.frame:
        own = boxes.isel(box=(kind == "city") & in_city)
        parts.append(Part("City", "city", own, at=city_site.frame.origin, scene="city.tscn"))
    return Scene(tuple(parts))
