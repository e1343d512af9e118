"""The start, and the land that is free for a town: what `site` and the survey share."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from pipeline import InputError, Key, stage
from pipeline.stages.geometry.areas import Area, KeepOut, shape_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import CityGround, Start
from pipeline.stages.roads.deck.start import YardConfig, default_start
from pipeline.stages.roads.way.land import Land, place_text
from pipeline.stages.roads.way.request import Point

MOUTH_VERGE = 2.5  # m between the mouth and a plot, which covers the eaves


@dataclass(frozen=True)
class Ends:
    site: Literal["A", "B", "C", "D", "auto"]
    start: Annotated[Point | None, Key("start")]
    at: Point | None
    yard: YardConfig
    keep_out: KeepOut


EndsConfig = Annotated[Ends, Key("town")]


def open_land(terrain: Heightfield, city_ground: CityGround, ends: Ends) -> Land:
    """The terrain less the city's ground and the areas that `route.keep_out` lists. Only B builds in the mouth."""
    shape_of(ends.keep_out)  # refuses an area that covers nothing
    closed = {f"route.keep_out.{index}": area for index, area in enumerate(ends.keep_out)}
    closed |= dict(zip(["the city's ground (city.at)"], city_ground.areas, strict=False))
    marks = terrain.landmarks
    unbuilt = [Area.of(marks.mouth).grown(MOUTH_VERGE)] if marks and ends.site != "B" else []
    return Land(terrain, unbuilt=unbuilt).closing(closed)


def checked_point(land: Land, key: str, point: Point) -> np.ndarray:
    checked = np.array(point, dtype=np.float64)
    if fault := land.fault(checked):
        raise InputError(f"{key}={place_text(checked)} {fault}.")
    return checked


@stage(when={"places": None})
def way_start(way_terrain: Heightfield, city_ground: CityGround, *, ends: EndsConfig) -> Start:
    """A stage of its own, since it reads the whole map and owes nothing to the grade."""
    return Start(tuple(_find_start(open_land(way_terrain, city_ground, ends), ends).tolist()))


def _find_start(land: Land, ends: Ends) -> np.ndarray:
    if ends.start is not None:
        return checked_point(land, "start", ends.start)
    if land.terrain.landmarks:
        return np.array(land.terrain.landmarks.start, dtype=np.float64)
    near = None if ends.at is None else checked_point(land, "town.at", ends.at)
    return np.array(default_start(land.with_closed_masked(), near, ends.yard))
