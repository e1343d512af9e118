"""The joined city's boxes: the city itself, and its plinth."""

import xarray as xr

from pipeline import stage
from pipeline.stages.city.population import PERSON
from pipeline.stages.city.results import Population
from pipeline.stages.deck.boxes import join_boxes, no_boxes
from pipeline.stages.deck.shape import DeckConfig
from pipeline.stages.model.road import Opening
from pipeline.stages.places.city.boxes import placed_city, plinth_boxes, plinth_walls
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.spur import Spur


@stage(joins="extra_boxes", when={"places": None, "city.kind": ["subdivide", "file"]})
def joined_city(
    city_site: CitySite,
    city_boxes: xr.Dataset,
    population: Population,
    spur: Spur,
    *,
    deck: DeckConfig,
) -> xr.Dataset:
    """Its figures count the cars and people, which are in the world only where the city is."""
    if spur.road is None or city_site.plinth is None or city_site.frame is None:
        return no_boxes()
    span = spur.road.spans[0]
    junction, gate = (
        Opening(tuple(spur.road.points[end].tolist()), deck.between_parapets) for end in (span.first, span.last)
    )
    plinth, frame = city_site.plinth, city_site.frame
    boxes = (
        plinth_boxes(plinth, frame, city_boxes),
        plinth_walls(plinth, [gate], deck),
        placed_city(city_boxes, frame, "city"),
    )
    people = int((population.type == PERSON).sum())
    figures = {"cars": len(population.type) - people, "people": people}
    return join_boxes(boxes).assign_attrs(
        openings=[{"at": list(junction.at), "width": junction.width}], figures=figures
    )


@stage(name="joined_city", when={"city.kind": "none", "places": None})
def no_joined_city() -> xr.Dataset:
    return no_boxes()
