"""The `site_survey` stage: what a designer wants to know of a terrain before choosing where the town goes."""

from dataclasses import asdict
from string import ascii_uppercase
from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.street.candidates import SHORTLIST, SearchConfig, rank_sites
from pipeline.stages.places.street.ends import EndsConfig, find_start, open_land
from pipeline.stages.places.street.street import StreetConfig
from pipeline.stages.places.survey.slopes import faces_of, share_under, slopes_at, spread_points
from pipeline.stages.roads.way.land import Land

SLOPE_SAMPLES = 720  # the most a side


@stage(config="survey")
def site_survey(
    terrain: Heightfield,
    has_street: xr.Dataset,
    city_ground: xr.Dataset,
    *,
    sites: Annotated[int, Range(ge=1, le=SHORTLIST)],
    gentle: Annotated[float, Range(gt=0, lt=90)],
    walkable: Annotated[float, Key("character.slope_limit"), Range(gt=0, lt=90)],
    ends: EndsConfig,
    street: StreetConfig,
    search: SearchConfig,
) -> xr.Dataset:
    """`slope` is in degrees, a sample each `step` metres. `sites` are ranked: the first is what town=auto takes."""
    land, whole = open_land(terrain, city_ground, ends), Land(terrain)
    start = find_start(land, ends)
    points, step = spread_points(whole, SLOPE_SAMPLES)
    slopes = slopes_at(whole, points)
    highest = points.reshape(-1, 2)[np.nan_to_num(whole.ground(points), nan=-np.inf).argmax()]
    summit = np.array(terrain.landmarks.get("summit", highest))

    ranked = rank_sites(land, street, search, start, has_street.attrs["value"])
    lettered = [
        {
            "letter": letter,
            "at": site.at.tolist(),
            "end": None if site.heading is None else (site.at + site.heading * street.length).tolist(),
            "height": float(land.ground(site.at)),
            "drop": float(land.ground(start) - land.ground(site.at)),
            "distance": float(np.linalg.norm(site.at - start)),
            "slope": float(np.degrees(np.arctan(site.slope))),
            "cramped": site.missing_plots > 0,
        }
        for letter, site in zip(ascii_uppercase, ranked[:sites], strict=False)
    ]
    shares = {"gentle": share_under(slopes, gentle), "walkable": share_under(slopes, walkable)}
    return xr.Dataset(
        {"slope": (("z", "x"), slopes.astype(np.float32))},
        attrs={
            "step": step,
            "limits": {"gentle": gentle, "walkable": walkable},
            "shares": shares,
            "summit": summit.tolist(),
            "start": start.tolist(),
            "faces": [asdict(face) for face in faces_of(whole, summit, gentle, walkable)],
            "sites": lettered,
            "city": city_ground.attrs["areas"],
            "island": bool(terrain.landmarks),
            "figures": {"walkable_percent": round(100 * shares["walkable"], 1)},
        },
    )
