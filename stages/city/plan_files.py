"""The plan as files to edit."""

from pipeline import Files, stage
from pipeline.stages.city import jsonl
from pipeline.stages.city.results import CityPlan


@stage(target="city", writes=["city.jsonl"])
def city_file(subdivide_city: CityPlan) -> Files:
    return {"city.jsonl": jsonl.encode(subdivide_city.cells, subdivide_city.tile)}
