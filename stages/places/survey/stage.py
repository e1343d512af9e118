"""The `site_survey` stage: what a designer wants to know of a terrain before choosing where the town goes."""

from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase
from typing import Annotated, Any

import numpy as np

from pipeline import Dims, Key, Range, stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan
from pipeline.stages.places.seeds.ends import EndsConfig, open_land
from pipeline.stages.places.seeds.reach import has_way
from pipeline.stages.places.seeds.results import CityGround, HasStreet, Start
from pipeline.stages.places.street.candidates import SHORTLIST, SearchConfig, rank_sites
from pipeline.stages.places.street.street import StreetConfig
from pipeline.stages.places.survey.slopes import Face, faces_of, share_under, slopes_at, spread_points
from pipeline.stages.roads.way import request
from pipeline.stages.roads.way.land import Land

SLOPE_SAMPLES = 720  # the most a side


@dataclass(frozen=True)
class RankedSite:
    """`end` is the street's far end, and `slope` the mean round `at` in degrees."""

    letter: str
    at: Plan
    end: Plan | None
    height: float
    drop: float
    distance: float
    slope: float
    cramped: bool


@dataclass(frozen=True)
class BySlope:
    gentle: float
    walkable: float


@dataclass(frozen=True, eq=False)
class Survey:
    """`slope` is in degrees, a sample each `step` metres. `sites` are ranked: the first is what town=auto takes."""

    slope: Annotated[np.ndarray, Dims("z", "x")]
    step: float
    limits: BySlope
    shares: BySlope
    summit: Plan
    start: Plan
    faces: tuple[Face, ...]
    sites: tuple[RankedSite, ...]
    city: tuple[Area, ...]
    island: bool
    figures: dict[str, Any]


@stage(config="survey", when={"places": None})
def site_survey(
    terrain: Heightfield,
    has_street: HasStreet,
    city_ground: CityGround,
    way_start: Start,
    *,
    sites: Annotated[int, Range(ge=1, le=SHORTLIST)],
    gentle: Annotated[float, Range(gt=0, lt=90)],
    walkable: Annotated[float, Key("character.slope_limit"), Range(gt=0, lt=90)],
    ends: EndsConfig,
    street: StreetConfig,
    search: SearchConfig,
    routing: request.SearchConfig,
) -> Survey:
    land, whole = open_land(terrain, city_ground, ends), Land(terrain)
    start = np.array(way_start.at)
    points, step = spread_points(whole, SLOPE_SAMPLES)
    slopes = slopes_at(whole, points)
    highest = points.reshape(-1, 2)[np.nan_to_num(whole.ground(points), nan=-np.inf).argmax()]
    summit = np.array(terrain.landmarks.summit if terrain.landmarks else highest)

    ranked = rank_sites(
        land, street, search, start, has_street.value, partial(has_way, land, ends.yard, routing, start)
    )
    lettered = tuple(
        RankedSite(
            letter=letter,
            at=tuple(site.at.tolist()),
            end=None if site.heading is None else tuple((site.at + site.heading * street.length).tolist()),
            height=float(land.ground(site.at)),
            drop=float(land.ground(start) - land.ground(site.at)),
            distance=float(np.linalg.norm(site.at - start)),
            slope=float(np.degrees(np.arctan(site.slope))),
            cramped=site.missing_plots > 0,
        )
        for letter, site in zip(ascii_uppercase, ranked[:sites], strict=False)
    )
    shares = BySlope(share_under(slopes, gentle), share_under(slopes, walkable))
    return Survey(
        slope=slopes.astype(np.float32),
        step=step,
        limits=BySlope(gentle, walkable),
        shares=shares,
        summit=tuple(summit.tolist()),
        start=tuple(start.tolist()),
        faces=tuple(faces_of(whole, summit, gentle, walkable)),
        sites=lettered,
        city=city_ground.areas,
        island=terrain.landmarks is not None,
        figures={"walkable_percent": round(100 * shares.walkable, 1)},
    )
