"""The one thing that the list of buildings tells the route."""

from pipeline import InputError, stage
from pipeline.stages.places.seeds.results import HasStreet
from pipeline.stages.places.street.buildings import MOST_BUILDINGS, BuildingKeys


@stage(config="town", when={"places": None})
def has_street(*, buildings: list[BuildingKeys]) -> HasStreet:
    """A stage of its own, so that an edit to a building stops here and the search for a site is not run again."""
    if len(buildings) > MOST_BUILDINGS:
        raise InputError(f"town.buildings: expected at most {MOST_BUILDINGS} buildings, got {len(buildings)}.")
    return HasStreet(bool(buildings))
