"""The `route` stage for route=contour: down the flank by contour, then on to the street by search."""

from dataclasses import asdict

import numpy as np
import xarray as xr

from pipeline import BuildError, InputError, stage
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import sea_level_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.deck.contour import ContourConfig, Flank, stop_short, trace
from pipeline.stages.roads.search.find import way_to_street
from pipeline.stages.roads.way.land import Land
from pipeline.stages.roads.way.line import cut, route_dataset
from pipeline.stages.roads.way.request import Search, SearchConfig, Waypoints


@stage(name="route", when={"route.kind": "contour"})
def contour_route(
    terrain: Heightfield,
    smooth: Heightfield,
    site: xr.Dataset,
    *,
    contour: ContourConfig,
    search: SearchConfig,
    waypoints: Waypoints,
) -> xr.Dataset:
    start, summit = site.attrs["start"], site.attrs["summit"]
    town = float(ground_at(smooth, *site["street"].values[0]))
    # The island's foot is measured from the sea. A file's plain may lie at any height, so its town stands in for that.
    on_plain = summit is not None and town < contour.foot_height
    flank = Flank(
        smooth.height,
        smooth.cell,
        summit=summit or start,
        top=site.attrs["yard"]["level"],
        datum=0.0 if summit else town,
        floor=-np.inf if on_plain else town,
    )
    line = trace(flank, start, site.attrs["start_heading"], search.grade, contour, search.hairpin, search.pieces.bend)
    line = cut(stop_short(line, _barred(terrain, site, line.points, search), contour.look_ahead), search.pieces)
    try:
        searched = way_to_street(terrain, site, search, waypoints, flank=line)
    except InputError:
        raise
    except BuildError as error:
        raise BuildError(f"{error} Or change contour.legs, or use route=search.", error.files) from None
    return route_dataset(site, flank=line, searched=searched)


def _barred(terrain: Heightfield, site: xr.Dataset, points: np.ndarray, search: Search) -> np.ndarray:
    """The points on or beside ground that the way must keep off, or with no room to turn before the land ends."""
    reach = search.pieces.deck.width + search.hairpin.stub
    areas = [*map(asdict, search.keep_out), *site.attrs["keep_out"]]
    land = Land(terrain, [{**area, "radius": area.get("radius", 0.0) + reach} for area in areas])
    round_about = points[:, None] + 2 * search.radius * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return np.isnan(land.for_way(points)) | ~(land.ground(round_about) > sea_level_of(terrain)).all(axis=1)
