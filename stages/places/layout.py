"""The stages that lay each place out, and hand its shares to the network and the ground."""

from typing import Annotated

import shapely

from pipeline import Key, stage
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing, Place, Site
from pipeline.stages.model.road import RoadClasses
from pipeline.stages.places.city.lay import CityPlace, lay_city
from pipeline.stages.places.city.style import CityStyle
from pipeline.stages.places.spot import SpotConfig, lay_spot
from pipeline.stages.places.street.lay import StreetPlace, lay_street
from pipeline.stages.places.village.lay import lay_village
from pipeline.stages.places.village.settings import VillageConfig
from pipeline.stages.water.masks import with_masks


@stage(over="places")
def place(
    watered: Heightfield,
    city_style: CityStyle,
    *,
    item: Site,
    spot: SpotConfig,
    village: VillageConfig,
    street: StreetPlace,
    city: CityPlace,
    classes: RoadClasses,
    character: CharacterConfig,
    ground_cell: Annotated[float | None, Key("ground.cell")],
) -> Place:
    keep_out = shapely.from_wkt(item.keep_out)
    shapely.prepare(keep_out)
    match item.kind:
        case "spot":
            return lay_spot(watered, item, spot, classes)
        case "village":
            cell = ground_cell or min(watered.cell, 1.0)
            return lay_village(watered, item, classes, character, keep_out, village, cell)
        case "street":
            return lay_street(with_masks(watered), item, classes, keep_out, street)
        case "city":
            return lay_city(with_masks(watered), item, city_style, classes, keep_out, city)


@stage(over="places")
def footing(place: Place) -> Footing:
    return place.footing


@stage(over="places", joins="layouts")
def place_streets(place: Place) -> Level:
    return Level((place.footing,), place.streets, place.junctions)


@stage(over="places", joins="earthworks")
def place_earthworks(place: Place) -> Earthworks:
    return place.earthworks
