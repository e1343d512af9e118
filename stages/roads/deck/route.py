"""The route stage under `route=search`."""

import xarray as xr

from pipeline import stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.search.find import way_to_street
from pipeline.stages.roads.way.line import route_dataset
from pipeline.stages.roads.way.request import SearchConfig, Waypoints


@stage(when={"route.kind": "search"})
def route(terrain: Heightfield, site: xr.Dataset, *, search: SearchConfig, waypoints: Waypoints) -> xr.Dataset:
    """The way in plan, searched from the yard's gate to the street."""
    return route_dataset(site, searched=way_to_street(terrain, site, search, waypoints))
