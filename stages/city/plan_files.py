"""The plan as files to edit."""

import xarray as xr

from pipeline import Files, stage
from pipeline.stages.city import jsonl


@stage(target="city", writes=["city.jsonl"])
def city_file(subdivide_city: xr.Dataset) -> Files:
    return {"city.jsonl": jsonl.encode(subdivide_city["cells"].values, subdivide_city.attrs["tile"])}
