"""The joined city's boxes: the city itself, its plinth, and the spur."""

import numpy as np
import xarray as xr

from pipeline import stage
from pipeline.stages.city.population import PERSON
from pipeline.stages.deck.boxes import join_boxes, no_boxes
from pipeline.stages.deck.lay import deck_boxes
from pipeline.stages.deck.shape import DeckConfig, RulesConfig
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.boxes import placed_city, plinth_walls
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.spur import Spur


@stage(joins="extra_boxes", when={"places": None, "city.kind": ["subdivide", "file"]})
def joined_city(
    terrain: Heightfield,
    city_site: CitySite,
    city_boxes: xr.Dataset,
    population: xr.Dataset,
    spur: Spur,
    *,
    deck: DeckConfig,
    rules: RulesConfig,
) -> xr.Dataset:
    """Its figures count the cars and people, which are in the world only where the city is."""
    if not spur.sections or city_site.plinth is None or city_site.frame is None:
        return no_boxes()
    points, landings = (np.array(spur.sections["spur"][key]) for key in ("points", "landings"))
    between_parapets = deck.width - 2 * deck.parapet_thickness
    junction, gate = ({"at": at, "width": between_parapets} for at in (spur.junction, points[-1]))
    plinth, city = placed_city(city_boxes, city_site.frame, city_site.plinth, "city")
    boxes = [
        deck_boxes(points, landings, terrain, deck, rules, close_end=False),
        plinth,
        plinth_walls(city_site.plinth, [gate], deck),
        city,
    ]
    people = int((population["type"].values == PERSON).sum())
    figures = {"cars": population.sizes["spawn"] - people, "people": people}
    return join_boxes(boxes).assign_attrs(openings=[junction], figures=figures)


@stage(name="joined_city", when={"city.kind": "none", "places": None})
def no_joined_city() -> xr.Dataset:
    return no_boxes()
