"""The stages that lay each place out, and hand its shares to the network and the ground."""

from pipeline import BuildError, stage
from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Footing, Place, Site
from pipeline.stages.model.road import RoadClasses
from pipeline.stages.places.spot import SpotConfig, lay_spot


@stage(over="places")
def place(terrain: Heightfield, *, item: Site, spot: SpotConfig, classes: RoadClasses) -> Place:
    match item.kind:
        case "spot":
            return lay_spot(terrain, item, spot, classes)
    raise BuildError(f"places.{item.id}.kind: a {item.kind} cannot be laid out.")


@stage(over="places")
def footing(place: Place) -> Footing:
    return place.footing


@stage(over="places", joins="layouts")
def place_streets(place: Place) -> Level:
    return Level((place.footing,), place.streets, place.junctions)


@stage(over="places", joins="earthworks")
def place_earthworks(place: Place) -> Earthworks:
    return place.earthworks
