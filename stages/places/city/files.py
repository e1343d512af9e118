"""The plan of each of a level's cities, as a file that a game or `city.path` can read."""

from pipeline import Files, file_name, stage
from pipeline.stages.city import jsonl
from pipeline.stages.places.city.pinned import pinned_style
from pipeline.stages.places.city.style import CityStyle
from pipeline.stages.places.sites import Sites


@stage(target="city", writes=["cities/*.jsonl"])
def city_place_files(places: Sites, city_style: CityStyle) -> Files:
    sites = (item.value for item in places.items if item.value and item.value.kind == "city")
    return {
        f"cities/{file_name(site.id)}.jsonl": jsonl.encode(
            pinned_style(site, city_style).cells_of(site), city_style.tile
        )
        for site in sites
    }
